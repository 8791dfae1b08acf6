//! What is known about a type without looking inside it. Each fact follows from the children's.

use super::bounds::{Bounds, BoundsPolicy};
use super::pairing::Pairing;
use super::{Alignment, Loop};
use crate::abi::{Abi, Element, ElementSet};

/// What each part of a description adds to [`Summary::entries`], and to [`Summary::overhead`]. Both saturate.
pub(crate) mod weight {
    pub const NODE_ENTRIES: u64 = 10;
    pub const MEMBER_ENTRIES: u64 = 4;
    pub const UNEQUAL_BLOCK_ENTRIES: u64 = 3;
    /// A plan searches the runs of a small struct or nest for patterns, once for each loop around it.
    pub const SEARCHED_RUN_ENTRIES: u64 = 12;
    pub const MOST_SEARCHED_RUNS: u64 = 256;

    /// For each constructor that the walk passes on its way into a member that is no run.
    pub const NODE_OVERHEAD: u64 = 25;
    /// For entering a struct, and a loop that is around another.
    pub const STRUCT_OVERHEAD: u64 = 50;
    pub const NEST_OVERHEAD: u32 = 40;
    /// For a member or an unequal block that is one run, and for any other.
    pub const MEMBER_OVERHEAD: [u64; 2] = [16, 50];
    pub const UNEQUAL_BLOCK_OVERHEAD: [u64; 2] = [1, 16];
    pub const PAIR_OVERHEAD: u32 = 40;
}

#[derive(Clone, Copy)]
pub(crate) struct Summary {
    /// Packed bytes.
    pub size: u64,
    /// Basic elements as `MPI_Get_elements` counts them: a pair is two.
    pub scalars: u64,
    /// Maximal runs of bytes that are adjacent both in memory and in the stream.
    pub segments: u64,
    /// Packed bytes in external32. No element more than doubles, so this fits wherever the size does.
    pub external_size: u64,
    /// The size of the description, for estimates, in entries of a list. See [`weight`].
    pub entries: u32,
    /// An estimate of the cycles that a walk over one item spends outside its loops over runs.
    pub overhead: u32,
    /// Whether the item is a loop over runs, or more than that.
    pub(super) has_loop: bool,
    /// From the lowest data byte to the end of the highest.
    pub data: Interval,
    /// From the first byte packed to the end of the last; `end` may be the lower.
    pub ends: Interval,
    pub elements: ElementSet,
    pub(super) pairing: Pairing,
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
        external_size: 0,
        entries: 0,
        overhead: 0,
        has_loop: false,
        data: Interval { start: 0, end: 0 },
        ends: Interval { start: 0, end: 0 },
        elements: ElementSet::EMPTY,
        pairing: Pairing::EMPTY,
        alignment: Alignment::ANY,
        bounds: Bounds::NONE,
    };

    pub(super) fn of_element(element: Element, abi: &Abi) -> Self {
        let (size, span, align) = (abi.size_of(element), abi.span_of(element), abi.align_of(element));
        let data = Interval { start: 0, end: span as i64 };
        Self {
            size: size as u64,
            scalars: if element.pair().is_some() { 2 } else { 1 },
            segments: if span == size { 1 } else { 2 },
            external_size: element.external_size() as u64,
            entries: 0,
            overhead: if element.pair().is_some() { weight::PAIR_OVERHEAD } else { 0 },
            has_loop: false,
            data,
            ends: data,
            elements: ElementSet::of(element),
            pairing: Pairing::LOOSE,
            alignment: Alignment::of_element(align),
            bounds: Bounds::of_element(span, align),
        }
    }

    /// Whether a copy `distance` further on begins at the byte where this one ends.
    #[inline]
    pub fn joins_at(&self, distance: i64) -> bool {
        self.size > 0 && self.ends.length() == distance
    }

    /// Whether consecutive items are one run.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.segments == 1 && self.joins_at(self.bounds.extent())
    }

    #[inline]
    pub(super) fn add_weight(&mut self, entries: u64, overhead: u64) {
        self.entries = self.entries.saturating_add(saturated(entries));
        self.overhead = self.overhead.saturating_add(saturated(overhead));
    }

    // These work in place, because copying a summary that was just written stalls the processor.

    /// Becomes the copies of this type that `spread` describes; there is at least one.
    #[inline]
    pub(super) fn spread(&mut self, spread: &Spread) -> Option<()> {
        self.bounds.spread(spread.extremes)?;
        if self.size == 0 {
            return Some(());
        }
        if spread.copies > 1 && self.overhead > 0 && self.segments <= weight::MOST_SEARCHED_RUNS {
            self.add_weight(self.segments * weight::SEARCHED_RUN_ENTRIES, 0);
        }
        self.size = self.size.checked_mul(spread.copies)?;
        self.external_size = self.external_size.wrapping_mul(spread.copies);
        self.overhead = saturated(spread.copies.saturating_mul(self.overhead.into()));
        // Neither of these can exceed the size.
        self.scalars *= spread.copies;
        self.segments = self.segments * spread.copies - spread.joins;
        if spread.copies > 1 && self.segments > 1 {
            self.overhead =
                self.overhead.saturating_add(if self.has_loop { weight::NEST_OVERHEAD } else { 0 });
            self.has_loop = true;
        }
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
        self.external_size = self.external_size.wrapping_add(child.external_size.wrapping_mul(copies));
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
            self.pairing = self.pairing.union(child.pairing);
            self.alignment = self.alignment.and(child.alignment.spread(extremes.start, distance_bits));
        }
        Some(())
    }
}

#[inline]
fn saturated(value: u64) -> u32 {
    value.try_into().unwrap_or(u32::MAX)
}
