//! The plan of a copy.

use std::ops::Range;
use std::sync::Arc;

use super::choose::Chooser;
use super::effort::Effort;
use super::form::Form;
use super::items::ItemLoop;
use super::walk;
use crate::kernel::{Axis, Direction, Kernel, Target};
use crate::tree::Node;

/// The numbers of items that a plan is for: from one up to `most`.
#[derive(Clone, Copy)]
pub(crate) struct Counts {
    pub(super) item_size: usize,
    pub(super) most: usize,
}

impl Counts {
    /// The bytes in `count` items, if the plan is for so many.
    #[inline(always)]
    pub fn stream_size(self, count: usize) -> Option<usize> {
        (count.wrapping_sub(1) < self.most).then(|| count * self.item_size)
    }
}

/// The kernels for one direction, and for either one item or any greater number.
pub(crate) struct Plan {
    /// For whole items, and for pieces unless they have their own.
    kernel: Kernel,
    for_pieces: Option<Box<Kernel>>,
    /// Of the kernel's outer loop.
    iterations_per_item: usize,
    pub counts: Counts,
    direction: Direction,
    form: Arc<Form>,
}

impl Plan {
    /// `form` is that of a whole number of items.
    pub(super) fn new(tree: &Node, form: Arc<Form>, target: Target, effort: Effort) -> Self {
        let kernel = Chooser::new(target, effort).kernel(&form);
        let (item_size, direction) = (tree.size() as usize, target.direction);
        let most_items = form.size / item_size;
        // One item of a few fields needs no loop over them.
        let once = Axis::strided(1, 0, item_size);
        let is_record = effort == Effort::Everything && most_items == 1 && form.runs <= Kernel::MOST_BUNDLED;
        let (kernel, for_pieces) =
            match is_record.then(|| ItemLoop::new(target, &once, &form)?.bundled()).flatten() {
                Some(bundle) => (bundle, Some(Box::new(kernel))),
                None => (kernel, None),
            };
        Self {
            iterations_per_item: kernel.iterations() / most_items,
            kernel,
            for_pieces,
            counts: Counts { item_size, most: most_items },
            direction,
            form,
        }
    }

    /// The kernel that moves all of `count` items.
    pub(super) fn kernel_for(&self, count: usize) -> &Kernel {
        self.kernel.for_iterations(count * self.iterations_per_item)
    }

    /// Moves all of `count` items. `typed` is the first byte of the first.
    ///
    /// # Safety
    /// The plan must be for this many items, and both sides must be valid for them.
    #[inline(always)]
    pub unsafe fn run_whole(&self, typed: *mut u8, packed: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.kernel.run(typed, packed, 0, count * self.iterations_per_item) }
    }

    /// Moves `bytes` of the stream, which are not empty. `packed` is the place of the first of them.
    ///
    /// # Safety
    /// The bytes must lie within items that the plan is for, and both sides must be valid for them.
    #[inline]
    pub unsafe fn run(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) {
        let kernel = self.for_pieces.as_deref().unwrap_or(&self.kernel);
        // SAFETY: the caller's promise, and the kernel was chosen for this form.
        unsafe { walk::walk(&self.form, kernel, self.direction, typed, packed, bytes) }
    }
}
