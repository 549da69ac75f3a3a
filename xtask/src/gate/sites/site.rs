//! What a site promises, and how one version of it differs from another.

use crate::gate::cause::block_changes;
use crate::listing::ir::{Action, Step};
use crate::listing::meaning::{Block, atomic_event};
use crate::model::atomic::{AtomicKind, Ordering, Width};
use crate::model::cause::{BlockChange, CodeChange, SiteChange};
use crate::model::event::{Event, Form, IrOrder, Kind, Order, Role};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub event: Event,
    pub block: Option<Block>,
    /// Whether a block may read and write memory.
    reads: bool,
    writes: bool,
}

impl Site {
    /// Also for the call of a library routine that is atomic.
    pub fn of(step: &Step) -> Option<Self> {
        let volatile = |kind| {
            // The cleaned text has no data layout to give the width of a pointer.
            let is_pointer = step.instruction.operands.starts_with("volatile ptr");
            let bits = step.memory.as_ref().and_then(|own| own.bits).filter(|_| !is_pointer);
            Event::new(Role::Volatile, kind).with_form(Form::Width(bits.and_then(Width::from_bits)))
        };
        let event = match &step.action {
            Action::Atomic(atomic) => atomic_event(atomic),
            Action::Load { is_volatile: true } => volatile(Kind::VolatileLoad),
            Action::Store { is_volatile: true } => volatile(Kind::VolatileStore),
            Action::Barrier(name) => Event::new(Role::Barrier, Kind::Instruction((*name).into())),
            Action::Block(_) => Event::new(Role::Opaque, Kind::AsmBlock),
            Action::Call(call) => {
                Some(Event::call(call.callee?)).filter(|e| e.role != Role::Call)?
            }
            _ => return None,
        };
        let block =
            if let Action::Block(call) = &step.action { Some(Block::new(call)) } else { None };
        Some(Self { event, block, reads: step.reads(), writes: step.writes() })
    }

    /// The same for every ordering.
    pub fn kind(&self) -> Kind {
        self.event.kind.without_order()
    }

    pub fn order(&self) -> Option<&IrOrder> {
        match (&self.event.kind, &self.event.order) {
            (Kind::Fence(order), _) | (_, Some(Order::Ir(order))) => Some(order),
            _ => None,
        }
    }

    /// Whether it is the operation of `old` and promises no less.
    pub fn serves_for(&self, old: &Self) -> bool {
        let template = |site: &Self| site.block.as_ref().map(|block| block.template.clone());
        self.kind() == old.kind()
            && template(self) == template(old)
            && !old.changes(self).iter().any(CodeChange::is_loss)
    }

    pub fn changes(&self, new: &Self) -> Vec<CodeChange> {
        let mut changes = Vec::new();
        let kind = self.kind();
        if let Some((old, new)) = self.order().zip(new.order()).filter(|(old, new)| old != new) {
            let (kind, is_kept, old, new) =
                (kind.clone(), implies(new, old), old.clone(), new.clone());
            changes.push(match is_kept {
                true => SiteChange::Strengthened { kind, old, new },
                false => SiteChange::Weakened { kind, old, new },
            });
        }
        match kind == new.kind() {
            true => changes.extend(other_form(kind, &self.event.form, &new.event.form)),
            false => changes.push(self.other_kind(new)),
        }
        changes.into_iter().map(CodeChange::Site).chain(self.other_block(new)).collect()
    }

    fn other_kind(&self, new: &Self) -> SiteChange {
        let is_swap = matches!(&self.event.form, Form::Ir { operation, .. } if operation == "xchg");
        let acquires = self.order().and_then(|own| own.ordering).is_some_and(Ordering::acquires);
        match (self.kind(), new.kind()) {
            // A swap whose result is not used is a store, unless it acquires.
            (old @ Kind::Ir(AtomicKind::Rmw), new @ Kind::Ir(AtomicKind::Store))
                if is_swap && !acquires =>
            {
                SiteChange::Replaced { old, new }
            }
            (
                old @ Kind::Ir(AtomicKind::Rmw | AtomicKind::CompareExchange),
                Kind::Ir(AtomicKind::Load | AtomicKind::Store),
            )
            | (old @ Kind::Ir(_), Kind::VolatileLoad | Kind::VolatileStore) => {
                SiteChange::NoLongerAtomic(old)
            }
            (old @ (Kind::VolatileLoad | Kind::VolatileStore), _) => {
                SiteChange::NoLongerVolatile(old)
            }
            (old, new) => SiteChange::Replaced { old, new },
        }
    }

    fn other_block(&self, new: &Self) -> Vec<CodeChange> {
        let Some((before, after)) = self.block.as_ref().zip(new.block.as_ref()) else {
            return Vec::new();
        };
        let has_lost = |had: bool, has: bool| had && !has;
        let clobbers_memory = |block: &Block| block.clobbers.contains("memory");
        let of_memory = if has_lost(clobbers_memory(before), clobbers_memory(after))
            || has_lost(self.reads, new.reads)
        {
            Some(SiteChange::LostMemoryClobber)
        } else {
            has_lost(self.writes, new.writes).then_some(SiteChange::ReadonlyHonoured)
        };
        let is_told = of_memory.is_some();
        let others = block_changes(before, after).into_iter().filter_map(|change| match change {
            BlockChange::LostAttribute(name) if name == "sideeffect" => {
                Some(CodeChange::Site(SiteChange::LostSideEffect))
            }
            BlockChange::GainedAttribute(name) | BlockChange::LostAttribute(name)
                if is_told && name.starts_with("memory(") =>
            {
                None
            }
            BlockChange::Clobbers { gained, mut lost } => {
                lost.remove("memory");
                Some(CodeChange::Block(BlockChange::Clobbers { gained, lost }))
            }
            change => Some(CodeChange::Block(change)),
        });
        let respelt = (before.template != after.template).then(|| SiteChange::Respelt {
            old: before.template.clone(),
            new: after.template.clone(),
        });
        of_memory.into_iter().chain(respelt).map(CodeChange::Site).chain(others).collect()
    }
}

/// Whether `order` promises all that `other` does.
fn implies(order: &IrOrder, other: &IrOrder) -> bool {
    let covers = |own: Option<Ordering>, other: Option<Ordering>| {
        other.is_none_or(|other| own.is_some_and(|own| own.implies(other)))
    };
    // An operation that cannot fail has its one ordering on every path.
    (order.scope.is_none() || order.scope == other.scope)
        && covers(order.ordering, other.ordering)
        && covers(order.failure.or(order.ordering), other.failure)
}

fn other_form(kind: Kind, old: &Form, new: &Form) -> Option<SiteChange> {
    let is_resized = match (old, new) {
        (Form::Ir { bits: Some(old), .. }, Form::Ir { bits: Some(new), .. }) => old != new,
        (Form::Width(Some(old)), Form::Width(Some(new))) => old != new,
        (Form::Width(_), _) => return None,
        _ => false,
    };
    match (old, new) {
        _ if is_resized => Some(SiteChange::Resized(kind)),
        (Form::Ir { is_volatile: true, .. }, Form::Ir { is_volatile: false, .. }) => {
            Some(SiteChange::NoLongerVolatile(kind))
        }
        (Form::Ir { is_weak: false, .. }, Form::Ir { is_weak: true, .. }) => {
            Some(SiteChange::MayFailSpuriously)
        }
        _ => (old != new).then_some(SiteChange::OtherForm(kind)),
    }
}
