//! Short repeating patterns under masks: several items for each vector of the stream.
//!
//! ```text
//! pack:   for each group of items:  store(stream, merge of permute(load(window)) over its windows)
//! unpack: for each group of items:  for each window: store(window, permute(load(stream)))
//! ```
//!
//! Masks keep loads and stores to the data. A last, shorter group only needs narrower masks.

use super::pattern::{Cover, Window};
use super::{AHEAD, Lanes, Masked};
use crate::heap::with_room;
use crate::kernel::{Axis, Kernel, Operands, Target, arch};

/// How a group of items maps to one vector of the stream, and the loops that repeat it.
pub(in crate::kernel) struct Pattern {
    pub outer: Axis,
    /// The items of a row, if `outer` is a loop over rows.
    pub inner: Axis,
    windows: Box<[Window]>,
    /// The items in a group, and the stream's bytes that they fill.
    items: u8,
    bytes: u8,
    prefetches: bool,
}

impl Operands for Pattern {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        if self.prefetches {
            visit("prefetching");
        }
    }
}

/// Applies the masked `cover` of so many `items` along `row`, at each place of `rows` if there are several. A cover
/// of one item may be only part of it, and a listed row needs a cover of one item.
pub(crate) fn kernel(
    target: Target,
    rows: Option<Axis>,
    row: Axis,
    cover: &Cover,
    items: usize,
) -> Option<Kernel> {
    let (routines, mut windows) = (cover.unit.masked()?, with_room(cover.windows).ok()?);
    let (routines, outer, inner) = match rows {
        None if !row.is_listed() => (routines.permute, row, row),
        None => (routines.permute_rows[row.kind()], row, Axis::once(cover.bytes())),
        Some(rows) => (routines.permute_rows[rows.kind()], rows, row),
    };
    assert!(!inner.is_listed() && (items == 1 || inner.count > 1));
    cover.add_windows(&mut windows);
    let pattern = Pattern {
        outer,
        inner,
        windows: windows.into(),
        items: items as u8,
        bytes: cover.bytes() as u8,
        prefetches: target.prefetches && row.stride != 0,
    };
    Kernel::along(outer, target.pick(&routines[cover.windows - 1]), pattern)
}

impl Pattern {
    #[inline(always)]
    fn windows<const K: usize>(&self) -> &[Window; K] {
        self.windows.first_chunk().expect("the loop was chosen by the number of windows")
    }
}

/// A pattern of `K` windows, in registers.
struct PatternTables<V: Masked, const K: usize, const PACK: bool> {
    offsets: [isize; K],
    tables: [V::Vector; K],
    /// How far ahead typed memory is prefetched, or zero.
    ahead: isize,
}

/// The lanes of a group, on both sides.
struct Masks<V: Masked, const K: usize> {
    typed: [V::Mask; K],
    packed: V::Mask,
}

impl<V: Masked, const K: usize> Masks<V, K> {
    /// For the first `bytes` of a group's stream.
    #[inline(always)]
    unsafe fn new(pattern: &Pattern, bytes: usize) -> Self {
        // SAFETY: the caller has the instruction set.
        unsafe {
            let packed = V::below(V::table(&Lanes::COUNTING), bytes / V::GRAIN);
            let mut typed = [packed; K];
            for (mask, window) in typed.iter_mut().zip(pattern.windows::<K>()) {
                *mask = V::below(V::table(&window.positions), bytes / V::GRAIN);
            }
            Self { typed, packed }
        }
    }
}

impl<V: Masked, const K: usize, const PACK: bool> PatternTables<V, K, PACK> {
    #[inline(always)]
    unsafe fn new(pattern: &Pattern) -> Self {
        // SAFETY: the caller has the instruction set.
        unsafe {
            let (mut tables, mut offsets) = ([V::table(&Lanes::COUNTING); K], [0; K]);
            for (k, window) in pattern.windows::<K>().iter().enumerate() {
                tables[k] = V::table(if PACK { &window.gather } else { &window.positions });
                offsets[k] = window.offset;
            }
            Self {
                offsets,
                tables,
                ahead: if pattern.prefetches { pattern.inner.stride.signum() * AHEAD } else { 0 },
            }
        }
    }

