//! Estimated costs, in tenths of a cycle.

use crate::kernel::{Cover, Run};

const MOVE: usize = 9;
/// More for a move that takes an entry from a list.
pub const LIST_ENTRY: usize = 4;
/// For each item of a plain nest, which has too few registers on 32 bits.
pub const ROW: usize = if usize::BITS < 64 { 60 } else { 15 };
/// For each item that takes a call, and for each of its runs that takes a branch.
pub const CALL: usize = 120;
pub const BRANCH: usize = 30;
/// For each item in each pass but the first, and for starting a pass.
pub const REVISIT: usize = 5;
pub const PASS: usize = 150;

pub fn of_move(length: usize) -> usize {
    match length {
        1 | 2 | 4 | 8 | 16 => MOVE,
        32 => MOVE * 3 / 2,
        _ => MOVE * length.div_ceil(32).max(2),
    }
}

pub fn of_moves(runs: impl IntoIterator<Item = Run>) -> usize {
    runs.into_iter().map(|run| of_move(run.length)).sum()
}

/// One vector of the stream, which is at the same place in groups that are `step` bytes long.
pub fn of_vector(cover: &Cover, packs: bool, step: usize) -> usize {
    let (unit, windows) = (cover.unit, cover.windows());
    if unit.is_masked() {
        return 4 + windows * if packs { 10 } else { 13 };
    }
    let misalignment = if step.is_multiple_of(16) {
        0
    } else if step.is_multiple_of(4) {
        1
    } else {
        5
    };
    misalignment + if unit.bytes > 16 { 22 } else { 7 + 5 * windows }
}
