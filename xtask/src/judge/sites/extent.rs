//! How much of a step its instructions reach, where it is made in several parts.

use super::Tied;
use super::roles::Half;
use crate::machine::MicroOp;
use crate::machine::analyse::AccessKind;
use itertools::Itertools;

impl Tied<'_, '_, '_> {
    /// The bits of `step` that `points` access. Those that two are known to share count once.
    pub fn bits_reached(&self, step: usize, points: &[usize]) -> u32 {
        let (flow, shapes) = (&self.translation.graph.flow, &self.translation.shapes);
        let Some(memory) = &self.steps()[step].memory else { return 0 };
        let (start, size) =
            (shapes.of_step(&memory.address), memory.bits.map_or(i64::MAX, i64::from));
        let (mut unplaced, mut parts) = (0, Vec::new());
        let points = points.iter().map(|&point| &self.points.all[point]);
        for point in points.unique_by(|point| flow.nodes[point.node].site) {
            let Some(access) = flow.event(point.node).access() else { continue };
            let bits: i64 = match self.translation.instruction(point.node) {
                // Its event has only the width of its first access.
                Some(own) if access.kind == AccessKind::Update => {
                    let width = if point.half == Half::Write {
                        MicroOp::bits_written
                    } else {
                        MicroOp::bits_read
                    };
                    own.operations.iter().filter_map(width).map(i64::from).sum()
                }
                _ => access.bits.into(),
            };
            let in_bits = |bytes: i64| {
                (bytes.saturating_mul(8), bytes.saturating_mul(8).saturating_add(bits))
            };
            match (shapes.of_access(access).distance_from(&start), flow.origin_and_offset(access)) {
                (Some(distance), _) => {
                    let (from, to) = in_bits(distance);
                    parts.push((None, (from.clamp(0, size), to.clamp(0, size))));
                }
                (None, Some((origin, offset))) => parts.push((Some(origin), in_bits(offset))),
                (None, None) => unplaced += bits,
            }
        }
        let merged = parts.into_iter().sorted().coalesce(|(origin, a), (other, b)| {
            match origin == other && b.0 <= a.1 {
                true => Ok((origin, (a.0, a.1.max(b.1)))),
                false => Err(((origin, a), (other, b))),
            }
        });
        (unplaced + merged.map(|(_, (from, to))| to - from).sum::<i64>()) as u32
    }
}
