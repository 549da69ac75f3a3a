//! Whether the instructions of a block are those of its template, and which register each operand got.

mod atoms;
mod operands;
mod statements;

use crate::arch::audit::Names;
use crate::arch::respellings::Respellings;
use crate::listing::ir::AsmCall;
use crate::machine::Part;
use smallvec::SmallVec;
use statements::Statement;

/// How one architecture writes instructions.
#[derive(Clone, Copy)]
pub struct Syntax<'s> {
    pub respellings: &'s Respellings,
    /// `None` if its registers have no table.
    pub names: Option<&'s Names>,
    pub pointer_bits: u8,
}

/// What the printed instructions of a block say of its operands.
#[derive(Debug)]
pub struct Binding {
    /// For each operand, the registers that it may have. There is none if no instruction shows it.
    pub registers: Vec<Choices>,
    pub fit: Fit,
}

pub type Choices = SmallVec<[Part; 1]>;

/// How much of the template was found again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Only the assembler can tell what it expands to.
    Unknown,
    Mnemonics,
    Operands,
}

/// `printed` has the lines of a block in the assembly. `None` if they are not those of `block`.
pub fn bind(block: &AsmCall, printed: &str, syntax: Syntax) -> Option<Binding> {
    let operands = block.operands(syntax.pointer_bits);
    let template = statements::marked(&block.template, &operands);
    let printed = printed.to_lowercase();
    let printed = statements::parse(&printed, syntax.respellings);
    let written = statements::parse(&template, syntax.respellings);
    let comparison = operands::Comparison::new(&operands, block.intel_dialect, syntax);
    let owners = align(&written.all, &printed.all, syntax.respellings);
    let bound = owners.and_then(|owners| comparison.bind(&written, &printed, &owners));
    bound.or_else(|| {
        written.all.iter().any(Statement::needs_assembler).then(|| comparison.unknown())
    })
}

/// For each printed statement, the written one that it comes from. `None` unless each written one has
/// become one or more, with nothing among them but what the assembler may add.
fn align(
    written: &[Statement],
    printed: &[Statement],
    respellings: &Respellings,
) -> Option<Vec<Option<usize>>> {
    // After each printed statement, the numbers of written ones that can account for all so far,
    // each with the number before it.
    let mut rows = vec![vec![(0, 0)]];
    for Statement { mnemonic, .. } in printed {
        let counts = || rows[rows.len() - 1].iter().map(|&(count, _): &(usize, usize)| count);
        let begins = |&count: &usize| {
            written.get(count).is_some_and(|next| respellings.allows(next.mnemonic, mnemonic))
        };
        let goes_on = |&count: &usize| {
            let last = count.checked_sub(1).map(|last| written[last].mnemonic);
            respellings.is_added(mnemonic)
                || last.is_some_and(|last| respellings.expands(last, mnemonic))
        };
        let mut row = Vec::from_iter(counts().filter(begins).map(|count| (count + 1, count)));
        row.extend(counts().filter(goes_on).map(|count| (count, count)));
        row.sort_by_key(|own| own.0);
        row.dedup_by_key(|own| own.0);
        rows.push(row);
    }
    let (mut count, mut owners) = (written.len(), vec![None; printed.len()]);
    for (at, row) in rows.iter().enumerate().rev() {
        let &(_, before) = row.iter().find(|own| own.0 == count)?;
        if at > 0 && (before < count || !respellings.is_added(printed[at - 1].mnemonic)) {
            owners[at - 1] = Some(count - 1);
        }
        count = before;
    }
    Some(owners)
}
