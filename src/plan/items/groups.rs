//! Whole items, one or several, as a few vectors of the stream.

use smallvec::SmallVec;

use super::{ItemLoop, slice};
use crate::kernel::vector::pattern::{Cover, Readable};
use crate::kernel::vector::permute;
use crate::kernel::vector::shuffle::{self, GroupSize};
use crate::kernel::{Axis, Kernel, VectorUnit};
use crate::plan::choose::Choice;
use crate::plan::cost;

/// A way to move so many items at once.
struct Grouping {
    size: GroupSize,
    /// Each with its position in the group's stream.
    vectors: SmallVec<(usize, Cover), 3>,
    per_item: f32,
}

impl ItemLoop<'_> {
    /// `rest` gives a kernel for the last items, whose unmasked vectors would pass the end of the stream.
    pub(super) fn in_groups(&self, bound: f32, rest: impl FnOnce() -> Option<Kernel>) -> Option<Choice> {
        let (target, count) = (self.chooser.target, self.outer.count as f32);
        let mut per_item = (bound / count)
            .min(cost::of_moves(self.runs_of(1)) + cost::REVISIT * (self.runs.len() - 1) as f32);
        if let Some((cover, items, cost)) =
            target.masked_unit().and_then(|unit| self.in_one_vector(unit, per_item, &Readable::default()))
        {
            return Choice::of(permute::kernel(target, None, self.outer, &cover, items), cost * count);
        }
        // Without masks, the side that is written must have no holes.
        let is_solid = !self.outer.is_listed()
            && self.outer.stride.unsigned_abs() == self.size()
            && self.span() == self.size() as u64;
        let mut best = None;
        for unit in target.unmasked_units().filter(|_| !target.may_mask && (self.packs() || is_solid)) {
            for vectors in 1..=if self.packs() { unit.most_vectors(&self.outer) } else { 1 } {
                if let Some(grouping) = self.unmasked(unit, vectors, per_item) {
                    (per_item, best) = (grouping.per_item, Some(grouping));
                }
            }
        }
        let Grouping { size, vectors, .. } = best?;
        Choice::of(shuffle::kernel(target, self.outer, size, &vectors, Some(rest()?)), per_item * count)
    }

    /// This loop as the row of another, `rows`, which has `size` bytes in all.
    pub fn in_rows(&self, rows: Axis, size: usize, bound: f32) -> Option<Choice> {
        let (target, items) = (self.chooser.target, (size / self.size()) as f32);
        let (cover, in_group, per_item) =
            self.in_one_vector(target.masked_unit()?, bound / items, &Readable::default())?;
        let groups = match rows.is_ragged() {
            // On average, the last group of a block is half empty.
            true => items / in_group as f32 + rows.count as f32 / 2.0,
            false => rows.count as f32 * self.outer.count.div_ceil(in_group) as f32,
        };
        let cost = Some(groups * in_group as f32 * per_item).filter(|&cost| cost < bound)?;
        Choice::of(permute::kernel(target, Some(rows), self.outer, &cover, in_group), cost)
    }

    pub(super) fn vector_cost(&self, unit: &VectorUnit, windows: usize, step: usize) -> f32 {
        let cost = cost::of_vector(unit, windows, step);
        if unit.is_masked() { self.chooser.hoped(cost) } else { cost }
    }

    /// What may be loaded from the first so many `items`. If no long hole lies among the first two, none lies anywhere.
    fn readable(&self, items: usize) -> Option<Readable> {
        let first_two = Readable::around(self.runs_of(items.min(2)))?;
        first_two
            .repeated(self.outer.stride as i64 * items.saturating_sub(2) as i64)
            .or_else(|| Readable::around(self.runs_of(items)))
    }

    fn most_in_group(&self) -> usize {
        if self.outer.is_listed() { 1 } else { self.outer.count }
    }

    /// The cheapest group that fills one vector: its cover, its items, and the cost of each if that is below `bound`.
    fn in_one_vector(
        &self,
        unit: &'static VectorUnit,
        bound: f32,
        readable: &Readable,
    ) -> Option<(Cover, usize, f32)> {
        let most = Some(self.most_in_group().min(unit.bytes / self.size())).filter(|&items| items > 0)?;
        let (span, stride) = (self.span(), self.outer.stride.unsigned_abs().max(1) as u64);
        let within =
            |bytes: usize| (bytes as u64).checked_sub(span).map_or(0, |room| (room / stride) as usize + 1);
        let per_item =
            |windows, items: usize| self.vector_cost(unit, windows, items * self.size()) / items as f32;
        let covered = |items| {
            let cover = Cover::new(unit, self.runs_of(items), readable)?;
            Some((cover, items, per_item(cover.windows, items)))
        };
        // So many windows hold the items that lie within them side by side, or a few whole items each.
        let fitting =
            |windows: usize| within(windows * unit.bytes).max(windows * within(unit.bytes)).min(most);
        let guesses =
            (1..=unit.most_windows()).map(|windows| (windows, fitting(windows))).filter(|guess| guess.1 > 0);
        let found = match guesses
            .map(|(windows, items)| (per_item(windows, items), items))
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((cost, _)) if cost >= bound && self.runs.len() == 1 => None,
            Some((_, items)) => covered(items).or_else(|| covered(1)),
            // The fields lie far apart, as separate arrays do.
            None => covered(most).or_else(|| covered(1)),
        };
        found.filter(|&(_, _, cost)| cost < bound)
    }

    /// The cheapest group that fills so many unmasked `vectors`, if an item then costs less than `bound`.
    fn unmasked(&self, unit: &'static VectorUnit, vectors: usize, bound: f32) -> Option<Grouping> {
        let most = self.most_in_group().min(vectors * unit.bytes / self.size());
        // Covers are slow to find, so several vectors are tried only if an estimate of their windows promises a clear gain.
        let apart = (self.outer.stride.unsigned_abs() as f32 / unit.bytes as f32).min(self.runs.len() as f32);
        let windows =
            if self.outer.is_listed() { 1 } else { (apart * most as f32 / vectors as f32).ceil() as usize }
                .max(1);
        let bound = if vectors > 1 { 0.9 * bound } else { bound };
        (vectors == 1 || vectors as f32 * self.vector_cost(unit, windows, 0) < bound * most as f32)
            .then_some(())?;
        (most > 0 && self.vector_cost(unit, 1, 0) < bound * most as f32).then_some(())?;
        // The items that the vectors reach. With one more, a last window need not be pulled back out of line.
        let fewest =
            Some((vectors * unit.bytes).div_ceil(self.size())).filter(|&items| items <= self.outer.count)?;
        let reach = fewest + usize::from(self.packs() && self.most_in_group() >= 8 * fewest);
        let readable = self.readable(reach.min(self.most_in_group()))?;
        if vectors == 1 {
            let (cover, items, per_item) = self.in_one_vector(unit, bound, &readable)?;
            return Some(Grouping {
                size: GroupSize { items, reach },
                vectors: SmallVec::from([(0, cover)]),
                per_item,
            });
        }
        let aligned = (1..most).rfind(|items| (items * self.size()).is_multiple_of(4));
        let sizes = [most]
            .into_iter()
            .chain(aligned)
            .filter(|items| items * self.size() > (vectors - 1) * unit.bytes);
        let grouping = |items: usize| {
            let mut grouping =
                Grouping { size: GroupSize { items, reach }, vectors: SmallVec::new(), per_item: 0.0 };
            for start in (0..vectors).map(|vector| vector * unit.bytes) {
                let cover =
                    Cover::new(unit, slice(self.runs_of(items), 0, start..start + unit.bytes), &readable)?;
                grouping.per_item +=
                    self.vector_cost(unit, cover.windows, items * self.size()) / items as f32;
                grouping.vectors.push((start, cover));
            }
            Some(grouping).filter(|grouping| grouping.per_item < bound)
        };
        sizes.filter_map(grouping).min_by(|a, b| a.per_item.total_cmp(&b.per_item))
    }
}
