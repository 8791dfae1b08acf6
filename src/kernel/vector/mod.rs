//! Vector kernels, each written once over a trait that an instruction set implements.
//!
//! Every trait method needs its instruction set, and pointers valid for the bytes that it names. Loads pass
//! through assembly, because they may meet padding or a hole that Rust code must not read as an integer.

pub(crate) mod pattern;
pub(crate) mod permute;
pub(crate) mod shuffle;
pub(crate) mod transpose;
pub(crate) mod weave;
pub(crate) mod windows;

use std::mem::MaybeUninit;

use super::axis::step;
use super::moves;

/// The longest vector, in bytes.
const MAX_BYTES: usize = 64;

/// Masked moves do not set off every processor's own prefetching, so their kernels can ask for lines this far ahead.
const AHEAD: isize = 2048;

/// One entry for each lane, of which a vector uses as many as it has lanes.
#[derive(Clone, Copy)]
pub(super) struct Lanes(pub [u8; MAX_BYTES]);

impl Lanes {
    /// As a table for [`Shuffle::merge`], this keeps every lane.
    pub const COUNTING: Self = Self::counting_from(0);

    /// As a table of positions, this leaves out every lane.
    pub const HOLES: Self = Self([i8::MAX as u8; MAX_BYTES]);

    const fn counting_from(first: usize) -> Self {
        let mut lanes = [0; MAX_BYTES];
        let mut lane = 0;
        while lane < MAX_BYTES {
            lanes[lane] = (first + lane) as u8;
            lane += 1;
        }
        Self(lanes)
    }

    /// Marks an entry that takes a lane. The two bits suit every instruction set: AVX-512 selects a source by
    /// bit 6, and the others blend or clear by the sign.
    const TAKEN: u8 = 0xC0;

    /// Makes this table take lane `from` of its source into lane `to`.
    fn take(&mut self, to: usize, from: usize) {
        self.0[to] = Self::TAKEN | from as u8;
    }
}

/// Rearranges the lanes of a vector.
pub(super) trait Shuffle {
    type Vector: Copy;
    const BYTES: usize;
    /// The bytes in a lane.
    const GRAIN: usize;

    unsafe fn load(from: *const u8) -> Self::Vector;
    /// Assembly hides an address from the optimiser, so this leaves the addition to the load.
    #[inline(always)]
    unsafe fn load_at(from: *const u8, offset: isize) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { Self::load(from.wrapping_offset(offset)) }
    }
    unsafe fn store(to: *mut u8, value: Self::Vector);
    unsafe fn table(lanes: &Lanes) -> Self::Vector;
    /// The lanes of `source` that `table` takes, as a start for `merge`.
    unsafe fn permute(source: Self::Vector, table: Self::Vector) -> Self::Vector;
    /// Adds the lanes of `source` that `table` takes, which no earlier table took.
    unsafe fn merge(so_far: Self::Vector, source: Self::Vector, table: Self::Vector) -> Self::Vector;
}

/// Touches chosen lanes only. For these sets `permute` also takes a table of plain lane numbers.
pub(super) trait Masked: Shuffle {
    type Mask: Copy;

    /// The lanes whose entry in `table` is below `limit`.
    unsafe fn below(table: Self::Vector, limit: usize) -> Self::Mask;
    unsafe fn load_masked(from: *const u8, mask: Self::Mask) -> Self::Vector;
    unsafe fn store_masked(to: *mut u8, mask: Self::Mask, value: Self::Vector);
    /// Moves the lanes at `typed` whose bits are set in `lanes` to or from adjacent lanes at `packed`.
    unsafe fn compact<const PACK: bool>(typed: *mut u8, packed: *mut u8, lanes: u64);
}

/// Treats a vector as independent 16-byte lanes.
pub(super) trait Tile {
    type Vector: Copy;
    const LANES: usize;

    /// Whatever `bytes` hold, as a value.
    unsafe fn freeze(bytes: MaybeUninit<Self::Vector>) -> Self::Vector;

    /// Loads lane `i` from `from + i * pitch`. These must be data, which may be padding but not a hole.
    #[inline(always)]
    unsafe fn load_lanes(from: *const u8, pitch: isize) -> Self::Vector {
        let mut bytes = MaybeUninit::<Self::Vector>::uninit();
        // SAFETY: the caller vouches for the lanes, which fill the vector.
        unsafe {
            for lane in 0..Self::LANES {
                let to = bytes.as_mut_ptr().cast::<u8>().add(16 * lane);
                moves::exact::<16>(step(from.cast_mut(), lane, pitch), to);
            }
            Self::freeze(bytes)
        }
    }

    unsafe fn store_lanes(to: *mut u8, value: Self::Vector);
    /// Within each lane, interleaves the `W`-byte elements of the low halves, and of the high halves.
    unsafe fn zip<const W: usize>(a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
}

/// Moves a run of whole lanes. If it fills at most `N` vectors, nothing else depends on its length.
#[inline(always)]
pub(super) unsafe fn masked_move<V: Masked, const N: usize>(from: *const u8, to: *mut u8, length: usize) {
    // Lane numbers are compared as bytes.
    if length > (N * V::BYTES).min(u8::MAX.into()) {
        // SAFETY: the caller's promise.
        return unsafe { moves::any(from, to, length) };
    }
    for vector in 0..N {
        let skip = vector * V::BYTES;
        // SAFETY: the mask keeps the lanes that lie inside the run.
        unsafe {
            let mask = V::below(V::table(&Lanes::counting_from(skip / V::GRAIN)), length / V::GRAIN);
            V::store_masked(to.wrapping_add(skip), mask, V::load_masked(from.wrapping_add(skip), mask));
        }
    }
}
