//! What `audit` found, in words.

use crate::model::audit::*;
use crate::model::inline_asm::Options;
use crate::report::words::{and, some_of};
use itertools::Itertools;

/// A finding as a diagnostic gives it.
pub struct Wording {
    pub headline: String,
    /// What can go wrong.
    pub risk: &'static str,
    /// The mended operands or options.
    pub mend: String,
}

pub fn operand(block: &Block, index: usize) -> String {
    match &block.operands[index] {
        Operand::Register(own) => declaration(own.direction, &own.choice),
        Operand::Const => "const".to_owned(),
        Operand::Sym => "sym".to_owned(),
        Operand::Label => "label".to_owned(),
    }
}

fn declaration(direction: Direction, choice: &Choice) -> String {
    match choice {
        Choice::Class(class) => format!("{direction}({class})"),
        Choice::Explicit(name) => format!("{direction}(\"{name}\")"),
    }
}

/// An operand of a class is told by its number.
fn named(block: &Block, index: usize) -> String {
    match &block.operands[index] {
        Operand::Register(RegisterOperand { choice: Choice::Explicit(_), .. }) => {
            format!("`{}`", operand(block, index))
        }
        _ => format!("`{}` {{{index}}}", operand(block, index)),
    }
}

fn redeclared(block: &Block, index: usize, direction: Direction) -> String {
    let choice = block.registers().find(|(own, _)| *own == index).map(|(_, own)| &own.choice);
    choice.map(|choice| declaration(direction, choice)).unwrap_or_default()
}

fn holder(block: &Block, holder: &Holder) -> String {
    match holder {
        Holder::Register(name) | Holder::Reserved(name) => format!("`{name}`"),
        Holder::Operand(index) => named(block, *index),
    }
}

fn with_options(block: &Block, gone: Options, come: Options) -> String {
    let mut options = (block.options - gone) | come;
    if !options.intersects(Options::NOMEM | Options::READONLY) {
        options -= Options::PURE;
    }
    match options.is_empty() {
        true => "remove `options(..)`".to_owned(),
        false => format!("write `options({})`", options.keywords().join(", ")),
    }
}

fn outcome(block: &Block, outcome: Outcome) -> String {
    match outcome {
        Outcome::Output(index) => format!("the output {}", named(block, index)),
        Outcome::Condition => "a condition".to_owned(),
        Outcome::Address => "an address".to_owned(),
        Outcome::StoredValue => "a stored value".to_owned(),
        Outcome::SystemState => "the operand of a system instruction".to_owned(),
    }
}

fn side_effect(effect: SideEffect) -> &'static str {
    match effect {
        SideEffect::Barrier => "is a barrier",
        SideEffect::InterruptMask => "masks or unmasks interrupts",
        SideEffect::Trap => "traps",
        SideEffect::Call => "calls other code",
        SideEffect::ChangingRead => "reads a counter or a status register",
        SideEffect::SystemWrite => "changes the state of the system",
    }
}

fn changed(block: &Block, holders: &[Holder], writer: Writer) -> Wording {
    let list = some_of(holders.iter().map(|own| holder(block, own)), 6);
    let headline = match (writer, holders.first()) {
        (Writer::Callee, _) => {
            format!("the callee may overwrite {list}, which the block does not declare")
        }
        (Writer::Kernel, _) => {
            format!("the system call may overwrite {list}, which the block does not declare")
        }
        (_, Some(Holder::Operand(_))) => format!("the block changes its input {list}"),
        _ => format!("the block changes {list}, which it neither declares nor restores"),
    };
    let mut mends = Vec::new();
    let clobbers = holders.iter().filter_map(|own| match own {
        Holder::Register(name) => Some(format!("out(\"{name}\") _")),
        _ => None,
    });
    match (writer, clobbers.collect_vec()) {
        (Writer::Callee, _) => mends.push("add `clobber_abi(\"C\")`".to_owned()),
        (_, clobbers) if !clobbers.is_empty() => {
            mends.push(format!("add `{}`", clobbers.join(", ")))
        }
        _ => {}
    }
    mends.extend(holders.iter().filter(|_| writer != Writer::Callee).filter_map(|own| match own {
        Holder::Operand(index) => {
            Some(format!("write `{} VALUE => _`", redeclared(block, *index, Direction::InOut)))
        }
        Holder::Reserved(name) => {
            Some(format!("save and restore `{name}`, which no operand can name"))
        }
        Holder::Register(_) => None,
    }));
    let risk = "the compiler may keep a value there across the block, and use it afterwards";
    Wording { headline, risk, mend: and(mends.into_iter().unique()) }
}

