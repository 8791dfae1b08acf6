//! Offers for a loop over small items: several items to a vector, or a few fields of each item in a pass.

mod columns;
mod fields;
mod groups;

use std::ops::Range;

use smallvec::SmallVec;

use super::Task;
use super::choose::{Choice, Chooser};
use super::direct::axis_of;
use crate::form::walk::{Layout, Places, Repeat, Shape, each_run};
use crate::form::{Leaf, Subform};
use crate::kernel::{Axis, Direction, Run};

/// Up to this many runs in an item, a few passes over several items beat the kernels for one.
const MOST_FIELDS: usize = 256;

/// The same for an item that is itself a strided loop over runs, and so needs no call.
const MOST_LOOPED_FIELDS: usize = 16;

/// A loop with fewer runs in all does not repay loading a table, nor keeping one.
const FEWEST_RUNS: usize = 17;

pub(super) struct ItemLoop<'a> {
    chooser: &'a Chooser,
    outer: Axis,
    /// The loop itself, if it is known.
    whole: Option<Subform<'a>>,
    /// One item's runs in the stream's order. Their lengths count the bytes of typed memory.
    runs: SmallVec<(Run, Leaf), 8>,
}

impl<'a> ItemLoop<'a> {
    pub fn new(chooser: &'a Chooser, outer: Axis, item: Subform) -> Option<Self> {
        (item.term.runs <= MOST_FIELDS && !outer.is_ragged()).then_some(())?;
        let mut runs = SmallVec::<(Run, Leaf), 8>::try_with_capacity(item.term.runs).ok()?;
        each_run(&item, 0..item.size(), &mut |leaf, offset, bytes| {
            // A copy does not tell leaves apart.
            let (length, leaf) =
                (leaf.span_of(bytes) as usize, if chooser.task == Task::Copy { Leaf::BYTE } else { leaf });
            match runs.last_mut() {
                Some((last, alike)) if last.end() == offset && *alike == leaf => last.length += length,
                _ => runs.push((Run { offset, length }, leaf)),
            }
            Some(())
        });
        Some(Self { chooser, outer, whole: None, runs })
    }

    /// `whole` is the loop `repeat`, and `outer` is its axis.
    pub fn of_loop(
        chooser: &'a Chooser,
        whole: Subform<'a>,
        repeat: &Repeat<Subform>,
        outer: Axis,
    ) -> Option<Self> {
        let is_long_row = repeat.body.term.runs > MOST_LOOPED_FIELDS.min(2 * outer.count)
            && matches!(repeat.body.shape(), Shape::Loop(row) if row.body.is_run() && matches!(row.places, Places::Stride(_)));
        let is_plain_and_short = repeat.body.is_run() && whole.term.runs < FEWEST_RUNS;
        (!is_long_row && !is_plain_and_short).then_some(())?;
        Some(Self { whole: Some(whole), ..Self::new(chooser, outer, repeat.body)? })
    }

    /// For a strided loop inside another loop.
    pub fn of_row(chooser: &'a Chooser, row: &Repeat<Subform>) -> Option<Self> {
        let axis = axis_of(row).filter(|axis| !axis.is_listed())?;
        (row.unit <= chooser.target.masked_unit()?.bytes).then(|| Self::new(chooser, axis, row.body))?
    }

    /// The cheapest way to do the loop, if that costs less than `bound`.
    pub fn offer(&self, bound: f32) -> Option<Choice> {
        match self.chooser.task {
            Task::Copy => self
                .in_groups(bound, || {
                    self.bundled().and_then(|bundle| bundle.kernel).or_else(|| self.by_columns())
                })
                .or_else(|| self.by_fields(bound)),
            _ => self.of_numbers(bound),
        }
    }

    fn size(&self) -> usize {
        self.outer.packed_step
    }

    fn packs(&self) -> bool {
        self.chooser.target.direction == Direction::Pack
    }

    /// The runs of the first `items`.
    fn runs_of(&self, items: usize) -> impl Iterator<Item = Run> + Clone {
        let (runs, stride, mut next, mut shift) = (&self.runs[..], self.outer.stride as i64, 0, 0i64);
        (0..items * runs.len()).map(move |_| {
            let run = Run { offset: runs[next].0.offset + shift, ..runs[next].0 };
            (next, shift) =
                if next + 1 < runs.len() { (next + 1, shift) } else { (0, shift.wrapping_add(stride)) };
            run
        })
    }

    fn span(&self) -> u64 {
        let widen = |(low, high): (i64, i64), run: Run| (low.min(run.offset), high.max(run.end()));
        let (low, high) = self.runs_of(1).fold((i64::MAX, i64::MIN), widen);
        high.abs_diff(low)
    }

    /// Whether any two runs of an item have at least so many bytes between them.
    fn runs_are_apart(&self, bytes: u64) -> bool {
        let mut runs =
            SmallVec::<_, MOST_FIELDS>::from_iter(self.runs_of(1).map(|run| (run.offset, run.end())));
        runs.sort_unstable();
        runs.is_sorted_by(|a, b| u64::try_from(b.0 - a.1).is_ok_and(|gap| gap >= bytes))
    }

    /// Whether no run of an item overlaps another run of an item fewer than `block` places away.
    fn items_are_disjoint(&self, block: usize) -> bool {
        let stride = self.outer.stride.unsigned_abs() as u64;
        if self.outer.is_listed() {
            return self.whole.and_then(|whole| whole.reach()).is_some_and(|reach| reach.is_disjoint);
        }
        // Or separate arrays, one for each field.
        stride >= self.span()
            || (self.runs_of(1).all(|run| run.length as u64 <= stride)
                && self.runs_are_apart(stride.saturating_mul(block as u64 - 1)))
    }
}

/// The parts of `runs`, whose stream starts at `position`, that lie in `bytes` of it.
fn slice(
    runs: impl Iterator<Item = Run> + Clone,
    position: usize,
    bytes: Range<usize>,
) -> impl Iterator<Item = Run> + Clone {
    let clip = move |position: &mut usize, run: Run| {
        let (first, last) = (bytes.start.max(*position), bytes.end.min(*position + run.length));
        let offset = run.offset + (first - *position).min(run.length) as i64;
        *position += run.length;
        (first < bytes.end).then(|| Run { offset, length: last.saturating_sub(first) })
    };
    runs.scan(position, clip).filter(|run| run.length > 0)
}