    #[inline(always)]
    unsafe fn group(&self, typed: *mut u8, packed: *mut u8, masks: &Masks<V, K>) {
        let window = |k: usize| typed.wrapping_offset(self.offsets[k]);
        if self.ahead != 0 {
            (0..K).for_each(|k| arch::prefetch(window(k).wrapping_offset(self.ahead)));
            arch::prefetch(packed.wrapping_offset(AHEAD));
        }
        // SAFETY: only the lanes in `masks` are touched, and the caller vouches for those.
        unsafe {
            if PACK {
                let mut stream = V::permute(V::load_masked(window(0), masks.typed[0]), self.tables[0]);
                for k in 1..K {
                    stream = V::merge(stream, V::load_masked(window(k), masks.typed[k]), self.tables[k]);
                }
                V::store_masked(packed, masks.packed, stream);
            } else {
                let stream = V::load_masked(packed, masks.packed);
                for k in 0..K {
                    V::store_masked(window(k), masks.typed[k], V::permute(stream, self.tables[k]));
                }
            }
        }
    }
}

/// A pattern that is ready for a row of a given length.
pub(in crate::kernel) struct PatternRow<V: Masked, const K: usize, const PACK: bool> {
    tables: PatternTables<V, K, PACK>,
    whole: Masks<V, K>,
    whole_groups: usize,
    rest: Masks<V, K>,
    has_rest: bool,
    group_stride: isize,
    group_step: usize,
}

impl<V: Masked, const K: usize, const PACK: bool> PatternRow<V, K, PACK> {
    #[inline(always)]
    pub unsafe fn new(pattern: &Pattern, items: usize) -> Self {
        let (axis, in_group) = (&pattern.inner, usize::from(pattern.items));
        let (whole_groups, rest) = match in_group {
            group if group.is_power_of_two() => (items >> group.trailing_zeros(), items & (group - 1)),
            group => (items / group, items % group),
        };
        // SAFETY: the caller has the instruction set.
        unsafe {
            Self {
                tables: PatternTables::new(pattern),
                whole: Masks::new(pattern, pattern.bytes.into()),
                whole_groups,
                rest: Masks::new(pattern, rest * axis.packed_step),
                has_rest: rest > 0,
                group_stride: axis.stride.wrapping_mul(in_group as isize),
                group_step: in_group * axis.packed_step,
            }
        }
    }

    /// The row's items at `typed` and their stream at `packed` must be valid.
    #[inline(always)]
    pub unsafe fn move_row(&self, mut typed: *mut u8, mut packed: *mut u8) {
        for _ in 0..self.whole_groups {
            // SAFETY: these masks select the bytes of one whole group of the row.
            unsafe { self.tables.group(typed, packed, &self.whole) };
            (typed, packed) =
                (typed.wrapping_offset(self.group_stride), packed.wrapping_add(self.group_step));
        }
        if self.has_rest {
            // SAFETY: these select the bytes of the items that are left.
            unsafe { self.tables.group(typed, packed, &self.rest) };
        }
    }

    /// The same for a row of its own length, in `bytes` of the stream. That is whole items, and not none.
    #[inline(always)]
    pub unsafe fn move_block(
        &self,
        pattern: &Pattern,
        mut typed: *mut u8,
        mut packed: *mut u8,
        mut bytes: usize,
    ) {
        // SAFETY: the masks select the bytes of one whole group of the row, and then of the items that are left.
        unsafe {
            while bytes > self.group_step {
                self.tables.group(typed, packed, &self.whole);
                (typed, packed) =
                    (typed.wrapping_offset(self.group_stride), packed.wrapping_add(self.group_step));
                bytes -= self.group_step;
            }
            self.tables.group(typed, packed, &Masks::new(pattern, bytes));
        }
    }
}