fn of_stack(fault: StackFault) -> Wording {
    let (headline, risk, mend) = match fault {
        StackFault::Exposed => (
            "the block loads back a value that it left unprotected on the stack",
            "a callee, a signal handler or an interrupt may have overwritten it",
            "lower the stack pointer past it, and past any space that the ABI gives a callee",
        ),
        StackFault::Unwritten => (
            "the block uses a part of the stack that it has not written",
            "it holds whatever earlier calls left there",
            "store to it first, or correct the offset",
        ),
        StackFault::WritesFrame => (
            "the block stores into the frame of the function around it",
            "the compiler keeps locals and saved registers there",
            "lower the stack pointer first, or pass the address as an operand",
        ),
        StackFault::ReadsFrame => (
            "the block uses what it loads from the frame of the function around it",
            "the compiler lays the frame out as it likes, and otherwise after inlining",
            "pass the value or its address as an operand",
        ),
        StackFault::Raised => (
            "the block raises the stack pointer above the one that it was given",
            "a signal handler or an interrupt may then overwrite the function's locals",
            "lower it before raising it",
        ),
        StackFault::MisalignedAccess => (
            "the block accesses memory through the stack pointer while that is not aligned",
            "the processor faults",
            "move the stack pointer in multiples of its alignment",
        ),
        StackFault::MisalignedCall => (
            "the block makes a call while the stack pointer is not aligned",
            "a callee that relies on its ABI may crash, or misplace its locals",
            "pad what it pushes to the alignment of the stack",
        ),
    };
    Wording { headline: headline.to_owned(), risk, mend: mend.to_owned() }
}

fn of_directive(leftover: Leftover) -> Wording {
    const PAIR: &str = "switch with `.pushsection`, and back with `.popsection`";
    let (headline, risk, mend) = match leftover {
        Leftover::Section => (
            "the block does not go back to the section that it started in",
            "the rest of the function is assembled into the other section",
            PAIR,
        ),
        Leftover::TextSection => (
            "the block goes back to `.text`, where it need not have started",
            "a function that has a section of its own is cut in two",
            PAIR,
        ),
        Leftover::Definition => (
            "the block leaves a macro or a name for a register defined",
            "it then applies to later blocks, and may clash with a second copy of this one",
            "remove it before the end, with `.purgem` or `.unreq`",
        ),
        Leftover::Mode => (
            "the block leaves the assembler in another mode",
            "the code after the block may be assembled in that mode",
            "undo the directive before the end",
        ),
    };
    Wording { headline: headline.to_owned(), risk, mend: mend.to_owned() }
}

