//! How much planning a transfer repays. Many types are used once, so the first plan is cheap.

use crate::kernel::Target;
use crate::tree::Node;

/// Saving this many moves repays the tables of a vector kernel. Fewer runs do if the type mixes elements,
/// since plain loops then take a call for each item.
const MOVES_REPAYING: u64 = 5000;
const MIXED_RUNS_REPAYING: u64 = 256;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Effort {
    /// A small transfer, made once: plain loops.
    Loops,
    /// A large one, made once: also the small tables of vector kernels.
    Patterns,
    /// A type that is used again: also tables and sorts of its lists.
    Everything,
}

impl Effort {
    /// For the first transfer of `tree`, which has data, if it moves so many `bytes`.
    pub fn of_first(tree: &Node, bytes: u64, target: Target) -> Self {
        let summary = &tree.summary;
        let (saved, repaying) = match summary.elements.only() {
            None => (summary.segments, MIXED_RUNS_REPAYING),
            Some(_) => {
                // A pattern spends about one move on each vector of typed memory.
                let vector = target.masked_unit().map_or(16, |unit| unit.bytes);
                let windows = (summary.data.length() as u64 >> vector.ilog2()).min(summary.segments / 8 * 7);
                (summary.segments - windows, MOVES_REPAYING)
            }
        };
        match u128::from(bytes) * u128::from(saved) < u128::from(repaying) * u128::from(summary.size) {
            true => Self::Loops,
            false => Self::Patterns,
        }
    }

    /// Whether no vector can hold two iterations, so that a pattern gains too little for a first transfer.
    pub fn is_scattering(stride: isize) -> bool {
        stride.unsigned_abs() > 64
    }
}
