//! An `asm!` block as it was written, and what `audit` makes of it.

mod block;
mod rule;

pub use block::*;
pub use rule::{Level, Rule};

use super::{CompilerInfo, Exit, Location, Problem};

/// What must hold at the end of a block whatever it declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Invariant {
    DirectionFlag,
    FloatStack,
}

/// A register by the name under which a block would declare it, or an operand by its number.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Register(String),
    /// One that no operand can name.
    Reserved(String),
    Operand(usize),
}

/// What overwrites a register.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writer {
    Instruction,
    Callee,
    Kernel,
}

/// What an undefined value decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Output(usize),
    Condition,
    Address,
    StoredValue,
    SystemState,
}

/// What an instruction does beyond its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SideEffect {
    Barrier,
    InterruptMask,
    Trap,
    Call,
    ChangingRead,
    SystemWrite,
}

/// How a block misuses the stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StackFault {
    /// It needs what it has left where a callee or a signal handler may write.
    Exposed,
    /// It needs a part that it has not written.
    Unwritten,
    WritesFrame,
    ReadsFrame,
    /// It moves the stack pointer above the function's locals.
    Raised,
    MisalignedCall,
    MisalignedAccess,
}

/// What a template's directives leave in force after its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leftover {
    Section,
    /// It goes back to `.text`, which is the function's section only on some targets.
    TextSection,
    /// A macro, or a name for a register.
    Definition,
    /// A syntax, an instruction set or an option of the assembler.
    Mode,
}

/// What an instruction asks of an operand's register, beyond its class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// One of this smaller class.
    Class(&'static str),
    /// A place in the order of the registers, which only naming it gives.
    Order,
}

/// A promise that a block breaks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Changed {
        holders: Vec<Holder>,
        writer: Writer,
    },
    Unwritten {
        output: usize,
    },
    EarlyLateout {
        output: usize,
        input: usize,
    },
    /// They go wrong in one register, which this compiler may give them.
    SharedOutputs {
        output: usize,
        named: usize,
    },
    Aliased {
        operand: usize,
        register: String,
    },
    Misplaced {
        operand: usize,
        need: Need,
    },
    UpperBits {
        input: usize,
        decides: Outcome,
    },
    Unset {
        holder: Holder,
        decides: Outcome,
    },
    /// By a callee or the kernel.
    Overwritten {
        holder: Holder,
        decides: Outcome,
    },
    /// It was set before a call, and a callee writes it only for a large result.
    FurtherResult {
        holder: Holder,
        decides: Outcome,
    },
    /// Only a callee could have set it, whose convention is to preserve it.
    LeftToCallee {
        holder: Holder,
        decides: Outcome,
    },
    /// The rounding mode, or another setting of floating-point arithmetic.
    FloatControl {
        /// Whether it is known to end at another value than the one that Rust code assumes.
        is_certain: bool,
        name: String,
    },
    Flags {
        names: Vec<String>,
    },
    Left(Invariant),
    /// It reads an empty register of the x87 stack, or pushes onto a full stack.
    FloatStackBounds,
    Loads,
    Stores,
    UsesStack,
    StackPointer,
    Stack(StackFault),
    FallsThrough,
    /// Its last instructions govern some that come after it.
    Unfinished,
    Directive(Leftover),
    Unordered(SideEffect),
    Impure(SideEffect),
    /// It sets a register that the compiler or the platform keeps for itself.
    SetsReserved {
        name: String,
    },
    /// It sets a whole status register, flags and all, under `preserves_flags`.
    SetsStatus,
    ReadsLink {
        name: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub breach: Breach,
    /// As the assembler read it, with `{N}` for the register of an operand.
    pub instruction: Option<String>,
}

/// Why something of a block was not checked. A string is the instruction that shows it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Call(String),
    Handler(String),
    Unknown(String),
    SwitchesStack(String),
    LosesStack(String),
    Leaves(String),
    PartlyDefined(String),
    MayRestore(String),
    MayOverwrite(String),
    SavesContext(String),
    SwitchesMode(String),
    GuessedState(String),
    UnplacedStackAccess(String),
    ReadsFrameRecord(String),
    UnknownService(String),
    Unreached(String),
    OtherSection,
    IndexesOwnData(String),
    UnknownFeatures,
    GuessedConstants,
    UntypedConstant,
    TooLarge,
    Unreadable(Unreadable),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unreadable {
    NoInstructionSet,
    /// With the assembler's message.
    Refused(String),
    /// The operand's class or register.
    Operand(String),
    /// It switches the section or the width of the code.
    Layout,
    Mir,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    Checked,
    PartlyChecked,
    Unchecked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    pub coverage: Coverage,
}

