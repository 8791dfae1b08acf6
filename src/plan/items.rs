//! Kernels for a loop over small items: several items to a vector, or one field of a few items at a time.

use std::borrow::Borrow;
use std::ops::Range;

use smallvec::SmallVec;

use super::form::Form;
use crate::kernel::{Action, Axis, Cover, Direction, Field, Kernel, Readable, Run, Target, Unit};

/// An item with more runs than this is not small.
pub(super) const MOST_RUNS: usize = 64;

/// Estimated costs, in tenths of a cycle.
mod cost {
    pub const MOVE: usize = 7;
    /// For each item of a plain nest, which has too few registers on 32 bits.
    pub const ROW: usize = if usize::BITS < 64 { 60 } else { 15 };
    /// For each item that takes a call, and for each of its runs that takes a branch.
    pub const CALL: usize = 120;
    pub const BRANCH: usize = 30;
    /// Starting one field for a block of items.
    pub const FIELD: usize = 70;
    pub const GROUP: usize = 4;
    pub const WINDOW: usize = 5;
    pub const MASKED_LOAD: usize = 10;
    pub const MASKED_STORE: usize = 13;
}

pub(super) struct ItemLoop<'a> {
    target: Target,
    outer: &'a Axis,
    runs: SmallVec<[Run; 8]>,
}

/// A way to move so many items as one vector.
struct Grouping {
    unit: &'static Unit,
    cover: Cover,
    items: usize,
    cost: usize,
}

/// An item cut into fields.
#[derive(Default)]
struct Fields {
    list: Vec<Field>,
    cost: usize,
}

impl<'a> ItemLoop<'a> {
    pub fn new(target: Target, outer: &'a Axis, item: &Form) -> Option<Self> {
        let mut runs = SmallVec::<[Run; 8]>::new();
        (item.runs <= MOST_RUNS).then_some(())?;
        item.for_each_run(0, item.size, &mut |run| match runs.last_mut() {
            Some(last) if last.end() == run.offset => last.length += run.length,
            _ => runs.push(run),
        });
        Some(Self { target, outer, runs })
    }

    /// A loop over an item that is `runs`.
    pub fn of_runs(target: Target, outer: &'a Axis, runs: impl Iterator<Item = Run>) -> Self {
        Self { target, outer, runs: runs.collect() }
    }

    /// A faster kernel than `plain` for this loop, or `plain` itself.
    pub fn improve(&self, plain: Kernel, has_call_per_item: bool, may_sort: bool) -> Kernel {
        let units = [self.target.masked_unit(), self.target.unmasked_unit().filter(|_| self.may_shuffle())];
        let groupings = units.into_iter().flatten().filter_map(|unit| self.grouping(unit));
        match groupings.min_by(|a, b| (a.cost * b.items).cmp(&(b.cost * a.items))) {
            Some(Grouping { unit, cover, items, .. }) if unit.is_masked() => {
                Kernel::permute(self.target, self.outer.clone(), cover.pattern(items))
            }
            Some(Grouping { cover, items, .. }) => plain.shuffle(self.target, cover.pattern(items)),
            None => self.by_fields(plain, has_call_per_item, may_sort),
        }
    }

    fn size(&self) -> usize {
        self.outer.packed_step
    }

    fn packs(&self) -> bool {
        self.target.direction == Direction::Pack
    }

