//! The generic walk: any range of the stream, as calls of kernels on whole iterations.

use std::ops::Range;

use super::form::{Form, Split};
use crate::kernel::{Direction, Kernel};

/// Moves `bytes` of the stream of `form`, which are not empty. `packed` is the place of the first of them.
///
/// # Safety
/// `kernel` must have been chosen for `form` and `direction`. Both sides must be valid for these bytes.
#[inline]
pub(super) unsafe fn walk(
    form: &Form,
    kernel: &Kernel,
    direction: Direction,
    typed: *mut u8,
    packed: *mut u8,
    bytes: Range<usize>,
) {
    // SAFETY: the caller's promise.
    unsafe { Job { form, kernel: Some(kernel), direction, typed, packed, bytes }.run() }
}

/// The arguments of [`walk`], whose contract each unsafe method has. A single run needs no kernel.
struct Job<'p> {
    form: &'p Form,
    kernel: Option<&'p Kernel>,
    direction: Direction,
    typed: *mut u8,
    packed: *mut u8,
    bytes: Range<usize>,
}

impl Job<'_> {
    /// This recurses, and does little else, so that the deepest type fits a small stack.
    unsafe fn run(&self) {
        // SAFETY: each step moves some of this job's bytes, and a kernel's parts follow its form's.
        unsafe {
            if self.run_at_once() {
                return;
            }
            let split = self.form.split(self.bytes.start..self.bytes.end);
            if let Some(head) = &split.head {
                self.part(head, 0).run();
            }
            self.run_whole(&split);
            if let Some(tail) = &split.tail {
                self.part(tail, self.bytes.len() - tail.1.end).run();
            }
        }
    }

    /// Does the job, if it can start and stop at any byte.
    #[inline]
    unsafe fn run_at_once(&self) -> bool {
        let (typed, packed, start, length) = (self.typed, self.packed, self.bytes.start, self.bytes.len());
        // SAFETY: these are the job's bytes.
        unsafe {
            match self.kernel {
                None => self.direction.copy(typed.wrapping_add(start), packed, length),
                Some(kernel) if kernel.counts_bytes() => kernel.run(typed, packed, start, length),
                Some(_) => return false,
            }
        }
        true
    }

    #[inline]
    unsafe fn run_whole(&self, split: &Split) {
        let packed = self.packed.wrapping_add(split.head.as_ref().map_or(0, |(_, bytes)| bytes.len()));
        if let Some(kernel) = self.kernel.filter(|_| !split.whole.is_empty()) {
            // SAFETY: these iterations lie within the job's bytes.
            unsafe { kernel.run(self.typed, packed, split.whole.start, split.whole.len()) };
        }
    }

    /// Some bytes of one part, which come after `skipped` bytes of this job.
    #[inline]
    fn part(&self, (index, bytes): &(usize, Range<usize>), skipped: usize) -> Self {
        let part = self.form.part(*index);
        Self {
            form: part.form,
            kernel: self.kernel.and_then(|kernel| kernel.part(*index)),
            direction: self.direction,
            typed: self.typed.wrapping_offset(part.offset as isize),
            packed: self.packed.wrapping_add(skipped),
            bytes: bytes.clone(),
        }
    }
}
