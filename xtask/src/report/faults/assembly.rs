//! The sentence for each fault in the machine code of an atomic operation.

use crate::model::Note;
use crate::model::fault::{AssemblyFault, Intruder, Mover, Side, SiteKind, Subject};

pub fn sentence(fault: &AssemblyFault, details: &[Note]) -> String {
    use AssemblyFault::*;
    String::from(match fault {
        Unordered { subject: part, .. } => {
            let remedies = details.iter().find_map(|note| match note {
                Note::Remedies(spelling) => Some(spelling.as_str()),
                _ => None,
            });
            return format!("{} lacks {}", subject(*part), remedies.unwrap_or("its ordering"));
        }
        WrongWidth { value, access } => {
            let access = access.map_or("not indivisible".to_owned(), |width| width.to_string());
            return format!("the value is {value}, but the access is {access}");
        }
        InReservation(what) => {
            return format!(
                "{} stands between the load-linked and the store-conditional",
                intruder(*what)
            );
        }
        BeforeRetry(what) => {
            return format!("{} stands between a failed store and its retry", intruder(*what));
        }
        LoopTooLong { limit } => return format!("the loop is longer than {limit} instructions"),
        MissingExtension(name) => {
            return format!("an instruction needs `{name}`, which the target lacks");
        }
        MisplacedInstruction(name) => {
            return format!("`{name}` has no place in an atomic operation");
        }
        UnknownInstruction(name) => return format!("`{name}` is unknown to the machine model"),
        Missing(kind) => return format!("a path has no instruction for {}", site(*kind)),
        Surplus(kind) => return format!("{} runs on a path that should not have it", site(*kind)),
        Crossed { mover: what, side, site: kind } => {
            let side = if *side == Side::Above { "above" } else { "below" };
            return format!("{} has moved {side} {} that orders it", mover(*what), site(*kind));
        }
        OutOfItsLoop(kind) => return format!("{} is no longer in its loop", site(*kind)),
        StoreDropped(kind) => return format!("a store before {} has no instruction", site(*kind)),
        Departs(how) => return super::run::sentence(*how),
        NoCode => "the function has no code in the assembly",
        NoAtomicInstruction => "no atomic instruction is in the function or in those that it calls",
        TooManyPaths => "the function has too many different paths to judge",
        NeverReturns => "a path never returns",
        LockingCall => "a library function that may take a lock is called",
        UnknownCall => "a function that the machine model does not know is called",
        CompilerFenceEmitsBarrier => "a compiler fence emits a barrier",
        ResultDiscarded => "the value read goes to the zero register",
        FenceAccessesMemory => "a fence makes an atomic access",
        PathDoesNotLoad => "a path does not load",
        PathDoesNotStore => "a path does not store",
        PathHasNoAccess => "a path makes no atomic access",
        RelaxedLoadWrites => "a Relaxed load is made by a read-modify-write",
        LoadChangesValue => "a load changes the value",
        DivisibleLoad => "a load of this width is not indivisible on its own",
        DivisibleStore => "a plain store of this width is not indivisible",
        DivisibleUpdate => "the update is not indivisible on every path",
        WinnerNotWritten => "a path leaves the loop without writing",
        ChangeNotWritten => "a path that should change the value does not write",
        RmwBecameLoad => "the read-modify-write has become a load",
        RmwVanished => "the read-modify-write has vanished",
        ChangingRmwVanished => "a read-modify-write that changes memory has no instruction",
        UnguardedStore => "the store does not depend on finding the expected value",
        NoSuccessPath => "no path stores the new value",
        NoFailurePath => "no path returns when the value is another",
        FailsSpuriously => "a path gives up although the value may be the expected one",
        FailedStoreNotRetried => "a store that fails is not tried again",
        FailedStoreIgnored => "a store that fails is neither tried again nor reported",
        NeighbourChangeNotRetried => "a change to a neighbouring byte is not retried",
        SuccessRetried => "a store that succeeded is followed by another attempt",
        RetryInverted => "the loop repeats when the store succeeds, not when it fails",
        WrongOperator => "the value stored comes from another operation",
        WrongOperand => "the value stored comes from another operand",
        WholeWordOperation => "an operation on the whole word changes the neighbouring bytes",
        NeighboursNotKept => "the neighbouring bytes are not kept",
        NoComparison => "the value stored does not depend on a comparison",
        WrongSignedness => "the comparison has the wrong signedness",
        WrongSelection => "the comparison keeps the wrong one of the two values",
        NoReservation => "a store-conditional can run without a reservation",
        PairDiffersInSize => "the load-linked and the store-conditional differ in size",
        PairDiffersInAddress => "the load-linked and the store-conditional differ in address",
        UnknownInReservation => {
            "an instruction inside a reservation is unknown to the machine model"
        }
        BeyondBaseSet => "the loop has an instruction from outside the base set",
        BackwardBranch => "a backward branch is taken before the store-conditional",
        NoLoadOfWidth => "there is no load of the value's width",
        NoStoreOfWidth => "there is no store of the value's width",
        WrongByteCount => "a path does not move exactly the bytes of the value",
        InterruptsNotSaved => "the state of interrupts is changed without being saved",
        InterruptSplitsAccess => "an interrupt can split the access",
        InterruptsStayMasked => "interrupts stay masked",
    })
}

pub fn site(kind: SiteKind) -> &'static str {
    match kind {
        SiteKind::AtomicLoad => "an atomic load",
        SiteKind::AtomicStore => "an atomic store",
        SiteKind::Rmw => "a read-modify-write",
        SiteKind::CompareExchange => "a compare-exchange",
        SiteKind::Fence => "a fence",
        SiteKind::VolatileLoad => "a volatile load",
        SiteKind::VolatileStore => "a volatile store",
        SiteKind::Block => "an `asm!` block",
        SiteKind::Barrier => "a barrier",
    }
}

pub fn mover(mover: Mover) -> &'static str {
    match mover {
        Mover::Load => "a load",
        Mover::Store => "a store",
        Mover::Call => "a call",
        Mover::Site(kind) => site(kind),
    }
}

fn subject(subject: Subject) -> &'static str {
    match subject {
        Subject::Fence => "the fence",
        Subject::Load => "the load",
        Subject::Store => "the store",
        Subject::Rmw => "the read-modify-write",
        Subject::SuccessPath => "the success path",
        Subject::FailurePath => "the failure path",
    }
}

fn intruder(intruder: Intruder) -> &'static str {
    match intruder {
        Intruder::StackLoad => "a load from the stack",
        Intruder::StackStore => "a store to the stack",
        Intruder::Load => "a load",
        Intruder::Store => "a store",
        Intruder::Barrier => "a barrier",
        Intruder::SystemInstruction => "a system instruction",
        Intruder::Call => "a call",
        Intruder::IndirectJump => "an indirect jump",
        Intruder::ReturnFromCallee => "a return",
    }
}
