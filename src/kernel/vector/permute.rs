//! Short repeating patterns: several items for each vector of the stream.
//!
//! ```text
//! pack:   for each group of items:  store(stream, merge of permute(load(window)) over its windows)
//! unpack: for each group of items:  for each window: store(window, permute(load(stream)))
//! ```
//!
//! Masks keep loads and stores to the data. A last, shorter group only needs narrower masks.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Lanes, MAX_BYTES, Masked, Shuffle};
use crate::kernel::axis::step;
use crate::kernel::dispatch::Access;
use crate::kernel::{Axis, Extra, Kernel, Run, Target, Unit};

/// An unmasked load may cover a hole shorter than this, which cannot hide an unmapped page.
const LONGEST_COVERED_HOLE: i64 = 64;

/// One vector's worth of typed memory.
#[derive(Clone, Copy)]
struct Window {
    offset: isize,
    /// Takes this window's lanes into the stream's.
    gather: Lanes,
    /// For each of this window's lanes, its lane in the stream.
    positions: Lanes,
}

/// How a group of items maps to one vector of the stream.
pub(crate) struct Pattern {
    unit: &'static Unit,
    windows: Vec<Window>,
    /// Items in a group.
    items: usize,
    /// The stream's bytes that this pattern covers in each item.
    item_bytes: usize,
}

/// The runs of a group with their places in the stream, by typed offset.
type Group = SmallVec<[(Run, usize); MAX_BYTES]>;

fn group(item: &[Run], stride: i64, items: usize) -> Group {
    let (mut group, mut position) = (Group::new(), 0);
    for shift in (0..items as i64).map(|index| index * stride) {
        for run in item {
            group.push((Run { offset: run.offset + shift, ..*run }, position));
            position += run.length;
        }
    }
    group.sort_unstable_by_key(|(run, _)| run.offset);
    group
}

/// Where the windows that cover `group` start, if `unit` can move it.
fn cover(unit: &Unit, group: &Group) -> Option<SmallVec<[i64; Pattern::MOST_WINDOWS]>> {
    let (low, high) = (group.first()?.0.offset, group.last()?.0.end());
    let (bytes, masked) = (unit.bytes as i64, unit.is_masked());
    let holes = if masked { 0..i64::MAX } else { 0..LONGEST_COVERED_HOLE };
    if !group.windows(2).all(|pair| holes.contains(&(pair[1].0.offset - pair[0].0.end()))) {
        return None;
    }
    if !masked && high - low < bytes {
        return None;
    }
    let (mut starts, mut covered) = (SmallVec::new(), low);
    for (run, _) in group {
        while covered < run.end() {
            if starts.len() == Pattern::MOST_WINDOWS {
                return None;
            }
            let start = covered.max(run.offset);
            starts.push(if masked { start } else { start.min(high - bytes) });
            covered = start.saturating_add(bytes);
        }
    }
    Some(starts)
}

impl Pattern {
    pub const MOST_WINDOWS: usize = 4;

    /// The windows that a group of `items`, `stride` apart, needs, if `unit` can move it.
    pub fn count_windows(unit: &Unit, item: &[Run], stride: i64, items: usize) -> Option<usize> {
        let whole_lanes = |bytes: i64| bytes & (unit.grain as i64 - 1) == 0;
        let fits = item.iter().map(|run| run.length).sum::<usize>() * items <= unit.bytes
            && item.iter().all(|run| whole_lanes(run.offset) && whole_lanes(run.length as i64))
            && (items == 1 || whole_lanes(stride));
        fits.then(|| cover(unit, &group(item, stride, items)))?.map(|starts| starts.len())
    }

    /// The arguments must be ones that [`Self::count_windows`] accepts.
    pub fn new(unit: &'static Unit, item: &[Run], stride: i64, items: usize) -> Self {
        let group = group(item, stride, items);
        let starts = cover(unit, &group).expect("the windows were counted");
        let blank =
            |&start| Window { offset: start as isize, gather: Lanes::COUNTING, positions: Lanes::HOLES };
        let mut windows: Vec<_> = starts.iter().map(blank).collect();
        let (mut current, shift) = (0, unit.grain.ilog2());
        for (run, position) in group {
            for byte in (0..run.length).step_by(unit.grain) {
                let offset = run.offset + byte as i64;
                if offset - starts[current] >= unit.bytes as i64 {
                    current += 1;
                }
                let (lane, stream_lane) =
                    ((offset - starts[current]) as usize >> shift, (position + byte) >> shift);
                windows[current].gather.take(stream_lane, lane);
                windows[current].positions.0[lane] = stream_lane as u8;
            }
        }
        Self { unit, windows, items, item_bytes: item.iter().map(|run| run.length).sum() }
    }
}

impl Kernel {
    /// Applies a masked `pattern` along `outer`. A listed axis needs a pattern of one item.
    pub fn permute(target: Target, outer: Axis, pattern: Pattern) -> Self {
        if outer.offsets.is_some() {
            let inner = Axis::strided(1, 0, pattern.item_bytes);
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
            Extra::Pattern(pattern) if pattern.unit.is_masked() && self.inner.count == 0 => {
                Some(Self::permute_rows(target, outer.clone(), self.outer.clone(), pattern.clone()))
            }
            _ => None,
        }
    }

