//! What is known about a type without looking inside it. Each fact follows from the children's.

use super::bounds::{Bounds, BoundsPolicy};
use super::{Alignment, Loop};
use crate::abi::{Abi, Element, ElementSet, Parts};

/// Shared children can double the count at each level. This cap leaves room to multiply it by a cost.
pub(super) const MOST_ENTRIES: u64 = 1 << 32;

#[derive(Clone, Copy)]
pub(crate) struct Summary {
    /// Packed bytes.
    pub size: u64,
    /// Basic elements as `MPI_Get_elements` counts them: a pair is two.
    pub scalars: u64,
    /// Maximal runs of bytes that are adjacent both in memory and in the stream.
    pub segments: u64,
    /// The size of the description, for estimates: one for each node, entry of a list, member of a struct and
    /// dimension of a subarray. A child counts at each use, except in consecutive members, and the total
    /// stops at [`MOST_ENTRIES`].
    pub entries: u64,
    /// From the lowest data byte to the end of the highest.
    pub data: Interval,
    /// From the first byte packed to the end of the last; `end` may be the lower.
    pub ends: Interval,
    pub elements: ElementSet,
    pub alignment: Alignment,
    pub bounds: Bounds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interval {
    pub start: i64,
    pub end: i64,
}

impl Interval {
    /// Moves the start by `by.start` and the end by `by.end`, if the length still fits.
    #[inline]
    pub fn plus(self, by: Interval) -> Option<Self> {
        Self { start: self.start.checked_add(by.start)?, end: self.end.checked_add(by.end)? }.checked()
    }

    pub fn hull(self, other: Self) -> Option<Self> {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }.checked()
    }

    #[inline]
    pub fn checked(self) -> Option<Self> {
        self.end.checked_sub(self.start).map(|_| self)
    }

    #[inline]
    pub fn length(self) -> i64 {
        self.end - self.start
    }

    /// From the lower of zero and `distance` to the higher.
    #[inline]
    pub fn reaching(distance: i64) -> Self {
        Self { start: distance.min(0), end: distance.max(0) }
    }
}

/// The origins at which a constructor places copies of one child.
pub(super) struct Spread {
    pub copies: u64,
    /// The lowest origin and the highest.
    pub extremes: Interval,
    /// The first origin and the last.
    pub ends: Interval,
    /// Its lowest set bit is the lowest in any origin's distance from the first.
    pub distance_bits: i64,
    /// How many copies begin at the byte where the one before ends.
    pub joins: u64,
}

impl Spread {
    pub fn at(offset: i64) -> Self {
        let point = Interval { start: offset, end: offset };
        Self { copies: 1, extremes: point, ends: point, distance_bits: 0, joins: 0 }
    }

    /// `level.count` must not be zero.
    pub fn of_loop(level: Loop, child: &Summary) -> Option<Self> {
        let steps = level.count - 1;
        let last = level.stride.checked_mul(steps.try_into().ok()?)?;
        Some(Self {
            copies: level.count,
            extremes: Interval::reaching(last),
            ends: Interval { start: 0, end: last },
            distance_bits: if steps > 0 { level.stride } else { 0 },
            joins: if child.joins_at(level.stride) { steps } else { 0 },
        })
    }
}

impl Summary {
    pub const EMPTY: Self = Self {
        size: 0,
        scalars: 0,
        segments: 0,
        entries: 0,
        data: Interval { start: 0, end: 0 },
        ends: Interval { start: 0, end: 0 },
        elements: ElementSet::EMPTY,
        alignment: Alignment::ANY,
        bounds: Bounds::NONE,
    };

    pub(super) fn of_element(element: Element, abi: &Abi) -> Self {
        let (size, span, align) = (abi.size_of(element), abi.span_of(element), abi.align_of(element));
        let data = Interval { start: 0, end: span as i64 };
        Self {
            size: size as u64,
            scalars: if matches!(abi.parts(element), Parts::Pair(_)) { 2 } else { 1 },
            segments: if span == size { 1 } else { 2 },
            entries: 1,
            data,
            ends: data,
            elements: ElementSet::of(element),
            alignment: Alignment::of_element(align),
            bounds: Bounds::of_element(span, align),
        }
    }

