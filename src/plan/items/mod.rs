//! Kernels for a loop over small items: several items to a vector, or a few fields of each item in a pass.

mod cost;
mod fields;
mod groups;

use std::ops::Range;

use smallvec::SmallVec;

use super::form::Form;
use crate::kernel::{Axis, Direction, Kernel, Run, Target};

/// Up to this many runs in an item, a few passes over several items beat the kernels for one.
const MOST_FIELDS: usize = 256;

pub(super) struct ItemLoop<'a> {
    target: Target,
    outer: &'a Axis,
    runs: SmallVec<Run, 8>,
}

impl<'a> ItemLoop<'a> {
    pub fn new(target: Target, outer: &'a Axis, item: &Form) -> Option<Self> {
        let mut items = Self::of_runs(target, outer, std::iter::empty());
        (item.runs <= MOST_FIELDS).then(|| item.for_each_run(0, item.size, &mut |run| items.join(run)))?;
        Some(items)
    }

    pub fn of_joined_runs(target: Target, outer: &'a Axis, runs: impl Iterator<Item = Run>) -> Self {
        let mut items = Self::of_runs(target, outer, std::iter::empty());
        runs.for_each(|run| items.join(run));
        items
    }

    fn join(&mut self, run: Run) {
        match self.runs.last_mut() {
            Some(last) if last.end() == run.offset => last.length += run.length,
            _ => self.runs.push(run),
        }
    }

    /// A loop over an item that is `runs`.
    pub fn of_runs(target: Target, outer: &'a Axis, runs: impl Iterator<Item = Run>) -> Self {
        Self { target, outer, runs: runs.collect() }
    }

    /// A faster kernel than `plain` for this loop, or `plain` itself. A plan that `lasts` repays a wider search.
    pub fn improve(&self, plain: Kernel, has_call_per_item: bool, lasts: bool) -> Kernel {
        match self.best_grouping(lasts) {
            Some(grouping) => self.in_groups(grouping, || self.bundled().unwrap_or(plain)),
            None => self.by_fields(plain, has_call_per_item, lasts),
        }
    }

    fn size(&self) -> usize {
        self.outer.packed_step
    }

    fn packs(&self) -> bool {
        self.target.direction == Direction::Pack
    }

    fn span(&self) -> u64 {
        let (low, high) = self
            .runs
            .iter()
            .fold((i64::MAX, i64::MIN), |(low, high), run| (low.min(run.offset), high.max(run.end())));
        high.abs_diff(low)
    }

    /// The runs of the first `items`.
    fn runs_of(&self, items: usize) -> impl Iterator<Item = Run> {
        let shifts = (0..items as i64).map(|index| index * self.outer.stride as i64);
        shifts.flat_map(|shift| self.runs.iter().map(move |run| Run { offset: run.offset + shift, ..*run }))
    }

    /// Whether any two runs of an item have at least so many bytes between them.
    fn runs_are_apart(&self, bytes: u64) -> bool {
        let mut runs = self.runs.clone();
        runs.sort_unstable_by_key(|run| run.offset);
        runs.is_sorted_by(|a, b| u64::try_from(b.offset - a.end()).is_ok_and(|gap| gap >= bytes))
    }

    /// Whether no run of an item overlaps another run of an item fewer than `block` places away. Only a plan that
    /// `lasts` repays the proof for a shuffled list.
    pub fn items_are_disjoint(&self, block: usize, lasts: bool) -> bool {
        let span = self.span();
        let Some(offsets) = &self.outer.offsets else {
            let stride = self.outer.stride.unsigned_abs() as u64;
            // Separate arrays, one for each field.
            let reach = stride.saturating_mul(block as u64 - 1);
            let keeps_clear = self.runs.iter().all(|run| run.length as u64 <= stride);
            return stride >= span || (keeps_clear && self.runs_are_apart(reach));
        };
        let is_clear = |index: usize| {
            let earlier = index.saturating_sub(block - 1)..index;
            earlier.map(|other| offsets.get(other)).all(|other| other.abs_diff(offsets.get(index)) >= span)
        };
        let ascends = || offsets.iter().is_sorted_by(|a, b| a < b && b.abs_diff(*a) >= span);
        ascends() || (lasts && (1..offsets.len()).all(is_clear))
    }
}

/// The parts of `runs`, whose stream starts at `position`, that lie in `bytes` of it.
fn slice(runs: impl Iterator<Item = Run>, position: usize, bytes: Range<usize>) -> impl Iterator<Item = Run> {
    let clip = move |position: &mut usize, run: Run| {
        let (first, last) = (bytes.start.max(*position), bytes.end.min(*position + run.length));
        let offset = run.offset + (first - *position).min(run.length) as i64;
        *position += run.length;
        (first < bytes.end).then(|| Run { offset, length: last.saturating_sub(first) })
    };
    runs.scan(position, clip).filter(|run| run.length > 0)
}

/// The greatest `n` up to `most` for which `test` gives a value, if it gives one for all smaller `n` too.
fn largest<T>(most: usize, test: impl Fn(usize) -> Option<T>) -> Option<(usize, T)> {
    let (mut best, mut untried, mut next) = (None, 1..most + 1, most);
    while !untried.is_empty() {
        match test(next) {
            Some(value) => (best, untried.start) = (Some((next, value)), next + 1),
            None => untried.end = next,
        }
        next = untried.start.midpoint(untried.end);
    }
    best
}