    /// Whether the side that is written has no holes.
    fn may_shuffle(&self) -> bool {
        let fills_its_stride =
            || self.outer.stride.unsigned_abs() == self.size() && self.span() == self.size() as u64;
        self.outer.offsets.is_none() && (self.packs() || fills_its_stride())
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

    fn cost_of(&self, unit: &Unit, cover: &Cover) -> usize {
        let window = match unit.is_masked() {
            false => cost::WINDOW,
            true if self.packs() => cost::MASKED_LOAD,
            true => cost::MASKED_STORE,
        };
        cost::GROUP + cover.windows() * window
    }

    /// The cheapest grouping on `unit`, if it beats plain moves.
    fn grouping(&self, unit: &'static Unit) -> Option<Grouping> {
        let available = if self.outer.offsets.is_some() { 1 } else { self.outer.count };
        let mut most_items = Some(available.min(unit.bytes / self.size())).filter(|&items| items > 0)?;
        let readable = match unit.bytes.div_ceil(self.size()) {
            _ if unit.is_masked() => Readable::default(),
            in_a_vector if in_a_vector <= available => Readable::around(self.runs_of(in_a_vector)),
            _ => return None,
        };
        let (mut best, mut most_windows) = (None::<Grouping>, Cover::MOST_WINDOWS);
        let plain = (plain_cost(&self.runs), 1);
        // For each number of windows, the largest group that they cover.
        while let Some((items, cover)) = largest(most_items, |items| {
            Cover::new(unit, self.runs_of(items), &readable).filter(|cover| cover.windows() <= most_windows)
        }) {
            (most_items, most_windows) = (items - 1, cover.windows() - 1);
            let cost = self.cost_of(unit, &cover);
            let (least, for_items) = best.as_ref().map_or(plain, |best| (best.cost, best.items));
            if cost * for_items < least * items {
                best = Some(Grouping { unit, cover, items, cost });
            }
            if most_windows == 0 {
                break;
            }
        }
        best
    }

    fn by_fields(&self, plain: Kernel, has_call_per_item: bool, may_sort: bool) -> Kernel {
        if self.runs.len() == 1 || self.outer.count < Kernel::FEWEST_FIELD_ITEMS {
            return plain;
        }
        let block = Kernel::field_block(self.outer, self.runs.len());
        let items = block.min(self.outer.count);
        let total = |fields: &Fields| items * fields.cost + (1 + fields.list.len()) * cost::FIELD;
        let masked = self.target.masked_unit().map(|unit| self.masked_fields(unit));
        let unmasked = self.target.unmasked_unit().filter(|unit| self.packs() && self.size() >= unit.bytes);
        let ways = masked.into_iter().chain(unmasked.map(|unit| self.shuffled_fields(unit)));
        let best = ways.min_by_key(total).unwrap_or_else(|| self.moved_fields());
        let per_item = match self.runs.len() {
            _ if has_call_per_item => self.call_cost(),
            // So short a row never gets the unrolled loop going.
            ..=4 => 2 * cost::ROW,
            _ => cost::ROW / 2,
        };
        let plain_item = plain_cost(&self.runs) + per_item;
        match total(&best) < items * plain_item && (self.packs() || self.items_are_disjoint(block, may_sort))
        {
            true => plain.fields(self.target, best.list, block),
            false => plain,
        }
    }

    /// Runs of unequal length also take a branch each.
    fn call_cost(&self) -> usize {
        let is_even = self.runs.iter().all(|run| run.length == self.runs[0].length);
        cost::CALL + if is_even { 0 } else { self.runs.len() * cost::BRANCH }
    }

    fn moved_fields(&self) -> Fields {
        let mut fields = Fields::default();
        self.runs.iter().fold(0, |position, &run| fields.push_moves(run, position, 0));
        fields
    }

    /// As many whole runs as one permute takes, or else one run.
    fn masked_fields(&self, unit: &'static Unit) -> Fields {
        let (mut fields, mut rest, mut position) = (Fields::default(), &self.runs[..], 0);
        while let Some(&first) = rest.first() {
            let cover = |taken: usize| Cover::new(unit, rest[..taken].iter().copied(), &Readable::default());
            match largest(rest.len(), cover) {
                Some((taken, cover)) if self.cost_of(unit, &cover) < plain_cost(&rest[..taken]) => {
                    fields.push_permute(&cover, position, self.cost_of(unit, &cover));
                    position += rest[..taken].iter().map(|run| run.length).sum::<usize>();
                    rest = &rest[taken..];
                }
                _ => (position, rest) = (fields.push_moves(first, position, 0), &rest[1..]),
            }
        }
        fields
    }

    /// Whole vectors of the stream wherever its runs are short. The last may overlap the one before.
    fn shuffled_fields(&self, unit: &'static Unit) -> Fields {
        let (mut fields, readable) = (Fields::default(), Readable::around(self.runs_of(1)));
        let (mut done, mut position) = (0, 0);
        for (index, &run) in self.runs.iter().enumerate() {
            let end = position + run.length;
            if done + unit.bytes <= end {
                let length = (end - done) / unit.bytes * unit.bytes;
                let length = if length > 4 * unit.bytes { end - done } else { length };
                done =
                    fields.push_moves(Run { offset: run.offset + (done - position) as i64, length }, done, 0);
            }
            if done < end {
                let start = done.min(self.size() - unit.bytes);
                let saved = plain_cost(slice(&self.runs[index..], position, done..start + unit.bytes));
                let (runs, first) =
                    if start == done { (&self.runs[index..], position) } else { (&self.runs[..], 0) };
                let cover = Cover::new(unit, slice(runs, first, start..start + unit.bytes), &readable);
                done = match cover.filter(|cover| self.cost_of(unit, cover) < saved) {
                    Some(cover) => {
                        fields.push_permute(&cover, start, self.cost_of(unit, &cover));
                        start + unit.bytes
                    }
                    None => fields.push_moves(run, position, done - position),
                };
            }
            position = end;
        }
        fields
    }

    /// Whether no run of an item overlaps another run of an item fewer than `block` places away.
    pub fn items_are_disjoint(&self, block: usize, may_sort: bool) -> bool {
        let span = self.span();
        let Some(offsets) = &self.outer.offsets else {
            let stride = self.outer.stride.unsigned_abs() as u64;
            let mut runs = self.runs.clone();
            runs.sort_unstable_by_key(|run| run.offset);
            // Separate arrays, one for each field.
            let reach = stride.saturating_mul(block as u64 - 1);
            let far_apart =
                |a: &Run, b: &Run| u64::try_from(b.offset - a.end()).is_ok_and(|gap| gap >= reach);
            let keeps_clear = self.runs.iter().all(|run| run.length as u64 <= stride);
            return stride >= span || (keeps_clear && runs.is_sorted_by(far_apart));
        };
        let is_clear = |index: usize| {
            let earlier = index.saturating_sub(block - 1)..index;
            earlier.map(|other| offsets.get(other)).all(|other| other.abs_diff(offsets.get(index)) >= span)
        };
        let ascends = || offsets.iter().is_sorted_by(|a, b| a < b && b.abs_diff(*a) >= span);
        ascends() || (may_sort && (1..offsets.len()).all(is_clear))
    }
}

impl Fields {
    /// Moves `run`, which is at `position` in the stream, but for its first `done` bytes. Returns its end there.
    fn push_moves(&mut self, run: Run, position: usize, done: usize) -> usize {
        // One move that reaches back over bytes that are done is better than two.
        let whole = (run.length - done).next_power_of_two();
        let width = if whole <= run.length.min(16) { whole } else { run.length - done };
        let offset = (run.end() - width as i64) as isize;
        self.list.push(Field {
            offset,
            position: position + run.length - width,
            action: Action::moving(width),
        });
        self.cost += move_cost(width);
        position + run.length
    }

    fn push_permute(&mut self, cover: &Cover, position: usize, cost: usize) {
        self.list.push(Field { offset: 0, position, action: Action::Permute(Box::new(cover.pattern(1))) });
        self.cost += cost;
    }
}

/// The parts of `runs`, whose stream starts at `position`, that lie in `bytes` of it.
fn slice(runs: &[Run], position: usize, bytes: Range<usize>) -> impl Iterator<Item = Run> {
    let clip = move |position: &mut usize, run: &Run| {
        let (first, last) = (bytes.start.max(*position), bytes.end.min(*position + run.length));
        let offset = run.offset + (first - *position).min(run.length) as i64;
        *position += run.length;
        (first < bytes.end).then(|| Run { offset, length: last.saturating_sub(first) })
    };
    runs.iter().scan(position, clip).filter(|run| run.length > 0)
}

fn move_cost(length: usize) -> usize {
    cost::MOVE * if length.is_power_of_two() && length <= 16 { 1 } else { length.div_ceil(32).max(2) }
}

fn plain_cost(runs: impl IntoIterator<Item = impl Borrow<Run>>) -> usize {
    runs.into_iter().map(|run| move_cost(run.borrow().length)).sum()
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
