//! The generic walk: any range of the stream, as calls of kernels on whole iterations.

use std::ops::Range;

use super::form::Form;
use crate::kernel::{Direction, Kernel};

/// Moves `bytes` of the stream of `form`, which are not empty. `packed` is the place of the first of them.
///
/// # Safety
/// `kernel` must have been chosen for `form` and `direction`. Both sides must be valid for these bytes.
pub(super) unsafe fn walk(
    form: &Form,
    kernel: &Kernel,
    direction: Direction,
    typed: *mut u8,
    packed: *mut u8,
    bytes: Range<usize>,
) {
    if kernel.counts_bytes() {
        // SAFETY: these iterations are the caller's bytes.
        return unsafe { kernel.run(typed, packed, bytes.start, bytes.len()) };
    }
    let (length, split) = (bytes.len(), form.split(bytes));
    let partly = |(index, bytes): (usize, Range<usize>), packed| {
        let part = form.part(index);
        let typed = typed.wrapping_offset(part.offset as isize);
        // SAFETY: these are some of the caller's bytes, and a kernel's parts follow its form's.
        unsafe {
            match kernel.part(index) {
                Some(kernel) => walk(part.form, kernel, direction, typed, packed, bytes),
                None => direction.copy(typed.wrapping_add(bytes.start), packed, bytes.len()),
            }
        }
    };
    let head_length = split.head.as_ref().map_or(0, |(_, bytes)| bytes.len());
    if let Some(head) = split.head {
        partly(head, packed);
    }
    if !split.whole.is_empty() {
        // SAFETY: these iterations lie within the caller's bytes.
        unsafe { kernel.run(typed, packed.wrapping_add(head_length), split.whole.start, split.whole.len()) };
    }
    if let Some(tail) = split.tail {
        let start = length - tail.1.len();
        partly(tail, packed.wrapping_add(start));
    }
}
