//! Where the rows of an element loop lie. Steps are taken by wrapping arithmetic, as rows may lie in different
//! allocations.

use crate::kernel::axis::opaque;
use crate::kernel::words;

/// `count` rows of `width` adjacent values each.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub target: *mut u8,
    pub source: *const u8,
    pub target_step: isize,
    pub source_step: isize,
    pub count: usize,
    pub width: usize,
}

impl Rows {
    #[inline(always)]
    fn row(&self, index: usize) -> (*mut u8, *const u8) {
        let along = |step: isize| step.wrapping_mul(index as isize);
        (
            self.target.wrapping_offset(along(self.target_step)),
            self.source.wrapping_offset(along(self.source_step)),
        )
    }

    /// Visits and drops `N` rows at a time, while there are so many.
    #[inline(always)]
    fn take_turns<const N: usize>(&mut self, visit: &impl Fn(*mut u8, *const u8)) {
        while self.count >= N {
            for index in 0..N {
                visit(self.row(index).0, self.row(index).1);
            }
            let (target, source) = self.row(N);
            (self.target, self.source, self.count) =
                (opaque(target), opaque(source.cast_mut()), self.count - N);
        }
    }

    /// Visits and drops one row, which `offset` places on one side.
    #[inline(always)]
    fn take_listed<const TO_LIST: bool>(&mut self, offset: isize, visit: &impl Fn(*mut u8, *const u8)) {
        if TO_LIST {
            visit(self.target.wrapping_offset(offset), self.source);
            self.source = opaque(self.row(1).1.cast_mut());
        } else {
            visit(self.target, self.source.wrapping_offset(offset));
            self.target = opaque(self.row(1).0);
        }
    }
}

/// Copies of some rows, a pitch apart on each side.
#[derive(Clone, Copy)]
pub(crate) struct Layers<'l> {
    pub count: usize,
    pub target_pitch: isize,
    pub source_pitch: isize,
    /// Offsets in place of the target's pitch, and of the source's, unless they are empty.
    pub lists: (&'l [i32], &'l [i32]),
}

impl Layers<'_> {
    pub const ONE: Self = Self { count: 1, target_pitch: 0, source_pitch: 0, lists: (&[], &[]) };

    #[inline(always)]
    fn of(self, rows: Rows) -> impl Iterator<Item = Rows> {
        (0..self.count).map(move |index| {
            let offset = |pitch: isize, list: &[i32]| {
                list.get(index).map_or(pitch.wrapping_mul(index as isize), |&at| at as isize)
            };
            let target = rows.target.wrapping_offset(offset(self.target_pitch, self.lists.0));
            Rows {
                target,
                source: rows.source.wrapping_offset(offset(self.source_pitch, self.lists.1)),
                ..rows
            }
        })
    }
}

/// Rows of `lengths[i] * unit` values, at `offsets` on one side and adjacent on the other.
pub(crate) struct Ragged<'r> {
    pub listed: *mut u8,
    pub adjacent: *mut u8,
    pub offsets: &'r [i32],
    pub lengths: &'r [i32],
    pub unit: usize,
    /// Whether the listed side is the target.
    pub to_list: bool,
}

impl Ragged<'_> {
    /// The target, the source and the width of each row. `size` is that of a value on the adjacent side.
    #[inline(always)]
    pub(super) fn rows(&self, size: usize) -> impl Iterator<Item = (*mut u8, *mut u8, usize)> {
        let Self { listed, mut adjacent, unit, to_list, .. } = *self;
        self.offsets.iter().zip(self.lengths).map(move |(&offset, &length)| {
            let (place, start, width) =
                (listed.wrapping_offset(offset as isize), adjacent, length as usize * unit);
            adjacent = start.wrapping_add(width * size);
            if to_list { (place, start, width) } else { (start, place, width) }
        })
    }
}

/// Some rows, all of one width.
pub(super) trait RowWalk: Copy {
    /// Calls `visit` with the target and the source of each row in turn, `UNROLL` to a branch.
    fn each<const UNROLL: usize>(self, visit: impl Fn(*mut u8, *const u8));
}

impl RowWalk for (&Rows, &Layers<'_>) {
    #[inline(always)]
    fn each<const UNROLL: usize>(self, visit: impl Fn(*mut u8, *const u8)) {
        for mut rows in self.1.of(*self.0) {
            rows.take_turns::<UNROLL>(&visit);
            if UNROLL > 1 {
                rows.take_turns::<1>(&visit);
            }
        }
    }
}

/// The offsets take the place of the target's step if `TO_LIST`, or else of the source's.
#[derive(Clone, Copy)]
pub(super) struct Listed<'r, const TO_LIST: bool>(pub &'r Rows, pub &'r [i32]);

impl<const TO_LIST: bool> RowWalk for Listed<'_, TO_LIST> {
    #[inline(always)]
    fn each<const UNROLL: usize>(self, visit: impl Fn(*mut u8, *const u8)) {
        let (turns, rest) = self.1.as_chunks::<UNROLL>();
        let mut rows = *self.0;
        for turn in turns {
            // SAFETY: a turn has so many entries.
            for offset in unsafe { words::entries::<UNROLL>(turn.as_ptr()) } {
                rows.take_listed::<TO_LIST>(offset, &visit);
            }
        }
        for &offset in rest {
            rows.take_listed::<TO_LIST>(offset as isize, &visit);
        }
    }
}
