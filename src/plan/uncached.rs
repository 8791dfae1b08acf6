//! What the strategies for data that is out of cache put around the kernel of a long loop.

use smallvec::SmallVec;

use super::Strategy;
use super::choose::{Choice, Chooser};
use super::direct::axis_of;
use crate::form::Subform;
use crate::form::walk::{Layout, Repeat, Shape, each_run};
use crate::heap::try_push;
use crate::kernel::cache::{LINE, SMALLEST_PRIVATE};
use crate::kernel::{Axis, Kernel, Run, prefetch, streams};

/// An item with more runs is a layout in its own right.
const MOST_RUNS: usize = 64;

/// The typed bytes in one turn of a stream. Longer turns let the other streams' prefetching stop.
const TURN: usize = 512;

/// `choice` is for `subform`, which is the loop `outer`.
#[inline(never)]
pub(super) fn around(
    chooser: &mut Chooser,
    subform: Subform,
    repeat: &Repeat<Subform>,
    outer: Axis,
    choice: Choice,
) -> Choice {
    // Even if each run has a line to itself, these stay in the cache.
    let is_small = subform.term.runs.saturating_mul(LINE).max(subform.size()) < SMALLEST_PRIVATE;
    let kernel = match (chooser.strategy, &choice.kernel) {
        (Strategy::Streams, Some(plain)) if !is_small => in_streams(chooser, subform, plain),
        (Strategy::Prefetch, Some(plain)) if !is_small => ahead(outer, repeat.body, plain),
        _ => None,
    };
    Choice::of(kernel, choice.cost).unwrap_or(choice)
}

/// For a nest of strided loops that move on through memory, down to the first with a short stride.
fn in_streams(chooser: &mut Chooser, mut subform: Subform, whole: &Kernel) -> Option<Kernel> {
    let mut loops = Vec::new();
    loop {
        let Shape::Loop(repeat) = subform.shape() else { return None };
        let axis = axis_of(&repeat).filter(|axis| !axis.is_listed())?;
        let stride = axis.stride.unsigned_abs();
        (stride as u64 >= repeat.body.reach()?.span()).then_some(())?;
        try_push(&mut loops, axis).ok()?;
        if stride <= 2 * TURN && repeat.body.term.runs <= MOST_RUNS {
            (axis.count.saturating_mul(stride) >= 2 * TURN).then_some(())?;
            // A kernel for records gains only from several at a time.
            let turn =
                if repeat.body.is_run() { (TURN / stride).max(1) } else { (TURN / stride / 4).max(1) * 4 };
            let innermost = if loops.len() == 1 { whole.clone() } else { chooser.part(subform).kernel? };
            return streams::kernel(loops, whole.clone(), innermost, turn);
        }
        subform = repeat.body;
    }
}

fn ahead(outer: Axis, item: Subform, plain: &Kernel) -> Option<Kernel> {
    let is_scattered = outer.is_listed() || outer.stride.unsigned_abs() > 2 * LINE;
    (is_scattered && item.term.runs <= MOST_RUNS).then_some(())?;
    let mut runs = SmallVec::<Run, MOST_RUNS>::new();
    each_run(&item, 0..item.size(), &mut |leaf, offset, bytes| {
        runs.push(Run { offset, length: leaf.span_of(bytes) as usize });
        Some(())
    });
    prefetch::kernel(outer, &runs, plain.clone())
}
