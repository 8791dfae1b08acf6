//! Kernels for a loop over small items: several items to a vector, or one field of many items at a time.

use smallvec::SmallVec;

use super::form::Form;
use crate::kernel::{Axis, Column, Direction, Kernel, Pattern, Run, Target, Unit};

/// An item with more runs than this is not small.
const MOST_RUNS: usize = 64;

/// Estimated costs, in tenths of a cycle.
mod cost {
    pub const MOVE: usize = 7;
    pub const GROUP: usize = 4;
    pub const WINDOW_LOAD: usize = 10;
    pub const WINDOW_STORE: usize = 13;
}

pub(super) struct ItemLoop<'a> {
    target: Target,
    outer: &'a Axis,
    runs: SmallVec<[Run; 8]>,
}

/// A way to move some runs of `items` items as one group.
#[derive(Clone, Copy)]
struct Grouping {
    unit: &'static Unit,
    items: usize,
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
        let most_items = if self.outer.offsets.is_some() { 1 } else { self.outer.count };
        let has_short_inner_loop = self.runs.len() > 1 && (has_call_per_item || self.runs.len() <= 4);
        let usable = |unit: &&Unit| match unit.is_masked() {
            true => self.target.masked_unit().is_some_and(|best| std::ptr::eq(best, *unit)),
            false => self.target.direction == Direction::Pack && self.outer.offsets.is_none(),
        };
        let groupings =
            self.target.units().filter(usable).filter_map(|unit| self.grouping(unit, &self.runs, most_items));
        if let Some(best) = groupings.min_by(|a, b| (a.cost * b.items).cmp(&(b.cost * a.items))) {
            let pattern = self.pattern(best, &self.runs);
            return match best.unit.is_masked() {
                true => Kernel::permute(self.target, self.outer.clone(), pattern),
                false => self.plain_or_columns(plain, has_short_inner_loop, may_sort).shuffle(pattern),
            };
        }
        self.plain_or_columns(plain, has_short_inner_loop, may_sort)
    }

    fn plain_or_columns(&self, plain: Kernel, wants_columns: bool, may_sort: bool) -> Kernel {
        let may_reorder = || self.target.direction == Direction::Pack || self.items_are_disjoint(may_sort);
        if wants_columns && self.outer.count >= Kernel::FEWEST_COLUMN_ITEMS && may_reorder() {
            return plain.columns(self.columns());
        }
        plain
    }

    /// The cheapest grouping of `runs` on `unit`, if it beats plain moves.
    fn grouping(&self, unit: &'static Unit, runs: &[Run], most_items: usize) -> Option<Grouping> {
        let windows = |items| Pattern::count_windows(unit, runs, self.outer.stride as i64, items);
        let window_cost = match self.target.direction {
            Direction::Pack if !unit.is_masked() => cost::MOVE,
            Direction::Pack => cost::WINDOW_LOAD,
            Direction::Unpack => cost::WINDOW_STORE,
        };
        let plain_cost: usize = runs.iter().map(|run| cost::MOVE * moves(run.length)).sum();
        let mut best = Grouping { unit, items: 1, cost: plain_cost };
        let mut most_items = most_items.min(unit.bytes / runs.iter().map(|run| run.length).sum::<usize>());
        let mut most_windows = Pattern::MOST_WINDOWS;
        // For each number of windows, the largest group that they cover.
        while let Some((items, needed)) =
            largest(most_items, |items| windows(items).filter(|&n| n <= most_windows))
        {
            let cost = cost::GROUP + needed * window_cost;
            if cost * best.items < best.cost * items {
                best = Grouping { unit, items, cost };
            }
            (most_items, most_windows) = (items - 1, needed - 1);
            if most_windows == 0 {
                break;
            }
        }
        (best.cost < plain_cost * best.items).then_some(best)
    }

    fn pattern(&self, grouping: Grouping, runs: &[Run]) -> Pattern {
        Pattern::new(grouping.unit, runs, self.outer.stride as i64, grouping.items)
    }

    /// Cuts an item into columns: as many runs as one permute takes, or else one run.
    fn columns(&self) -> Vec<Column> {
        let (mut columns, mut rest, mut packed_offset) = (Vec::new(), &self.runs[..], 0);
        while let Some(first) = rest.first() {
            let permuted = self.target.masked_unit().and_then(|unit| {
                let (taken, _) =
                    largest(rest.len(), |taken| Pattern::count_windows(unit, &rest[..taken], 0, 1))?;
                Some((taken, self.pattern(self.grouping(unit, &rest[..taken], 1)?, &rest[..taken])))
            });
            let (taken, offset, kernel) = match permuted {
                Some((taken, pattern)) => {
                    (taken, 0, Kernel::permute(self.target, self.outer.clone(), pattern))
                }
                None => {
                    (1, first.offset as isize, Kernel::single(self.target, self.outer.clone(), first.length))
                }
            };
            columns.push(Column { offset, packed_offset, kernel });
            packed_offset += rest[..taken].iter().map(|run| run.length).sum::<usize>();
            rest = &rest[taken..];
        }
        columns
    }

    /// Whether no column of one item overlaps another column of a nearby item.
    pub fn items_are_disjoint(&self, may_sort: bool) -> bool {
        let mut runs = self.runs.clone();
        runs.sort_unstable_by_key(|run| run.offset);
        let span = runs.iter().map(|run| run.end()).max().unwrap_or(0).abs_diff(runs[0].offset);
        let Some(offsets) = &self.outer.offsets else {
            let stride = self.outer.stride.unsigned_abs() as u64;
            // Separate arrays, one for each field.
            let reach = stride.saturating_mul(Kernel::COLUMN_BLOCK as u64 - 1);
            let far_apart =
                |pair: &[Run]| u64::try_from(pair[1].offset - pair[0].end()).is_ok_and(|gap| gap >= reach);
            return stride >= span || runs.windows(2).all(far_apart);
        };
        // Only items that can share a block are reordered.
        let mut nearby = Vec::new();
        may_sort
            && (0..offsets.len()).step_by(Kernel::COLUMN_BLOCK).all(|start| {
                nearby.clear();
                nearby.extend(
                    (start..offsets.len().min(start + 2 * Kernel::COLUMN_BLOCK)).map(|i| offsets.get(i)),
                );
                nearby.sort_unstable();
                nearby.windows(2).all(|pair| pair[1].abs_diff(pair[0]) >= span)
            })
    }
}

/// The plain moves that a run of `length` takes.
fn moves(length: usize) -> usize {
    if length.is_power_of_two() && length <= 16 { 1 } else { length.div_ceil(32).max(2) }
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