    /// Packs this kernel's strided items with an unmasked `pattern`, where there are enough of them.
    pub fn shuffle(self, pattern: Pattern) -> Self {
        let Access::Whole { pack } = pattern.unit.access else { unreachable!("the unit has no masks") };
        self.fronted_by(pack[pattern.windows.len() - 1], Extra::Pattern(Arc::new(pattern)))
    }

    #[inline(always)]
    fn pattern<const K: usize>(&self) -> (&Pattern, &[Window; K]) {
        let Extra::Pattern(pattern) = &self.extra else { unreachable!() };
        (pattern, pattern.windows.first_chunk().expect("the routine was chosen by the number of windows"))
    }
}

/// The lanes of a group, on both sides.
struct Masks<V: Masked, const K: usize> {
    typed: [V::Mask; K],
    packed: V::Mask,
}

/// A pattern of `K` windows, in registers, ready for a row of a given length.
pub(in crate::kernel) struct Row<V: Masked, const K: usize, const PACK: bool> {
    offsets: [isize; K],
    tables: [V::Vector; K],
    whole: Masks<V, K>,
    whole_groups: usize,
    rest: Masks<V, K>,
    has_rest: bool,
    group_stride: isize,
    group_step: usize,
}

impl<V: Masked, const K: usize> Masks<V, K> {
    /// For the first `bytes` of a group's stream.
    #[inline(always)]
    unsafe fn new(windows: &[Window; K], bytes: usize) -> Self {
        // SAFETY: the caller has the instruction set.
        unsafe {
            let packed = V::below(V::table(&Lanes::COUNTING), bytes / V::GRAIN);
            let mut typed = [packed; K];
            for k in 0..K {
                typed[k] = V::below(V::table(&windows[k].positions), bytes / V::GRAIN);
            }
            Self { typed, packed }
        }
    }
}

impl<V: Masked, const K: usize, const PACK: bool> Row<V, K, PACK> {
    #[inline(always)]
    pub unsafe fn new(kernel: &Kernel, axis: &Axis, items: usize) -> Self {
        let (pattern, windows) = kernel.pattern::<K>();
        let (whole_groups, rest) = match pattern.items {
            group if group.is_power_of_two() => (items >> group.trailing_zeros(), items & (group - 1)),
            group => (items / group, items % group),
        };
        // SAFETY: the caller has the instruction set.
        unsafe {
            let (mut tables, mut offsets) = ([V::table(&Lanes::COUNTING); K], [0; K]);
            for k in 0..K {
                tables[k] = V::table(if PACK { &windows[k].gather } else { &windows[k].positions });
                offsets[k] = windows[k].offset;
            }
            Self {
                offsets,
                tables,
                whole: Masks::new(windows, pattern.items * pattern.item_bytes),
                whole_groups,
                rest: Masks::new(windows, rest * pattern.item_bytes),
                has_rest: rest > 0,
                group_stride: axis.stride.wrapping_mul(pattern.items as isize),
                group_step: axis.packed_step * pattern.items,
            }
        }
    }

    /// The row's items at `typed` and their stream at `packed` must be valid.
    #[inline(always)]
    pub unsafe fn run(&self, mut typed: *mut u8, mut packed: *mut u8) {
        for _ in 0..self.whole_groups {
            // SAFETY: these masks select the bytes of one whole group of the row.
            unsafe { self.group(typed, packed, &self.whole) };
            (typed, packed) =
                (typed.wrapping_offset(self.group_stride), packed.wrapping_add(self.group_step));
        }
        if self.has_rest {
            // SAFETY: these select the bytes of the items that are left.
            unsafe { self.group(typed, packed, &self.rest) };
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

/// Packs with whole vectors. A store's excess is overwritten by the next, and the last items fall back.
#[inline(always)]
pub(in crate::kernel) unsafe fn pack_unmasked<V: Shuffle, const K: usize>(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let (pattern, windows) = kernel.pattern::<K>();
    let (stride, group_step) = (kernel.outer.stride, pattern.items * pattern.item_bytes);
    let (mut place, mut stream, mut left) = (step(typed, first, stride), packed, count * pattern.item_bytes);
    let (items, mut done) = (pattern.items, 0);
    // SAFETY: a vector's worth of stream is left, so the store fits and a whole group exists. Its windows lie
    // between its first and last bytes, and cover only short holes.
    unsafe {
        let (mut tables, mut offsets) = ([V::table(&Lanes::COUNTING); K], [0; K]);
        for k in 0..K {
            (tables[k], offsets[k]) = (V::table(&windows[k].gather), windows[k].offset);
        }
        while left >= V::BYTES {
            let mut value = V::permute(V::load(place.wrapping_offset(offsets[0])), tables[0]);
            for k in 1..K {
                value = V::merge(value, V::load(place.wrapping_offset(offsets[k])), tables[k]);
            }
            V::store(stream, value);
            (place, stream) = (step(place, items, stride), stream.add(group_step));
            (left, done) = (left - group_step, done + items);
        }
        if left > 0 {
            kernel.fall_back(typed, stream, first + done, count - done);
        }
    }
}
