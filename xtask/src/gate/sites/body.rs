//! One function's steps, each with the place where it was written.

use super::site::Site;
use crate::listing::ir::{
    self, Action, Address, Base, Dataflow, Function, Instruction, Pointers, Step,
};
use crate::listing::meaning::has_row;
use crate::model::line_table::LineTable;
use rustc_hash::FxHashMap;

pub struct Body<'p> {
    pub function: Function<'p>,
    pub lines: &'p LineTable,
    pub steps: Vec<Step<'p>>,
    /// One for each of `steps`.
    pub details: Vec<Detail<'p>>,
    pub parameters: usize,
    pub dataflow: Dataflow<'p>,
}

#[derive(Default)]
pub struct Detail<'p> {
    /// Among the frames of the line table.
    pub frame: Option<usize>,
    pub site: Option<Site>,
    /// Of a direct call.
    pub callee: Option<Callee>,
    /// Where each argument of a call or a block points, or the value that an atomic stores. `None` for
    /// one that is no pointer.
    pub operands: Vec<Option<Address<'p>>>,
    /// Of the last step of a basic block.
    pub exit: Exit,
}

pub struct Callee {
    pub name: String,
    pub arguments: Vec<Operand>,
}

#[derive(Clone, Copy)]
pub enum Operand {
    /// As `Ordering` and `bool` are passed.
    Byte(i16),
    Parameter(usize),
    Other,
}

#[derive(Default)]
pub enum Exit {
    #[default]
    Straight,
    /// The step's successors are in the order of the text. `cases` gives the value of `on` for all
    /// but the one taken `otherwise`.
    Branch { frame: Option<usize>, on: Operand, cases: Vec<(i16, usize)>, otherwise: usize },
    /// Unwinding goes on in the caller.
    Resume,
}

impl<'p> Body<'p> {
    /// `None` if the table is not of this text.
    pub fn new(function: Function<'p>, lines: &'p LineTable) -> Option<Self> {
        let with_rows = || function.instructions().filter(has_row);
        if with_rows().count() != lines.rows.len() {
            return None;
        }
        let rows: FxHashMap<_, _> =
            with_rows().map(|own| own.line.as_ptr()).zip(lines.rows.iter().copied()).collect();
        let frame = |instruction: Instruction| *rows.get(&instruction.line.as_ptr())?;
        let operand = |text: &str| operand(text, &function);

        let steps = function.steps().steps;
        let pointers = Pointers::of(&function);
        let detail = |step: &Step<'p>| {
            let operands = operands(step, &pointers);
            let Action::Call(call) = &step.action else {
                let frame = frame(step.instruction);
                return Detail { frame, site: Site::of(step), operands, ..Detail::default() };
            };
            let arguments = call.arguments().map(operand).collect();
            let callee = call.callee.map(|name| Callee { name: ir::stable_path(name), arguments });
            let (frame, site) = (frame(step.instruction), Site::of(step));
            Detail { frame, site, callee, operands, exit: Exit::Straight }
        };
        let mut details: Vec<_> = steps.iter().map(detail).collect();

        let ends_block =
            |&at: &usize| steps.get(at + 1).is_none_or(|next| matches!(next.action, Action::Start));
        let blocks = function.blocks();
        let terminators = blocks.iter().filter_map(|block| block.instructions.last().copied());
        for (at, last) in (0..steps.len()).filter(ends_block).zip(terminators) {
            let on = operand(last.operands.split(',').next().unwrap_or_default());
            details[at].exit = match last.opcode {
                "br" if has_row(&last) => {
                    Exit::Branch { frame: frame(last), on, cases: vec![(1, 0)], otherwise: 1 }
                }
                "switch" => {
                    let cases = function.switch_values(last).map(byte).zip(1..);
                    let cases = cases.filter_map(|(value, way)| Some((value?, way))).collect();
                    Exit::Branch { frame: frame(last), on, cases, otherwise: 0 }
                }
                "resume" | "cleanupret" => Exit::Resume,
                _ => Exit::Straight,
            };
        }
        (!steps.is_empty()).then_some(Self {
            dataflow: Dataflow::new(&function, &steps),
            function,
            lines,
            steps,
            details,
            parameters: function.parameters().count(),
        })
    }

    /// Each with its innermost frame.
    pub fn sites(&self) -> impl Iterator<Item = (Option<usize>, &Site)> {
        self.details.iter().filter_map(|detail| Some((detail.frame, detail.site.as_ref()?)))
    }

    /// Whether the optimiser may move the access of `step` across any site. The cleaned text does not
    /// say which statics are constant, and `noalias` holds even where the address is passed on.
    pub fn is_private(&self, step: &Step) -> bool {
        step.memory.as_ref().is_some_and(|memory| match memory.address.base {
            Base::Argument { is_noalias, .. } => is_noalias,
            Base::Global(name) => {
                name.starts_with("anon.") || self.lines.constants.iter().any(|own| **own == *name)
            }
            _ => memory.is_private,
        })
    }
}

fn operands<'p>(step: &Step<'p>, pointers: &Pointers<'p>) -> Vec<Option<Address<'p>>> {
    let address = |text: &'p str| text.starts_with("ptr ").then(|| pointers.address(text));
    match &step.action {
        Action::Call(call) => call.arguments().map(address).collect(),
        Action::Block(block) => block.arguments().map(address).collect(),
        Action::Atomic(_) => vec![step.stored_value().map(|value| pointers.address(value))],
        _ => Vec::new(),
    }
}

/// From a value with its type and attributes.
fn operand(text: &str, function: &Function) -> Operand {
    let value = text.rsplit(' ').next().unwrap_or_default();
    if !text.starts_with("i8 ") && !text.starts_with("i1 ") {
        return Operand::Other;
    }
    let parameter = function.argument(value).map(Operand::Parameter);
    byte(value).map(Operand::Byte).or(parameter).unwrap_or(Operand::Other)
}

fn byte(value: &str) -> Option<i16> {
    value.parse::<bool>().map(i16::from).or_else(|_| value.parse()).ok()
}
