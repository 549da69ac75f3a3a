//! Where an access points, in the terms of the compared function, whichever callee it is made in.

use super::graph::Graph;
use crate::listing::ir::{Address, Base};
use std::rc::Rc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference<'p> {
    pub object: Object<'p>,
    /// In bytes. `None` if it depends on a value.
    pub offset: Option<i64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Object<'p> {
    Argument(usize),
    Global(&'p str),
    Zero,
    /// What the pointer that is stored there points to.
    Loaded(Rc<Reference<'p>>),
    /// By the activation of its function, and its name there.
    Local(usize, &'p str),
    Value(usize, &'p str),
}

/// What a step accesses.
pub struct Extent<'p> {
    pub reference: Reference<'p>,
    pub bits: Option<u32>,
    /// Whether it is a local, or `noalias` in one of the functions on the way.
    pub is_owned: bool,
}

impl Object<'_> {
    /// Whether it means the same on both sides.
    pub fn is_shared(&self, has_same_arguments: bool) -> bool {
        match self {
            Self::Argument(_) => has_same_arguments,
            Self::Global(_) | Self::Zero => true,
            Self::Loaded(from) => {
                from.offset.is_some() && from.object.is_shared(has_same_arguments)
            }
            Self::Local(..) | Self::Value(..) => false,
        }
    }
}

impl Extent<'_> {
    /// How many bits the two have in common, if they are of one object. `None` if that is unknown.
    pub fn overlap(&self, other: &Self) -> Option<i64> {
        let range = |own: &Self| {
            let start = own.reference.offset?.checked_mul(8)?;
            Some((start, start.checked_add(own.bits?.into())?))
        };
        let ((start, end), (other_start, other_end)) = (range(self)?, range(other)?);
        Some(end.min(other_end).saturating_sub(start.max(other_start)).max(0))
    }

    /// Whether `other`, of the other side, may be this access in another form, or cover it.
    pub fn may_be(&self, other: &Self, has_same_arguments: bool) -> bool {
        let [own, others] = [self, other].map(|extent| &extent.reference.object);
        // One side may know what a pointer is that the other loads or computes.
        let is_plain = |object: &Object| {
            matches!(object, Object::Local(..))
                || (object.is_shared(has_same_arguments) && !matches!(object, Object::Loaded(_)))
        };
        match (own, others) {
            (Object::Local(..), Object::Local(..)) => true,
            _ if own == others && own.is_shared(has_same_arguments) => {
                self.overlap(other) != Some(0)
            }
            (Object::Loaded(_), _) if own.is_shared(has_same_arguments) && other.is_owned => {
                !is_plain(others)
            }
            _ => !is_plain(own) || !is_plain(others),
        }
    }
}

impl<'p> Graph<'p> {
    /// `None` if the node accesses no memory.
    pub fn extent(&self, at: usize) -> Option<Extent<'p>> {
        let memory = self.nodes[at].step()?.memory.as_ref()?;
        let (reference, is_owned) = self.resolve(at, &memory.address);
        Some(Extent { reference, bits: memory.bits, is_owned })
    }

    /// The memory whose address the node hands to a callee or a block, or stores.
    pub fn handed(&self, at: usize) -> impl Iterator<Item = Extent<'p>> {
        self.nodes[at].operands().iter().flatten().map(move |address| {
            let (Reference { object, .. }, is_owned) = self.resolve(at, address);
            Extent { reference: Reference { object, offset: None }, bits: None, is_owned }
        })
    }

    /// `address` is of the function that the node `at` is in. Also says whether the memory is owned.
    fn resolve(&self, at: usize, address: &Address<'p>) -> (Reference<'p>, bool) {
        let node = &self.nodes[at];
        let (object, is_owned) = match &address.base {
            &Base::Argument { index, is_noalias } => match self.caller(node) {
                None => (Object::Argument(index), is_noalias),
                Some(call) => {
                    let operands = self.nodes[call].operands();
                    // Another codegen unit's copy of the callee may have dropped some.
                    let passed =
                        operands.get(index).filter(|_| operands.len() == node.body.parameters);
                    if let Some(Some(passed)) = passed {
                        let (Reference { object, offset }, is_owned) = self.resolve(call, passed);
                        let offset = offset.zip(address.offset).and_then(|(a, b)| a.checked_add(b));
                        return (Reference { object, offset }, is_owned || is_noalias);
                    }
                    (Object::Value(node.activation, ""), is_noalias)
                }
            },
            Base::Global(name) => (Object::Global(name), false),
            Base::Zero => (Object::Zero, false),
            Base::Loaded { name, from } => match self.resolve(at, from).0 {
                Reference { offset: None, .. } => (Object::Value(node.activation, name), false),
                from => (Object::Loaded(from.into()), false),
            },
            Base::Stack(name) => (Object::Local(node.activation, name), true),
            Base::Value(name) => (Object::Value(node.activation, name), false),
        };
        (Reference { object, offset: address.offset }, is_owned)
    }
}
