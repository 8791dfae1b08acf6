//! C's pointers as results and arrays.

use std::ptr::NonNull;
use std::{hint, slice};

use dtpack::Error;

use crate::fault::{Fault, Outcome};

/// From this length on, a list is checked against the memory that its copy would need.
const SUSPICIOUS_LENGTH: usize = 1 << 24;

/// A pointer through which C receives a result.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

/// An [`Out`] that is not null. Calls make theirs first, so that a failure has changed nothing.
pub(crate) struct Place<T>(NonNull<T>);

impl<T> Out<T> {
    /// # Safety
    /// The pointer must be null, or valid for a write when the result is passed to a function of this crate.
    pub unsafe fn new(pointer: *mut T) -> Self {
        Self(pointer)
    }

    #[inline(always)]
    pub(crate) fn required(self, name: &'static str) -> Outcome<Place<T>> {
        NonNull::new(self.0).map(Place).ok_or(Fault::Null(name))
    }
}

impl<T> Place<T> {
    #[inline(always)]
    pub fn set(self, value: T) -> Outcome {
        // SAFETY: the promise of `Out::new`, which for C is part of the C contract.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }
}

/// The pointer to an array with at least one entry, if a slice may be made of it.
#[inline]
pub(crate) fn array_start<T>(name: &'static str, start: *const T) -> Outcome<NonNull<T>> {
    let start = NonNull::new(start.cast_mut()).ok_or(Fault::Null(name))?;
    if start.is_aligned() { Ok(start) } else { Err(Fault::MisalignedArray(name)) }
}

/// A constructor's array, which may be null if it is empty.
///
/// # Safety
/// `start` must be null or point to `count` entries that stay unchanged for `'a`.
#[inline]
pub(crate) unsafe fn list<'a, T>(name: &'static str, start: *const T, count: isize) -> Outcome<&'a [T]> {
    let length =
        usize::try_from(count).map_err(|_| Error::Negative { what: "count", value: count as i64 })?;
    if length == 0 {
        return Ok(&[]);
    }
    let start = array_start(name, start)?;
    if length >= SUSPICIOUS_LENGTH {
        check_room_for::<T>(length)?;
    }
    // SAFETY: the pointer is aligned and the size fits `isize`; the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(start.as_ptr(), length) })
}

/// A wild count is refused here, before anything reads past the end of the caller's array.
#[cold]
fn check_room_for<T>(length: usize) -> Outcome {
    let mut copy = Vec::<T>::new();
    copy.try_reserve_exact(length).map_err(|_| Error::OutOfMemory { length })?;
    hint::black_box(copy);
    Ok(())
}