/// One block on one target.
#[derive(Debug, Clone)]
pub struct Audited {
    pub block: Block,
    pub verdict: Verdict,
    pub target: String,
    /// The package that wrote the block.
    pub package: String,
    pub version: String,
    pub is_dependency: bool,
    /// With its crate.
    pub function: String,
    /// Its text is that of all the lines of the call.
    pub location: Location,
    pub column: usize,
}

/// An option on which a compiler may start to rely.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Promise {
    Readonly,
    Nomem,
    PreservesFlags,
    Nostack,
}

/// Silences a rule.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Allowance {
    pub rule: Rule,
    /// The end of a function's path. `None` for every function.
    pub function: Option<String>,
    pub reason: Option<String>,
}

pub struct Audit {
    pub compiler: CompilerInfo,
    pub targets: Vec<String>,
    pub blocks: Vec<Audited>,
    pub allowances: Vec<Allowance>,
    pub denies_warnings: bool,
    pub is_strict: bool,
    pub problems: Vec<Problem>,
}

impl Verdict {
    pub fn unreadable(why: Unreadable) -> Self {
        Self {
            findings: Vec::new(),
            gaps: vec![Gap::Unreadable(why)],
            coverage: Coverage::Unchecked,
        }
    }

    /// For a block with several instances, which differ in their constants.
    pub fn and(mut self, other: Self) -> Self {
        for finding in other.findings {
            if self.findings.iter().all(|own| own.breach != finding.breach) {
                self.findings.push(finding);
            }
        }
        self.gaps.extend(
            other.gaps.into_iter().filter(|gap| !self.gaps.contains(gap)).collect::<Vec<_>>(),
        );
        let is_mixed = self.coverage != other.coverage;
        Self { coverage: if is_mixed { Coverage::PartlyChecked } else { self.coverage }, ..self }
    }
}

impl Audited {
    pub fn broken_promises(&self) -> impl Iterator<Item = Promise> {
        self.verdict.findings.iter().filter_map(|finding| match finding.rule(self.block.options) {
            Rule::WriteUnderReadonly => Some(Promise::Readonly),
            Rule::AccessUnderNomem => Some(Promise::Nomem),
            Rule::ChangedFlags => Some(Promise::PreservesFlags),
            Rule::StackUnderNostack => Some(Promise::Nostack),
            _ => None,
        })
    }
}

impl Allowance {
    pub fn covers(&self, block: &Audited, finding: &Finding) -> bool {
        let names = |end: &String| {
            // A closure is part of the function around it.
            let function = block.function.split("::{").next().unwrap_or_default();
            function
                .strip_suffix(end)
                .is_some_and(|start| start.is_empty() || start.ends_with("::"))
        };
        self.rule == finding.rule(block.block.options) && self.function.as_ref().is_none_or(names)
    }
}

impl Audit {
    /// Each with what allows it.
    pub fn findings(&self) -> impl Iterator<Item = (&Audited, &Finding, Option<&Allowance>)> {
        self.blocks.iter().flat_map(move |block| {
            block.verdict.findings.iter().map(move |finding| {
                (block, finding, self.allowances.iter().find(|own| own.covers(block, finding)))
            })
        })
    }

    pub fn count(&self, level: Level) -> usize {
        let open = self.findings().filter(|(.., allowance)| allowance.is_none());
        open.filter(|(block, finding, _)| finding.level(&block.block) == level).count()
    }

    pub fn covered(&self, coverage: Coverage) -> usize {
        self.blocks.iter().filter(|block| block.verdict.coverage == coverage).count()
    }

    pub fn is_incomplete(&self) -> bool {
        let lacks_blocks = self.blocks.is_empty() || self.covered(Coverage::Unchecked) > 0;
        !self.problems.is_empty() || (self.is_strict && lacks_blocks)
    }

    pub fn exit(&self) -> Exit {
        if self.count(Level::Error) > 0 || (self.denies_warnings && self.count(Level::Warning) > 0)
        {
            Exit::Failed
        } else if self.is_incomplete() {
            Exit::Incomplete
        } else {
            Exit::Success
        }
    }
}
