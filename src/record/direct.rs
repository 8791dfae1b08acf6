//! Copies field by field, in code that the compiler specialises for each record. For a few records this costs
//! less than a call into a plan.

use std::ptr;

use super::{FieldVisitor, Record};
use crate::Primitive;

/// Calls `visit` with the offset and the length of each number in a record.
struct EachNumber<V> {
    offset: usize,
    visit: V,
}

impl<V: FnMut(usize, usize)> FieldVisitor for EachNumber<V> {
    #[inline]
    fn primitive<P: Primitive>(&mut self) {
        (self.visit)(self.offset, size_of::<P>());
    }

    #[inline]
    fn array<F: Record>(&mut self, offset: usize, count: usize) {
        if F::PACKED_SIZE == 0 {
            return;
        }
        let parent = self.offset;
        for index in 0..count {
            self.offset = parent + offset + index * size_of::<F>();
            F::fields(self);
        }
        self.offset = parent;
    }
}

/// Returns the end of the bytes written.
///
/// # Safety
///
/// `packed` is valid for writing `T::PACKED_SIZE` bytes, outside `record`.
#[inline]
pub(super) unsafe fn pack<T: Record>(record: &T, mut packed: *mut u8) -> *mut u8 {
    let typed = ptr::from_ref(record).cast::<u8>();
    // SAFETY: `Record` promises that the numbers lie in the record and add up to `PACKED_SIZE`.
    let visit = |offset, length| unsafe {
        ptr::copy_nonoverlapping(typed.add(offset), packed, length);
        packed = packed.add(length);
    };
    T::fields(&mut EachNumber { offset: 0, visit });
    packed
}

/// Returns the end of the bytes read.
///
/// # Safety
///
/// `packed` is valid for reading `T::PACKED_SIZE` initialised bytes.
#[inline]
pub(super) unsafe fn unpack<T: Record>(mut packed: *const u8, record: &mut T) -> *const u8 {
    let typed = ptr::from_mut(record).cast::<u8>();
    // SAFETY: as in `pack`, and any bits are valid in those numbers.
    let visit = |offset, length| unsafe {
        ptr::copy_nonoverlapping(packed, typed.add(offset), length);
        packed = packed.add(length);
    };
    T::fields(&mut EachNumber { offset: 0, visit });
    packed
}
