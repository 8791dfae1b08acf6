//! Estimated costs, in cycles. They decide when a type is planned, which plan comes first, and which rivals are
//! hopeless. Measurement decides the rest, so they need only be roughly right on any processor.

use crate::kernel::{Action, Nest, Run, Target, VectorUnit};
use crate::tree::{Node, weight};

/// Calling a kernel, or walking to a member.
pub const CALL: f32 = 12.0;
/// Starting a pass over a block of items, and meeting an item again in it.
pub const PASS: f32 = 15.0;
pub const REVISIT: f32 = 0.5;
/// One window of a list, with its compress or expand.
pub const WINDOW: f32 = 4.5;
/// Passing a byte through a small buffer.
pub const STAGED_BYTE: f32 = 1.0 / 24.0;

/// What any plan saves on finding the loops.
const SAVED_ON_CALL: u64 = 40;

const MOVE: f32 = 0.9;
const LIST_ENTRY: f32 = 0.4;
/// Starting the inner loop of a nest, which has too few registers on 32 bits.
const ROW: f32 = if usize::BITS < 64 { 6.0 } else { 1.5 };
/// A branch on a length that keeps changing.
const BRANCH: f32 = 6.0;

pub fn of_move(length: usize) -> f32 {
    match length {
        1 | 2 | 4 | 8 | 16 => MOVE,
        32 => MOVE * 1.5,
        _ => MOVE * length.div_ceil(32).max(2) as f32,
    }
}

pub fn of_moves(runs: impl IntoIterator<Item = Run>) -> f32 {
    runs.into_iter().map(|run| of_move(run.length)).sum()
}

/// An element loop loads twice for each store.
pub fn of_run(action: &Action, length: usize) -> f32 {
    of_move(length) * if matches!(action, Action::Copy(_)) { 1.0 } else { 1.5 }
}

/// All iterations of `nest`, which have `size` bytes.
pub fn of_nest(action: &Action, nest: &Nest, size: usize) -> f32 {
    let Nest { outer, inner, .. } = nest;
    let entry = |is_listed| if is_listed { LIST_ENTRY } else { 0.0 };
    let each = match action {
        Action::Copy(target) if outer.is_ragged() && target.may_mask => {
            of_run(action, size / outer.count) + MOVE
        }
        _ if outer.is_ragged() => of_run(action, size / outer.count) + BRANCH,
        _ if inner.count == 1 => of_run(action, nest.width()),
        // So short a row never gets the unrolled loop going.
        _ => {
            inner.count as f32 * (of_run(action, nest.width()) + entry(inner.is_listed()))
                + ROW * if inner.count <= 4 { 2.0 } else { 0.5 }
        }
    };
    outer.count as f32 * (each + entry(outer.is_listed()))
}

/// One vector of the stream that draws on so many `windows`, in groups that are `step` bytes long.
pub fn of_vector(unit: &VectorUnit, windows: usize, step: usize) -> f32 {
    let misalignment = [0.5, 0.5, 0.1, 0.1, 0.0][step.trailing_zeros().min(4) as usize];
    match unit.is_masked() {
        // A wide window nearly always touches two cache lines.
        true => 0.6 + 2.2 * windows as f32,
        false if unit.bytes > 16 => 2.2 + misalignment,
        false => 0.7 + 0.5 * windows as f32 + misalignment,
    }
}

/// Making the normal form of `tree` and one plan.
#[inline(always)]
pub fn of_planning(tree: &Node, target: Target) -> u32 {
    // Members and unequal blocks take several lists, and without masks there are more patterns to try.
    let fixed = 2800
        + if tree.summary.overhead > weight::NEST_OVERHEAD { 3000 } else { 0 }
        + if target.may_mask { 0 } else { 1500 };
    tree.summary.entries.saturating_mul(6).saturating_add(fixed)
}

/// What a plan would save on so many `bytes` of the stream of `count` items.
#[inline]
pub fn saved_by_plan(tree: &Node, count: usize, bytes: usize, target: Target) -> u32 {
    let summary = &tree.summary;
    let span = summary.data.length().unsigned_abs();
    let span = if count > 1 { span.max(tree.extent().unsigned_abs()) } else { span };
    // A pattern spends about as much on each vector of typed memory as a loop does on two runs.
    let patterns = if target.may_mask { span / 32 } else { span / 12 };
    let in_runs = summary.segments.saturating_sub(patterns).max(summary.segments / 32);
    let per_item = in_runs + u64::from(summary.overhead) + summary.size / 512;
    let saved = match bytes as u64 == count as u64 * summary.size {
        true => per_item.saturating_mul(count as u64),
        false => (per_item as f32 * bytes as f32 / summary.size as f32) as u64,
    };
    saved.saturating_add(SAVED_ON_CALL).try_into().unwrap_or(u32::MAX)
}
