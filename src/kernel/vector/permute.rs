//! Short repeating patterns under masks: several items for each vector of the stream.
//!
//! ```text
//! pack:   for each group of items:  store(stream, merge of permute(load(window)) over its windows)
//! unpack: for each group of items:  for each window: store(window, permute(load(stream)))
//! ```
//!
//! Masks keep loads and stores to the data. A last, shorter group only needs narrower masks.

use std::sync::Arc;

use super::pattern::Pattern;
use super::{Lanes, Masked};
use crate::kernel::{Axis, Extra, Kernel, Target};

impl Kernel {
    /// Applies a masked `pattern` along `outer`. A pattern of one item may be only part of it, and a listed axis
    /// needs such a pattern.
    pub fn permute(target: Target, outer: Axis, pattern: Pattern) -> Self {
        if outer.offsets.is_some() {
            let inner = Axis::strided(1, 0, pattern.bytes);
            return Self::permute_rows(target, outer, inner, Arc::new(pattern));
        }
        let routines = pattern.unit.masked().expect("the pattern is for a masked unit");
        let routine = target.pick(routines.permute[pattern.windows.len() - 1]);
        Self { extra: Extra::Pattern(Arc::new(pattern)), ..Self::new(routine, outer) }
    }

    fn permute_rows(target: Target, outer: Axis, inner: Axis, pattern: Arc<Pattern>) -> Self {
        assert!(outer.is_narrow() && (pattern.items == 1 || inner.count > 1));
        let routines = pattern.unit.masked().expect("the pattern is for a masked unit");
        let routine = target.pick(routines.permute_rows[outer.kind()][pattern.windows.len() - 1]);
        Self { inner, extra: Extra::Pattern(pattern), ..Self::new(routine, outer) }
    }

    /// This kernel at each place of `outer`, if it is a permute along one strided axis.
    pub fn permute_under(&self, target: Target, outer: &Axis) -> Option<Self> {
        match &self.extra {
            Extra::Pattern(pattern) if self.inner.count == 0 => {
                Some(Self::permute_rows(target, outer.clone(), self.outer.clone(), pattern.clone()))
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn pattern(&self) -> &Pattern {
        let Extra::Pattern(pattern) = &self.extra else { unreachable!() };
        pattern
    }
}

/// A pattern of `K` windows, in registers.
struct Tables<V: Masked, const K: usize, const PACK: bool> {
    offsets: [isize; K],
    tables: [V::Vector; K],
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

impl<V: Masked, const K: usize, const PACK: bool> Tables<V, K, PACK> {
    #[inline(always)]
    unsafe fn new(pattern: &Pattern) -> Self {
        // SAFETY: the caller has the instruction set.
        unsafe {
            let (mut tables, mut offsets) = ([V::table(&Lanes::COUNTING); K], [0; K]);
            for (k, window) in pattern.windows::<K>().iter().enumerate() {
                tables[k] = V::table(if PACK { &window.gather } else { &window.positions });
                offsets[k] = window.offset;
            }
            Self { offsets, tables }
        }
    }

    #[inline(always)]
    unsafe fn group(&self, typed: *mut u8, packed: *mut u8, masks: &Masks<V, K>) {
        let window = |k: usize| typed.wrapping_offset(self.offsets[k]);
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
pub(in crate::kernel) struct Row<V: Masked, const K: usize, const PACK: bool> {
    tables: Tables<V, K, PACK>,
    whole: Masks<V, K>,
    whole_groups: usize,
    rest: Masks<V, K>,
    has_rest: bool,
    group_stride: isize,
    group_step: usize,
}

impl<V: Masked, const K: usize, const PACK: bool> Row<V, K, PACK> {
    #[inline(always)]
    pub unsafe fn new(kernel: &Kernel, axis: &Axis, items: usize) -> Self {
        let pattern = kernel.pattern();
        let (whole_groups, rest) = match pattern.items {
            group if group.is_power_of_two() => (items >> group.trailing_zeros(), items & (group - 1)),
            group => (items / group, items % group),
        };
        // SAFETY: the caller has the instruction set.
        unsafe {
            Self {
                tables: Tables::new(pattern),
                whole: Masks::new(pattern, pattern.bytes),
                whole_groups,
                rest: Masks::new(pattern, rest * axis.packed_step),
                has_rest: rest > 0,
                group_stride: axis.stride.wrapping_mul(pattern.items as isize),
                group_step: pattern.items * axis.packed_step,
            }
        }
    }

    /// The row's items at `typed` and their stream at `packed` must be valid.
    #[inline(always)]
    pub unsafe fn run(&self, mut typed: *mut u8, mut packed: *mut u8) {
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
}
