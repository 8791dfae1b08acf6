//! Whole items, one or several, as a few vectors of the stream.

use smallvec::SmallVec;

use super::{ItemLoop, cost, largest, slice};
use crate::kernel::{Cover, GroupSize, Kernel, Readable, Unit};

/// A way to move so many items at once.
pub(super) struct Grouping {
    size: GroupSize,
    /// Each with its position in the group's stream.
    vectors: SmallVec<(usize, Cover), 1>,
    cost: usize,
}

impl ItemLoop<'_> {
    /// The cheapest grouping, if it beats plain moves. Only a plan that `lasts` gets several vectors.
    pub(super) fn best_grouping(&self, lasts: bool) -> Option<Grouping> {
        let (mut best, plain) = (None::<Grouping>, (cost::of_moves(self.runs_of(1)), 1));
        let mut consider = |grouping: Grouping| {
            let (least, for_items) = best.as_ref().map_or(plain, |best| (best.cost, best.size.items));
            if grouping.cost * for_items < least * grouping.size.items {
                best = Some(grouping);
            }
        };
        let unmasked = self.target.unmasked_units().filter(|_| self.may_shuffle());
        for unit in self.target.masked_unit().into_iter().chain(unmasked) {
            self.in_one_vector(unit, &mut consider);
            let most_vectors = if lasts && self.packs() { unit.most_vectors(self.outer) } else { 1 };
            for vectors in 2..=most_vectors {
                let most = self.most_in_group().min(vectors * unit.bytes / self.size());
                let aligned = (1..most).rfind(|items| (items * self.size()).is_multiple_of(4));
                let sizes = [most]
                    .into_iter()
                    .chain(aligned)
                    .filter(|items| items * self.size() > (vectors - 1) * unit.bytes);
                sizes.filter_map(|items| self.in_vectors(unit, items)).for_each(&mut consider);
            }
        }
        best
    }

    /// `exact` gives a kernel for the last items, whose vectors would pass the end of the stream.
    pub(super) fn in_groups(&self, grouping: Grouping, exact: impl FnOnce() -> Kernel) -> Kernel {
        let (Grouping { size, vectors, .. }, outer) = (grouping, self.outer.clone());
        match &vectors[..] {
            [(_, cover)] if cover.unit.is_masked() => {
                Kernel::permute(self.target, outer, cover.pattern(size.items))
            }
            _ => Kernel::shuffle(self.target, outer, size, &vectors, Some(exact())),
        }
    }

    /// Whether the side that is written has no holes.
    fn may_shuffle(&self) -> bool {
        self.packs()
            || (self.outer.offsets.is_none()
                && self.outer.stride.unsigned_abs() == self.size()
                && self.span() == self.size() as u64)
    }

    fn most_in_group(&self) -> usize {
        if self.outer.offsets.is_some() { 1 } else { self.outer.count }
    }

    /// The items that a group of so many `bytes` reaches, if the loop has them, and what it may load from them.
    fn reach(&self, bytes: usize) -> Option<(usize, Readable)> {
        let fewest = Some(bytes.div_ceil(self.size())).filter(|&items| items <= self.outer.count)?;
        // With one more, a last window need not be pulled back out of line.
        let reach = fewest + usize::from(self.packs() && self.most_in_group() >= 8 * fewest);
        Some((reach, Readable::around(self.runs_of(reach.min(self.most_in_group())))))
    }

    /// For each number of windows, the largest group that they cover.
    fn in_one_vector(&self, unit: &'static Unit, consider: &mut impl FnMut(Grouping)) -> Option<()> {
        let mut most_items =
            Some(self.most_in_group().min(unit.bytes / self.size())).filter(|&items| items > 0)?;
        let (reach, readable) = if unit.is_masked() { Default::default() } else { self.reach(unit.bytes)? };
        let mut most_windows = unit.most_windows();
        while most_windows > 0 {
            let (items, cover) = largest(most_items, |items| {
                Cover::new(unit, self.runs_of(items), &readable)
                    .filter(|cover| cover.windows() <= most_windows)
            })?;
            (most_items, most_windows) = (items - 1, cover.windows() - 1);
            let cost = cost::of_vector(&cover, self.packs(), items * self.size());
            consider(Grouping {
                size: GroupSize { items, reach },
                vectors: SmallVec::from([(0, cover)]),
                cost,
            });
        }
        Some(())
    }

    /// So many `items` as consecutive vectors of an unmasked `unit`.
    fn in_vectors(&self, unit: &'static Unit, items: usize) -> Option<Grouping> {
        let bytes = items * self.size();
        let (reach, readable) = self.reach(bytes.next_multiple_of(unit.bytes))?;
        let mut grouping = Grouping { size: GroupSize { items, reach }, vectors: SmallVec::new(), cost: 0 };
        for start in (0..bytes).step_by(unit.bytes) {
            let cover =
                Cover::new(unit, slice(self.runs_of(items), 0, start..start + unit.bytes), &readable)?;
            grouping.cost += cost::of_vector(&cover, true, bytes);
            grouping.vectors.push((start, cover));
        }
        Some(grouping)
    }
}
