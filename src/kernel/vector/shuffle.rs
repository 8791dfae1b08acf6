//! Short repeating patterns without masks. Every store is a whole vector, so its side must have no holes.
//!
//! What a store writes beyond its group belongs to the next items, whose own stores follow.

use std::marker::PhantomData;
use std::sync::Arc;

use super::pattern::Pattern;
use super::{Lanes, Shuffle};
use crate::kernel::axis::{opaque, step};
use crate::kernel::dispatch::Access;
use crate::kernel::fields::{Column, Permuter};
use crate::kernel::{Direction, Extra, Kernel, Target};

const UNROLL: usize = 4;

impl Kernel {
    /// Moves this kernel's strided items with an unmasked `pattern`, while a vector of the stream is left.
    /// Its windows may reach into the items that those bytes belong to. To unpack, there must be one window,
    /// and the items must fill it.
    pub fn shuffle(self, target: Target, mut pattern: Pattern) -> Self {
        let Access::Whole { pack, unpack } = pattern.unit.access else { unreachable!("there are no masks") };
        let routine = match (target.direction, &mut pattern.windows[..]) {
            (Direction::Pack, windows) => pack[windows.len() - 1],
            (Direction::Unpack, [window]) => {
                // Where items descend, so must the excess.
                let excess = if self.outer.stride < 0 { pattern.unit.bytes - pattern.bytes } else { 0 };
                let lanes = window.positions.0.into_iter().filter(|&lane| usize::from(lane) < pattern.bytes);
                let first = window.positions.0.iter().take_while(|&&lane| usize::from(lane) >= pattern.bytes);
                window.offset += first.count() as isize - excess as isize;
                window.gather = Lanes::COUNTING;
                lanes.enumerate().for_each(|(to, from)| window.gather.take(excess + to, from.into()));
                unpack
            }
            (Direction::Unpack, _) => unreachable!("adjacent items need one window"),
        };
        self.fronted_by(routine, Extra::Pattern(Arc::new(pattern)))
    }
}

/// A pattern of `K` windows, in registers.
struct Tables<V: Shuffle, const K: usize> {
    offsets: [isize; K],
    tables: [V::Vector; K],
}

impl<V: Shuffle, const K: usize> Tables<V, K> {
    #[inline(always)]
    unsafe fn new(pattern: &Pattern) -> Self {
        // SAFETY: the caller has the instruction set.
        unsafe {
            let (mut tables, mut offsets) = ([V::table(&Lanes::COUNTING); K], [0; K]);
            for (k, window) in pattern.windows::<K>().iter().enumerate() {
                (tables[k], offsets[k]) = (V::table(&window.gather), window.offset);
            }
            Self { offsets, tables }
        }
    }

    #[inline(always)]
    unsafe fn group<const PACK: bool>(&self, typed: *mut u8, packed: *mut u8) {
        let window = |k: usize| typed.wrapping_offset(self.offsets[k]);
        // SAFETY: the caller vouches for the windows, and for a vector of the stream.
        unsafe {
            if !PACK {
                return V::store(window(0), V::permute(V::load(packed), self.tables[0]));
            }
            let mut stream = V::permute(V::load(window(0)), self.tables[0]);
            for k in 1..K {
                stream = V::merge(stream, V::load(window(k)), self.tables[k]);
            }
            V::store(packed, stream);
        }
    }
}

#[inline(always)]
pub(in crate::kernel) unsafe fn run<V: Shuffle, const K: usize, const PACK: bool>(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let pattern = kernel.pattern();
    let (items, group_step) = (pattern.items, pattern.bytes);
    let group_stride = kernel.outer.stride.wrapping_mul(items as isize);
    let (mut place, mut stream) = (step(typed, first, kernel.outer.stride), packed);
    let (mut left, mut done) = (count * kernel.outer.packed_step, 0);
    // SAFETY: a vector of the stream is left for each group, so the caller vouches for the items in whose
    // data and short holes its windows lie.
    unsafe {
        let tables = Tables::<V, K>::new(pattern);
        for groups in [UNROLL, 1] {
            while left >= (groups - 1) * group_step + V::BYTES {
                for _ in 0..groups {
                    tables.group::<PACK>(place, stream);
                    (place, stream) =
                        (opaque(place.wrapping_offset(group_stride)), opaque(stream.add(group_step)));
                }
                (left, done) = (left - groups * group_step, done + groups * items);
            }
        }
        if left > 0 {
            kernel.fall_back(typed, stream, first + done, count - done);
        }
    }
}

/// Packs fields a whole vector of the stream at a time.
pub(in crate::kernel) struct WithoutMasks<V>(PhantomData<V>);

impl<V: Shuffle> Permuter for WithoutMasks<V> {
    #[inline(always)]
    unsafe fn permute<const K: usize, const PACK: bool>(pattern: &Pattern, column: Column) {
        const { assert!(PACK) };
        // SAFETY: the pattern fills a vector of the item's stream, from its data and short holes.
        unsafe {
            let tables = Tables::<V, K>::new(pattern);
            column.for_each(
                #[inline(always)]
                |typed, packed| tables.group::<true>(typed, packed),
            );
        }
    }
}
