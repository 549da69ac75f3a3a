//! Reads an instruction's operands by the roles that its row gives them.

use super::decoder::look_up;
use super::instruction::{Instruction, Operands};
use crate::arch::machine::{Class, InstructionSet, Operand, Register};
use crate::model::atomic::Width;

/// `None` if the row has no form with so many operands.
pub fn with_operands<'a>(
    set: &InstructionSet,
    candidate: &Instruction<'a>,
    operands: &[&'a str],
) -> Option<Instruction<'a>> {
    let form = candidate.row.roles.split('|').find(|form| {
        let printed = form.split_whitespace().filter(|role| !role.contains('=') && *role != "..");
        let count = printed.count();
        count == operands.len() || (count < operands.len() && form.trim_end().ends_with(".."))
    })?;
    let mut instruction = candidate.clone();
    let mut printed = operands.iter().copied();
    for word in form.split_whitespace().filter(|word| *word != "..") {
        let (roles, text) = word.split_once('=').or_else(|| Some((word, printed.next()?)))?;
        for role in roles.split('+') {
            assign(set, &mut instruction, role, text, roles, candidate.width)?;
        }
    }
    instruction
        .inputs
        .extend(printed.map(set.operand).filter(|&operand| operand != Operand::Memory));
    if instruction.class == Class::Compute {
        let is_memory = |operands: &Operands| operands.contains(&Operand::Memory);
        instruction.class = match (is_memory(&instruction.inputs), is_memory(&instruction.outputs))
        {
            (true, true) => Class::Update,
            (true, false) => Class::Load,
            (false, true) => Class::Store,
            (false, false) => Class::Compute,
        };
    }
    Some(instruction)
}

fn assign<'a>(
    set: &InstructionSet,
    instruction: &mut Instruction<'a>,
    role: &str,
    text: &'a str,
    all_roles: &str,
    candidate_width: Option<Width>,
) -> Option<()> {
    let number = || text.trim_start_matches(['c', 'r']).parse().ok();
    let bit = |number| Operand::Register(Register::named("bit").numbered(number));
    let operand = match text {
        _ if all_roles.contains("bit") => bit(number()?),
        "top0" => Operand::Top(0),
        "top1" => Operand::Top(1),
        "top2" => Operand::Top(2),
        "push" => Operand::Push,
        "zero" => Operand::Constant(0),
        "one" => Operand::Constant(1),
        "unknown" => Operand::Other,
        "arg0" | "arg1" | "arg2" => {
            let name = set.arguments.get(usize::from(text.as_bytes()[3] - b'0'));
            name.map_or(Operand::Other, |name| (set.operand)(name))
        }
        _ => (set.operand)(text),
    };
    match role {
        "out" if text.starts_with('{') => instruction.outputs.extend(registers_in(set, text)),
        "out" => instruction.outputs.push(operand),
        "in" => instruction.inputs.push(operand),
        "left" => instruction.inputs.insert(0, operand),
        "inout" => {
            instruction.inputs.insert(0, operand);
            instruction.outputs.push(operand);
        }
        "parts" => instruction.inputs.extend(registers_in(set, text)),
        "imm" => instruction.inputs.push(Operand::number(text)),
        "expected" => instruction.expected.push(operand),
        "test" => instruction.tests.push(operand),
        "else" => instruction.otherwise = Some(operand),
        "cond" => instruction.condition = Some(look_up(set.conditions, text)?),
        "field" => {
            let field: i64 = number().filter(|field| (0..8).contains(field))?;
            instruction.flags = Register::named("flags").numbered(field);
            if instruction.condition.is_none() {
                instruction.outputs.extend((field * 4..field * 4 + 4).map(bit));
            }
        }
        "to" | "callee" => instruction.destination = Some(text),
        "size" if candidate_width.is_none() => {
            let own = text
                .get(..1)
                .and_then(|letter| look_up(set.widths, letter))
                .filter(|_| operand != Operand::Other);
            let bits = own.map_or(0, Width::bits) + instruction.width.map_or(0, Width::bits);
            instruction.width = Width::from_bits(bits);
        }
        "addr" | "bit" | "size" | "_" => {}
        _ => panic!("the table of `{}` has the unknown role `{role}`", instruction.spelling),
    }
    let reaches_memory =
        operand == Operand::Memory && matches!(role, "out" | "in" | "left" | "inout");
    if role == "addr" || reaches_memory {
        let address = instruction.address.get_or_insert_default();
        address.parts.push(text.strip_prefix("0(").or(text.strip_prefix('(')).unwrap_or(text));
        match operand {
            Operand::Top(_) => address.registers.push(operand),
            _ => address.registers.extend(registers_in(set, text)),
        }
        address.has_offset |= words(text)
            .any(|word| word != "0" && !matches!((set.operand)(word), Operand::Register(_)));
        address.symbolic |= is_symbolic(set, text);
    }
    Some(())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '%' | '$' | '.');
    text.split(move |c| !is_part(c)).filter(|word| !word.is_empty())
}

/// What stands before a final parenthesis is a displacement, even where numbers name registers.
fn registers_in(set: &InstructionSet, text: &str) -> Operands {
    let inner = text.strip_suffix(')').and_then(|open| open.rsplit_once('('));
    let operands = words(inner.map_or(text, |(_, inner)| inner)).map(set.operand);
    operands.filter(|operand| matches!(operand, Operand::Register(_))).collect()
}

fn is_symbolic(set: &InstructionSet, text: &str) -> bool {
    const SCALINGS: [&str; 5] = ["lsl", "uxtw", "sxtw", "sxtx", "p2align"];
    words(text).any(|word| {
        !word.starts_with(|c: char| c.is_ascii_digit())
            && !matches!((set.operand)(word), Operand::Register(_) | Operand::Constant(_))
            && !SCALINGS.contains(&word)
    })
}
