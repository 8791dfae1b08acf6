//! Items that are too large for one loop: a few of their fields in each pass, over a block of items at a time.

use super::cache::LINE;
use super::dispatch::Routine;
use super::{Axis, Extra, Kernel};

/// A block should stay in the first-level cache from one pass to the next.
const BLOCK_BYTES: usize = 12 << 10;

/// A kernel for some bytes of every item.
pub(crate) struct Pass {
    /// The kernel's origin in an item, and in the item's stream.
    pub offset: isize,
    pub position: usize,
    pub kernel: Kernel,
}

impl Kernel {
    /// How many items along `outer` [`Self::passes`] should move out of order, if each has so many `runs`.
    pub fn pass_block(outer: &Axis, runs: usize) -> usize {
        let spread = if outer.offsets.is_some() { usize::MAX } else { outer.stride.unsigned_abs() };
        let footprint = spread.min(LINE * runs).max(outer.packed_step) + outer.packed_step;
        (BLOCK_BYTES / footprint).clamp(8, 64)
    }

    /// Runs `passes`, whose outer loop is `outer`, on each `block` of items.
    pub fn passes(outer: Axis, mut passes: Vec<Pass>, block: usize) -> Self {
        if let [Pass { offset: 0, position: 0, .. }] = passes[..] {
            return passes.remove(0).kernel;
        }
        assert!(block > 0);
        let routine = Routine { name: "passes", entry: run };
        Self { width: block, extra: Extra::Passes(passes), ..Self::new(routine, outer) }
    }
}

unsafe fn run(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let (Extra::Passes(passes), mut done) = (&kernel.extra, 0) else { unreachable!() };
    while done < count {
        let (items, packed) =
            (kernel.width.min(count - done), packed.wrapping_add(done * kernel.outer.packed_step));
        for Pass { offset, position, kernel } in passes {
            // SAFETY: these are some bytes of some of the caller's items.
            unsafe {
                kernel.run(
                    typed.wrapping_offset(*offset),
                    packed.wrapping_add(*position),
                    first + done,
                    items,
                )
            }
        }
        done += items;
    }
}
