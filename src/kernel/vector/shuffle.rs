//! Short repeating patterns without masks. Every store is a whole vector, so its side must have no holes.
//!
//! A group of items fills up to three vectors of the stream. What a store writes beyond its group belongs to
//! the next items, whose own stores follow.

use smallvec::SmallVec;

use super::pattern::{Cover, Window};
use super::{Lanes, Shuffle};
use crate::heap::with_room;
use crate::kernel::axis::{opaque, step};
use crate::kernel::dispatch::Access;
use crate::kernel::{Axis, Direction, Kernel, Operands, Target};

/// The most vectors that any of the loops stores for a group.
const VECTORS: usize = 3;

/// Fewer do not repay one more group, which aligns the stores of the others.
const FEWEST_ALIGNED_GROUPS: usize = 8;

/// How a group of items maps to vectors of the stream.
pub(in crate::kernel) struct Group {
    outer: Axis,
    size: GroupSize,
    aligner: Aligner,
    /// Where the vectors start in the group's stream.
    positions: [usize; VECTORS],
    /// Those of each vector in turn.
    windows: Vec<Window>,
    rest: Option<Kernel>,
}

#[derive(Clone, Copy)]
pub(crate) struct GroupSize {
    pub items: usize,
    /// The items, from the group's first, that hold all its windows and whose stream holds all its vectors.
    pub reach: usize,
}

impl Operands for Group {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.rest.iter().for_each(|rest| rest.names(visit));
    }
}

/// Moves groups of items along `outer` as unmasked `vectors`, each at its position in the stream. `rest` takes the
/// last items, which are fewer than a group reaches. To unpack, there must be one window, and strided items must
/// fill it.
pub(crate) fn kernel(
    target: Target,
    outer: Axis,
    size: GroupSize,
    vectors: &[(usize, Cover)],
    rest: Option<Kernel>,
) -> Option<Kernel> {
    assert!(size.items == 1 || !outer.is_listed());
    assert!((1..=size.reach).contains(&size.items) && (size.reach == 1 || rest.is_some()));
    let unit = vectors[0].1.unit;
    let Access::Whole { pack, unpack } = &unit.access else { unreachable!("there are no masks") };
    let mut vectors: SmallVec<_, VECTORS> = vectors.iter().collect();
    vectors.sort_unstable_by_key(|(position, cover)| (std::cmp::Reverse(cover.windows), *position));
    let aligner = Aligner::new(outer.packed_step, size.items, unit.bytes);
    let windows = with_room(vectors.iter().map(|(_, cover)| cover.windows).sum()).ok()?;
    let mut group = Group { outer, size, aligner, positions: [0; VECTORS], windows, rest };
    for (index, (position, cover)) in vectors.iter().enumerate() {
        assert!(std::ptr::eq(cover.unit, unit) && position + unit.bytes <= size.reach * outer.packed_step);
        group.positions[index] = *position;
        cover.add_windows(&mut group.windows);
    }

    let bytes = size.items * outer.packed_step;
    let routine = match (target.direction, &mut group.windows[..]) {
        (Direction::Pack, _) => pack[outer.kind()].get(vectors.iter().map(|(_, cover)| cover.windows))?,
        (Direction::Unpack, [window]) if !outer.is_listed() => {
            // Where items descend, so must the excess.
            let excess = if outer.stride < 0 { unit.bytes - bytes } else { 0 };
            window.invert(bytes / unit.grain, excess / unit.grain, unit.grain);
            unpack
        }
        (Direction::Unpack, _) => return None,
    };
    Kernel::along(outer, routine, group)
}

impl Window {
    /// Makes `gather` take the stream's first `lanes` into this window, after `excess` lanes.
    fn invert(&mut self, lanes: usize, excess: usize, grain: usize) {
        let is_data = |lane: &u8| usize::from(*lane) < lanes;
        let before_data = self.positions.0.iter().take_while(|lane| !is_data(lane)).count();
        self.offset += (before_data as isize - excess as isize) * grain as isize;
        self.gather = Lanes::COUNTING;
        for (to, from) in self.positions.0.into_iter().filter(is_data).enumerate() {
            self.gather.take(excess + to, from.into());
        }
    }
}

/// One vector's `K` windows, in registers. Its places are relative to those of the group's first vector.
struct GroupTables<V: Shuffle, const K: usize> {
    position: usize,
    offsets: [isize; K],
    tables: [V::Vector; K],
}

impl<V: Shuffle, const K: usize> GroupTables<V, K> {
    /// Vector `index` of `group`, after whose first `skipped` windows it must have `K`.
    #[inline(always)]
    unsafe fn new(group: &Group, index: usize, skipped: usize) -> Self {
        // SAFETY: the caller has the instruction set, and vouches for the windows.
        unsafe {
            let (mut tables, mut offsets) = ([V::table(&Lanes::COUNTING); K], [0; K]);
            for k in 0..K {
                let (first, window) =
                    (group.windows.get_unchecked(0), group.windows.get_unchecked(skipped + k));
                (tables[k], offsets[k]) =
                    (V::table(&window.gather), window.offset.wrapping_sub(first.offset));
            }
            Self { position: group.positions[index].wrapping_sub(group.positions[0]), offsets, tables }
        }
    }