    /// Whether a copy `distance` further on begins at the byte where this one ends.
    #[inline]
    pub fn joins_at(&self, distance: i64) -> bool {
        self.size > 0 && self.ends.length() == distance
    }

    // These work in place, because copying a summary that was just written stalls the processor.

    /// Becomes the copies of this type that `spread` describes; there is at least one.
    #[inline]
    pub(super) fn spread(&mut self, spread: &Spread) -> Option<()> {
        self.bounds.spread(spread.extremes)?;
        if self.size == 0 {
            return Some(());
        }
        self.size = self.size.checked_mul(spread.copies)?;
        // Neither of these can exceed the size.
        self.scalars *= spread.copies;
        self.segments = self.segments * spread.copies - spread.joins;
        self.data = self.data.plus(spread.extremes)?;
        self.ends = self.ends.plus(spread.ends)?;
        self.alignment = self.alignment.spread(spread.ends.start, spread.distance_bits);
        Some(())
    }

    /// Becomes no copies of this type, whose description remains.
    #[inline]
    pub(super) fn clear(&mut self) {
        *self = Self { entries: self.entries, ..Self::EMPTY };
    }

    #[inline]
    pub(super) fn repeat(&mut self, level: Loop) -> Option<()> {
        match level.count {
            0 => self.clear(),
            1 => {}
            _ => self.spread(&Spread::of_loop(level, self)?)?,
        }
        Some(())
    }

    /// Extends the stream by `copies` of `child`, one extent apart, from the first origin in `ends` to the
    /// last. [`Self::enclose`] must follow, and fails if the ends have wrapped.
    #[inline(always)]
    pub(super) fn append(&mut self, child: &Self, copies: u64, ends: Interval) -> Option<()> {
        if child.size == 0 {
            return Some(());
        }
        let (start, is_first) = (ends.start.wrapping_add(child.ends.start), self.size == 0);
        self.size = self.size.checked_add(child.size.checked_mul(copies)?)?;
        let joins = if child.joins_at(child.bounds.extent()) { copies - 1 } else { 0 };
        self.scalars += child.scalars * copies;
        self.segments += child.segments * copies - joins - u64::from(!is_first && self.ends.end == start);
        if is_first {
            self.ends.start = start;
        }
        self.ends.end = ends.end.wrapping_add(child.ends.end);
        Some(())
    }

    /// Takes in the bounds, the elements and the alignment of copies of `child`, in any order. The arguments
    /// are as in a [`Spread`].
    pub(super) fn enclose(
        &mut self,
        child: &Self,
        extremes: Interval,
        distance_bits: i64,
        policy: BoundsPolicy,
    ) -> Option<()> {
        let mut bounds = child.bounds;
        bounds.spread(extremes)?;
        self.bounds.merge(&bounds, policy)?;
        if child.size > 0 {
            let data = child.data.plus(extremes)?;
            self.data = if self.data.length() == 0 { data } else { self.data.hull(data)? };
            self.elements = self.elements.union(child.elements);
            self.alignment = self.alignment.and(child.alignment.spread(extremes.start, distance_bits));
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::MOST_ENTRIES;
    use crate::Datatype;

    #[test]
    fn entries_count_the_description() {
        let entries = |text: &str| text.parse::<Datatype>().unwrap().tree.summary.entries;
        assert_eq!(entries("vector(0,2,3,blkindx(1,[0,5,7],u8))"), 6);
        assert_eq!(entries("t=contig(9,u8); struct([1,1,1,1],[0,0,0,0],[t,t,u8,t])"), 10);
        let doubling =
            (1..=40).map(|level| format!("t{level}=struct([0,0,0],[0,0,0],[t{0},u8,t{0}]);", level - 1));
        assert_eq!(entries(&format!("t0=u8;{}", String::from_iter(doubling))), MOST_ENTRIES);
    }
}
