//! Finds the regularity hidden in a list whose first offset is zero.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ints::{Ints, with_slice};

/// A strided loop repays its call, and its memory, with so many iterations.
const SHORTEST_MEAN_RANGE: usize = 64;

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

/// The list as a few ranges, in each of which the blocks are equal and evenly spaced, if those are long.
pub(super) fn regular_ranges(offsets: &Ints, lengths: Option<&Ints>) -> Option<Vec<Range<usize>>> {
    let (count, mut ranges, mut start) = (offsets.len(), Vec::new(), 0);
    let gap = |index: usize| offsets.get(index) - offsets.get(index - 1);
    while start < count {
        (ranges.len() < count / SHORTEST_MEAN_RANGE).then_some(())?;
        let continues = |&index: &usize| {
            gap(index) == gap(start + 1)
                && lengths.is_none_or(|lengths| lengths.get(index) == lengths.get(start))
        };
        let end = (start + 1..count).find(|index| !continues(index)).unwrap_or(count);
        ranges.push(start..end);
        start = end;
    }
    Some(ranges)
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
    let small: SmallVec<usize, 16> = (2..=number.isqrt()).filter(|&d| number.is_multiple_of(d)).collect();
    small.clone().into_iter().chain(small.into_iter().rev().map(move |divisor| number / divisor))
}
