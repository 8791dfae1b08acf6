//! Moves field by field, in code that the compiler specialises for each record. It needs no type and no plan.

use std::num::Wrapping;
use std::ops::Add;
use std::ptr;

use super::{FieldVisitor, Record};
use crate::{Direction, Element, Primitive};

/// Calls `visit` with the offset, the length and the element of each number in a record.
struct EachNumber<V> {
    offset: usize,
    /// Whether an array of numbers is visited at once, as bytes.
    joins_arrays: bool,
    visit: V,
}

impl<V: FnMut(usize, usize, Element)> FieldVisitor for EachNumber<V> {
    #[inline(always)]
    fn primitive<P: Primitive>(&mut self) {
        (self.visit)(self.offset, size_of::<P>(), P::ELEMENT);
    }

    #[inline(always)]
    fn array<F: Record>(&mut self, offset: usize, count: usize) {
        let parent = self.offset;
        if F::IS_NUMBERS && self.joins_arrays {
            (self.visit)(parent + offset, count * size_of::<F>(), Element::Byte);
        } else if F::PACKED_SIZE > 0 {
            for index in 0..count {
                self.offset = parent + offset + index * size_of::<F>();
                F::fields(self);
            }
            self.offset = parent;
        }
    }
}

/// Copies `count` consecutive records, and returns the end of their packed bytes.
///
/// # Safety
/// Both sides must be valid for them in this direction, and must not overlap.
#[inline(always)]
pub(super) unsafe fn copy<R: Record>(
    direction: Direction,
    typed: *mut u8,
    count: usize,
    mut packed: *mut u8,
) -> *mut u8 {
    let mut numbers = EachNumber {
        offset: 0,
        joins_arrays: true,
        // SAFETY: `Record` promises that the numbers lie in the record and add up to `PACKED_SIZE`.
        visit: |offset, length, _| unsafe {
            let (source, target) = direction.orient(typed.add(offset), packed);
            ptr::copy_nonoverlapping(source, target, length);
            packed = packed.add(length);
        },
    };
    numbers.array::<R>(0, count);
    packed
}

/// The same, but it adds to the destination. The record must pass [`can_add`], and both sides must be initialised.
#[inline(always)]
pub(super) unsafe fn add<R: Record>(
    direction: Direction,
    typed: *mut u8,
    count: usize,
    mut packed: *mut u8,
) -> *mut u8 {
    let mut numbers = EachNumber {
        offset: 0,
        joins_arrays: false,
        // SAFETY: as in `copy`, and the sum is that of this element.
        visit: |offset, length, element| unsafe {
            let (source, target) = direction.orient(typed.add(offset), packed);
            if let Some(sum) = sum_of(element) {
                sum(source, target);
            }
            packed = packed.add(length);
        },
    };
    numbers.array::<R>(0, count);
    packed
}

#[inline(always)]
fn sum_of(element: Element) -> Option<unsafe fn(*const u8, *mut u8)> {
    #[inline(always)]
    unsafe fn sum<T: Add<Output = T>>(source: *const u8, target: *mut u8) {
        let (source, target) = (source.cast::<T>(), target.cast::<T>());
        // SAFETY: the caller gives two such numbers.
        unsafe { target.write_unaligned(source.read_unaligned() + target.read_unaligned()) }
    }
    Some(match element {
        Element::F32 => sum::<f32>,
        Element::F64 => sum::<f64>,
        Element::I32 | Element::U32 => sum::<Wrapping<u32>>,
        Element::I64 | Element::U64 => sum::<Wrapping<u64>>,
        _ => return None,
    })
}

/// Whether the record has only the commonest numbers. The engine adds all others.
#[inline(always)]
pub(super) fn can_add<R: Record>() -> bool {
    struct All(bool);

    impl FieldVisitor for All {
        #[inline(always)]
        fn primitive<P: Primitive>(&mut self) {
            self.0 &= sum_of(P::ELEMENT).is_some();
        }

        #[inline(always)]
        fn array<F: Record>(&mut self, _: usize, _: usize) {
            F::fields(self);
        }
    }

    let mut all = All(true);
    R::fields(&mut all);
    all.0
}
