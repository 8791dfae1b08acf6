//! Items that are too large for one loop: a few of their fields in each pass, over a block of items at a time.

use super::cache::LINE;
use super::{Axis, Kernel, Operands, Routine};

/// A block should stay in the first-level cache from one pass to the next.
const BLOCK_BYTES: usize = 12 << 10;

/// A kernel for some bytes of every item.
pub(crate) struct Pass {
    /// The kernel's origin in an item, and in the item's stream.
    pub offset: isize,
    pub position: usize,
    pub kernel: Kernel,
}

struct Passes {
    passes: Vec<Pass>,
    item_size: usize,
    block: usize,
}

impl Operands for Passes {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.passes.iter().for_each(|pass| pass.kernel.names(visit));
    }
}

/// How many items along `outer` should be moved out of order, if each has so many `runs`.
pub(crate) fn block(outer: &Axis, runs: usize) -> usize {
    let spread = if outer.is_listed() { usize::MAX } else { outer.stride.unsigned_abs() };
    let footprint = spread.min(LINE * runs).max(outer.packed_step).saturating_add(outer.packed_step);
    (BLOCK_BYTES / footprint).clamp(8, 64)
}

/// Runs `passes`, whose outer loop is `outer`, on each `block` of items.
pub(crate) fn kernel(outer: Axis, mut passes: Vec<Pass>, block: usize) -> Option<Kernel> {
    if let [Pass { offset: 0, position: 0, .. }] = passes[..] {
        return Some(passes.pop()?.kernel);
    }
    assert!(block > 0);
    let passes = Passes { passes, item_size: outer.packed_step, block };
    Kernel::along(outer, &Routine { name: "passes", entry: each_block }, passes)
}

unsafe fn each_block(operands: &Passes, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let mut done = 0;
    while done < count {
        let (items, packed) =
            (operands.block.min(count - done), packed.wrapping_add(done * operands.item_size));
        for Pass { offset, position, kernel } in &operands.passes {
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