    /// The group's first window needs no register for its offset.
    #[inline(always)]
    unsafe fn pack(&self, typed: *mut u8, packed: *mut u8, is_first: bool) {
        let Some(&offset) = self.offsets.first() else { return };
        // SAFETY: the caller vouches for the windows, and for the vector of the stream.
        unsafe {
            let first = if is_first { V::load(typed) } else { V::load_at(typed, offset) };
            let mut stream = V::permute(first, self.tables[0]);
            for k in 1..K {
                stream = V::merge(stream, V::load_at(typed, self.offsets[k]), self.tables[k]);
            }
            V::store(packed.wrapping_add(self.position), stream);
        }
    }
}

/// Packs groups whose vectors have `A`, `B` and `C` windows.
#[inline(always)]
pub(in crate::kernel) unsafe fn pack<V: Shuffle, const A: usize, const B: usize, const C: usize>(
    group: &Group,
    is_listed: bool,
    ends: (*mut u8, *mut u8),
    first: usize,
    count: usize,
) {
    // SAFETY: the routine was chosen by these numbers of windows, and `each` vouches for both sides.
    unsafe {
        let (a, b) = (GroupTables::<V, A>::new(group, 0, 0), GroupTables::<V, B>::new(group, 1, A));
        let c = GroupTables::<V, C>::new(group, 2, A + B);
        let unroll = if B == 0 && !is_listed { 4 } else { 1 };
        let pace =
            Pace { is_listed, unroll, skew: if is_listed { 0 } else { group.aligner.skew(ends.1, false) } };
        group.each(
            pace,
            ends,
            first,
            count,
            #[inline(always)]
            |typed, packed| {
                a.pack(typed, packed, true);
                b.pack(typed, packed, false);
                c.pack(typed, packed, false);
            },
        );
    }
}

#[inline(always)]
pub(in crate::kernel) unsafe fn unpack<V: Shuffle>(
    group: &Group,
    ends: (*mut u8, *mut u8),
    first: usize,
    count: usize,
) {
    // SAFETY: the items fill their window, and `each` vouches for both sides.
    unsafe {
        let (table, stride) = (V::table(&group.windows[0].gather), group.outer.stride);
        let start = step(ends.0, first, stride).wrapping_offset(group.windows[0].offset);
        let skew = group.aligner.skew(start, stride < 0);
        group.each(
            Pace { is_listed: false, unroll: 4, skew },
            ends,
            first,
            count,
            #[inline(always)]
            |typed, packed| V::store(typed, V::permute(V::load(packed), table)),
        );
    }
}

struct Pace {
    is_listed: bool,
    /// Groups to a branch.
    unroll: usize,
    /// If not zero, the items from the first group to the second, which then overlaps it.
    skew: usize,
}

/// Finds how many items to skip so that the groups after them are as aligned as their length allows.
#[derive(Clone, Copy)]
struct Aligner {
    /// One less than that alignment.
    mask: usize,
    /// An item's size is an odd number shifted by this, and `inverse` undoes the odd number modulo 64.
    shift: u32,
    inverse: usize,
}

impl Aligner {
    fn new(size: usize, items: usize, vector: usize) -> Self {
        let (shift, odd) = (size.trailing_zeros(), (size >> size.trailing_zeros()) % 64);
        let mask = vector.min(1 << (size * items).trailing_zeros()) - 1;
        // An odd number is its own inverse modulo 8, and one step of Newton's iteration doubles the bits.
        Self { mask, shift, inverse: odd.wrapping_mul(2usize.wrapping_sub(odd * odd)) }
    }

    /// For stores from `start`. It is below a group's items.
    #[inline(always)]
    fn skew(self, start: *mut u8, descends: bool) -> usize {
        let distance = if descends { start.addr() } else { start.addr().wrapping_neg() };
        (distance >> self.shift).wrapping_mul(self.inverse) & (self.mask >> self.shift)
    }
}

impl Group {
    /// Calls `visit` with the first window and the first vector of each group, while all that it reaches
    /// is the caller's.
    #[inline(always)]
    unsafe fn each(
        &self,
        Pace { is_listed, unroll, skew }: Pace,
        (typed, packed): (*mut u8, *mut u8),
        first: usize,
        count: usize,
        visit: impl Fn(*mut u8, *mut u8),
    ) {
        let (stride, size, GroupSize { items, reach }) =
            (self.outer.stride, self.outer.packed_step, self.size);
        let (group_stride, group_step) = (stride.wrapping_mul(items as isize), items * size);
        let origin = typed.wrapping_offset(self.windows[0].offset);
        let (mut place, mut stream) = (step(origin, first, stride), packed.wrapping_add(self.positions[0]));
        let (list, mut next, end) = (self.outer.offsets, first, first + count);
        if skew > 0 && count >= FEWEST_ALIGNED_GROUPS * reach {
            visit(place, stream);
            (place, stream, next) =
                (step(place, skew, stride), stream.wrapping_add(skew * size), next + skew);
        }
        for groups in [unroll, 1].into_iter().take(unroll) {
            let stop = (end + 1).saturating_sub((groups - 1) * items + reach);
            while next < stop {
                for _ in 0..groups {
                    if is_listed {
                        // SAFETY: a listed group is one item, which is one of the caller's.
                        place = opaque(origin.wrapping_offset(unsafe { *list.add(next) } as isize));
                    }
                    visit(place, stream);
                    (place, stream) = (
                        opaque(place.wrapping_offset(group_stride)),
                        opaque(stream.wrapping_add(group_step)),
                    );
                }
                next += groups * items;
            }
        }
        if let Some(rest) = self.rest.as_ref().filter(|_| next < end) {
            // SAFETY: these are the last of the caller's items.
            unsafe { rest.run(typed, packed.add((next - first) * size), next, end - next) };
        }
    }
}
