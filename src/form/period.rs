//! Finds the regularity hidden in a list whose first offset is zero.

use crate::heap::try_push;
use crate::ints::{Ints, vectorised, with_slice};

/// A strided loop of its own repays its call, and its memory, with so many iterations.
const SHORTEST_MEAN_RANGE: usize = 64;

/// One among blocks that share their stride needs only so many, and a run needs fewer still.
const SHORTEST_MEAN_STRETCH: usize = 24;
const SHORTEST_MEAN_RUN: usize = 8;

/// The common difference of `offsets`, if there is one.
pub(super) fn stride(offsets: &Ints) -> Option<i64> {
    let steps = offsets.len() - 1;
    let stride = offsets.get(steps.min(1));
    let ends_right = stride.checked_mul(steps as i64) == Some(offsets.get(steps));
    (ends_right && offsets.count_steps_of(stride) == steps).then_some(stride)
}

/// The least length, above one and below the list's, of groups that are all shifted copies of the first.
pub(super) fn shortest(offsets: &Ints, lengths: Option<&Ints>) -> Option<usize> {
    let count = offsets.len();
    let differs = |index: usize, period: usize| {
        let within = index % period;
        offsets.get(index) - offsets.get(index - within) != offsets.get(within)
            || lengths.is_some_and(|lengths| lengths.get(index) != lengths.get(within))
    };
    // What broke one period mostly breaks the next, so a nearly regular list is not scanned for each.
    let mut witness = count - 1;
    divisors(count).find(|&period| {
        if differs(witness, period) {
            return false;
        }
        let in_offsets = with_slice!(offsets, offsets => first_difference(offsets, period, true));
        let found =
            in_offsets.or_else(|| with_slice!(lengths?, lengths => first_difference(lengths, period, false)));
        witness = found.unwrap_or(witness);
        found.is_none()
    })
}

/// The step from nearly every offset to the next, if there is one. `touching` is the step at which runs join.
pub(super) fn usual_step(offsets: &Ints, touching: Option<i64>) -> Option<i64> {
    let count = Some(offsets.len()).filter(|&count| count >= SHORTEST_MEAN_RUN)?;
    let mut probes = [1, 2, 3, 4, 5]
        .map(|sixth| (count / 6 * sixth).max(1))
        .map(|at| offsets.get(at) - offsets.get(at - 1));
    probes.sort_unstable();
    let step = Some(probes[2]).filter(|step| probes.iter().filter(|&probe| probe == step).count() >= 3)?;
    let shortest = if Some(step) == touching { SHORTEST_MEAN_RUN } else { SHORTEST_MEAN_STRETCH };
    (count - offsets.count_steps_of(step) <= count / shortest).then_some(step)
}

/// The bounds of a few long ranges, in each of which the blocks are equal and evenly spaced, if the list is such.
pub(super) fn regular_ranges(offsets: &Ints, lengths: Option<&Ints>) -> Option<Vec<usize>> {
    let (count, mut bounds, mut start) = (offsets.len(), Vec::new(), 0);
    let gap = |index: usize| offsets.get(index) - offsets.get(index - 1);
    while start < count {
        // An irregular list soon falls behind.
        (bounds.len() < (count / SHORTEST_MEAN_RANGE).min(8 + start / 16)).then_some(())?;
        let continues = |&index: &usize| {
            gap(index) == gap(start + 1)
                && lengths.is_none_or(|lengths| lengths.get(index) == lengths.get(start))
        };
        try_push(&mut bounds, start).ok()?;
        start = (start + 1..count).find(|index| !continues(index)).unwrap_or(count);
    }
    try_push(&mut bounds, count).ok().map(|()| bounds)
}

/// Whether joining the blocks that touch would remove enough of them to repay new lists.
pub(super) fn many_touch(offsets: &Ints, lengths: &Ints, step: i64) -> bool {
    fn count<O: Copy + Into<i64>, L: Copy + Into<i64>>(offsets: &[O], lengths: &[L], step: i64) -> usize {
        let touches = move |((&next, &start), &length): ((&O, &O), &L)| {
            usize::from(next.into() - start.into() == length.into().wrapping_mul(step))
        };
        vectorised(
            #[inline(always)]
            move || offsets[1..].iter().zip(offsets).zip(lengths).map(touches).sum(),
        )
    }
    with_slice!(offsets, offsets => with_slice!(lengths, lengths => count(offsets, lengths, step))) * 4
        >= offsets.len()
}

/// The first entry that is not like the one at its place in the first group.
fn first_difference<T: Copy + Into<i64>>(list: &[T], period: usize, shifted: bool) -> Option<usize> {
    list.chunks_exact(period).enumerate().skip(1).find_map(|(number, group)| {
        let shift = if shifted { group[0].into() } else { 0 };
        let within =
            group.iter().zip(list).position(|(&entry, &model)| entry.into() - shift != model.into())?;
        Some(number * period + within)
    })
}

/// The divisors of `number` but one and itself, in rising order.
fn divisors(number: usize) -> impl Iterator<Item = usize> {
    let small = (2..=number.isqrt()).filter(move |&divisor| number.is_multiple_of(divisor));
    small.clone().chain(small.rev().map(move |divisor| number / divisor))
}