pub fn finding(block: &Block, finding: &Finding) -> Wording {
    const STALE: &str =
        "the compiler may keep a value in a register across the block, or move a store past it";
    const GARBAGE: &str = "those bits hold whatever earlier code left there, which changes with inlining and with the compiler";
    const ANY_REGISTER: &str = "the compiler does not read the template, and may choose any register of the class that no operand takes";
    let without = |option| with_options(block, option, Options::empty());
    let memory = if block.options.contains(Options::NOMEM) { "nomem" } else { "readonly" };
    let (headline, risk, mend) = match &finding.breach {
        Breach::Changed { holders, writer } => return changed(block, holders, *writer),
        Breach::Unwritten { output } => (
            format!("the output {} is not wholly written on some path", named(block, *output)),
            GARBAGE,
            format!(
                "write it on every path, or give it a value first with `{}`",
                redeclared(block, *output, Direction::InOut)
            ),
        ),
        Breach::EarlyLateout { output, input } => {
            let is_input =
                block.registers().any(|(index, own)| index == *output && own.direction.is_input());
            let (risk, direction) = match is_input {
                true => (
                    "the compiler may give both one register when it knows that their values are equal",
                    Direction::InOut,
                ),
                false => (
                    "the compiler may give both one register, and the input is then lost",
                    Direction::Out,
                ),
            };
            let headline = format!(
                "{} is written while {} is still needed",
                named(block, *output),
                named(block, *input)
            );
            (headline, risk, format!("write `{}`", redeclared(block, *output, direction)))
        }
        Breach::SharedOutputs { output, named: other } => (
            format!(
                "the block goes wrong if {} and {} are one register",
                named(block, *output),
                named(block, *other)
            ),
            "this compiler may give both one register when the second is not used afterwards",
            format!(
                "write `{}`, or use a later compiler",
                redeclared(block, *output, Direction::Out)
            ),
        ),
        Breach::Aliased { operand, register } => (
            format!(
                "the block goes wrong if {} is given `{register}`, which it also uses by name",
                named(block, *operand)
            ),
            ANY_REGISTER,
            "name another register for the operand".to_owned(),
        ),
        Breach::Misplaced { operand, need } => {
            let (headline, mend) = match need {
                Need::Class(class) => (
                    "does not work in every register of its class",
                    format!("use the class `{class}`"),
                ),
                Need::Order => (
                    "must lie in order with other registers",
                    "name the registers of those operands".to_owned(),
                ),
            };
            (format!("{} {headline}", named(block, *operand)), ANY_REGISTER, mend)
        }
        Breach::UpperBits { input, decides } => {
            let bits = block
                .registers()
                .find(|(index, _)| index == input)
                .and_then(|(_, own)| own.bits)
                .unwrap_or(0);
            (
                format!("{} depends on the undefined bits above the {bits}-bit input {}", outcome(block, *decides), named(block, *input)),
                GARBAGE,
                "extend the value before the block, as in `value as usize`, or use only its own bits".to_owned(),
            )
        }
        Breach::Unset { holder: own, decides } => (
            format!(
                "{} depends on {}, which nothing has set",
                outcome(block, *decides),
                holder(block, own)
            ),
            GARBAGE,
            match own {
                Holder::Operand(index) => format!(
                    "write `{}`, or set it first",
                    redeclared(block, *index, Direction::InOut)
                ),
                _ => "pass it as an input, or set it first".to_owned(),
            },
        ),
        Breach::Overwritten { holder: own, decides } => (
            format!(
                "{} depends on {}, which a callee or the kernel may have overwritten",
                outcome(block, *decides),
                holder(block, own)
            ),
            "it then holds whatever that code left there",
            "keep the value on the stack, or in a register that is preserved".to_owned(),
        ),
        Breach::FurtherResult { holder: own, decides } => (
            format!(
                "{} depends on {}, which was set before a call",
                outcome(block, *decides),
                holder(block, own)
            ),
            "the old value is lost, and a new one is there only if the callee's result reaches that far",
            "keep the value in a register that is preserved; if it is a result, make it an output"
                .to_owned(),
        ),
        Breach::LeftToCallee { holder: own, decides } => (
            format!(
                "{} depends on {}, which only a callee could have set",
                outcome(block, *decides),
                holder(block, own)
            ),
            "a callee with the target's calling convention leaves it as it was",
            "take the result from the register in which the callee returns it".to_owned(),
        ),
        Breach::FloatControl { name, is_certain } => (
            format!(
                "the block {} other floating-point settings in `{name}`",
                if *is_certain { "can end with" } else { "may end with" }
            ),
            "the compiler assumes the default settings, and folds and moves arithmetic across the block",
            "do the arithmetic that needs them in the same block, and restore them before its end"
                .to_owned(),
        ),
        Breach::Stack(fault) => return of_stack(*fault),
        Breach::Flags { names } => (
            format!("the block has `preserves_flags`, and changes {}", some_of(names, 6)),
            "the compiler may compare before the block and branch after it",
            without(Options::PRESERVES_FLAGS),
        ),
        Breach::Left(Invariant::DirectionFlag) => (
            "the block can end or make a call with the direction flag set".to_owned(),
            "every later string instruction runs backwards, as in `memcpy`",
            "clear it first with `cld`".to_owned(),
        ),
        Breach::Left(Invariant::FloatStack) => (
            "the block can end or make a call with the x87 stack at another depth".to_owned(),
            "the stack overflows in later code, whose results are then NaN",
            "pop all that it pushes, and end MMX code with `emms`".to_owned(),
        ),
        Breach::FloatStackBounds => (
            "the block reads an empty register of the x87 stack, or pushes a ninth value"
                .to_owned(),
            "the stack is empty at the entry and holds eight values, so the result is NaN",
            "load each value within the block, and keep at most eight".to_owned(),
        ),
        Breach::Directive(leftover) => return of_directive(*leftover),
        Breach::Loads => (
            "the block has `nomem`, and reads memory".to_owned(),
            "the compiler may delay or drop the store that the block is to read",
            with_options(block, Options::NOMEM, Options::READONLY),
        ),
        Breach::Stores => (
            format!("the block has `{memory}`, and writes memory"),
            STALE,
            without(Options::NOMEM | Options::READONLY),
        ),
        Breach::UsesStack => (
            "the block has `nostack`, and uses the stack".to_owned(),
            "the compiler may keep locals below the stack pointer, and need not align it",
            without(Options::NOSTACK),
        ),
        Breach::StackPointer => (
            "the block can end with the stack pointer changed".to_owned(),
            "the function then finds its locals and its return address in the wrong place",
            "restore it on every path".to_owned(),
        ),
        Breach::FallsThrough => (
            "the block has `noreturn`, and can reach its end".to_owned(),
            "the processor runs on into whatever code follows",
            format!("end it with a trap or a loop, or {}", without(Options::NORETURN)),
        ),
        Breach::Unfinished => (
            "the block ends within a prefix, a predicated run or a delay slot".to_owned(),
            "that then applies to whatever the compiler puts next",
            "end the template with the instructions that it applies to".to_owned(),
        ),
        Breach::Unordered(effect) => (
            format!("the block {}, and has `{memory}`", side_effect(*effect)),
            "the compiler may move loads and stores across the block",
            format!("if it is to order any, {}", without(Options::NOMEM | Options::READONLY)),
        ),
        Breach::Impure(effect) => (
            format!("the block {}, and has `pure`", side_effect(*effect)),
            "the compiler may run the block once for many uses, or not at all",
            without(Options::PURE),
        ),
        Breach::SetsReserved { name } => (
            format!("the block sets `{name}`, which is reserved"),
            "the code around the block may rely on its value",
            "restore it, or move this into `global_asm!` or a naked function".to_owned(),
        ),
        Breach::SetsStatus => (
            "the block has `preserves_flags`, and sets a whole status register".to_owned(),
            "unless the new value has the old flags, the compiler may branch on the wrong ones",
            without(Options::PRESERVES_FLAGS),
        ),
        Breach::ReadsLink { name } => (
            format!("the block reads `{name}`, in which the compiler may keep anything"),
            "it need not hold the return address, least of all after inlining",
            "read it in `global_asm!` or a naked function".to_owned(),
        ),
    };
    Wording { headline, risk, mend }
}

/// All of a finding in one paragraph.
pub fn message(block: &Block, own: &Finding) -> String {
    let Wording { headline, risk, mend } = finding(block, own);
    let at = own
        .instruction
        .as_ref()
        .map(|instruction| format!(", at `{instruction}`"))
        .unwrap_or_default();
    format!("{headline}{at}: {risk}; {mend}")
}

/// The registers that it names as outputs and discards.
pub fn clobbers(block: &Block) -> Vec<&str> {
    let discarded = block.registers().filter(|(_, own)| own.is_discarded);
    discarded
        .filter_map(
            |(_, own)| if let Choice::Explicit(name) = &own.choice { Some(&**name) } else { None },
        )
        .collect()
}

/// All others.
pub fn operands(block: &Block) -> Vec<String> {
    let is_clobber = |own: &Operand| matches!(own, Operand::Register(RegisterOperand { choice: Choice::Explicit(_), is_discarded: true, direction, .. }) if !direction.is_input());
    block
        .operands
        .iter()
        .positions(|own| !is_clobber(own))
        .map(|index| operand(block, index))
        .collect()
}
