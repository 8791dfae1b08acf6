//! Unpacking onto the end of a vector.

use std::marker::PhantomData;
use std::num::{Saturating, Wrapping};

use super::{Record, direct};
use crate::{Direction, Error, Result};

/// A record that can be made from its packed bytes alone.
///
/// The derive implements it. A struct with a skipped field must implement `Default`, which gives that field its value.
///
/// # Safety
/// Only the derive should implement this trait. After `start`, writing the packed fields must leave a valid value.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be made from its packed bytes alone",
    note = "a struct with a `#[dtpack(skip)]` field must implement `Default`, which gives that field its value"
)]
pub unsafe trait Receivable: Record {
    /// # Safety
    /// `place` must be valid for a write. It need not be aligned.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn start(_place: *mut Self) {}
}

// SAFETY: each entry is started.
#[diagnostic::do_not_recommend]
unsafe impl<T: Receivable, const N: usize> Receivable for [T; N] {
    #[inline(always)]
    unsafe fn start(place: *mut Self) {
        // SAFETY: the entries lie in the array.
        (0..N).for_each(|index| unsafe { T::start(place.cast::<T>().add(index)) });
    }
}

// SAFETY: it has no bytes.
#[diagnostic::do_not_recommend]
unsafe impl<T: ?Sized> Receivable for PhantomData<T> {}

macro_rules! transparent {
    ($($wrapper:ident)*) => {$(
        // SAFETY: the wrapper is `repr(transparent)`, and its field is public.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Receivable> Receivable for $wrapper<T> {
            #[inline(always)]
            unsafe fn start(place: *mut Self) {
                // SAFETY: it is the same place.
                unsafe { T::start(place.cast()) }
            }
        }
    )*};
}

transparent!(Wrapping Saturating);

/// Unpacks records onto the end of a vector.
///
/// ```
/// use dtpack::{Append, Pack};
///
/// let mut points = vec![[1u16, 2]];
/// assert_eq!(points.append_packed(&[[3u16, 4], [5, 6]].pack_to_vec()?)?, 2);
/// assert_eq!(points, [[1, 2], [3, 4], [5, 6]]);
/// # Ok::<(), dtpack::Error>(())
/// ```
pub trait Append<T> {
    /// Appends as many records as `packed` holds, and returns their number.
    ///
    /// # Errors
    /// The bytes can end [inside a record](Error::PartialRecord), and memory can run out.
    fn append_packed(&mut self, packed: &[u8]) -> Result<usize>
    where
        T: Receivable;
}

impl<T> Append<T> for Vec<T> {
    #[inline]
    fn append_packed(&mut self, packed: &[u8]) -> Result<usize>
    where
        T: Receivable,
    {
        let (found, each) = (packed.len(), T::PACKED_SIZE);
        found.is_multiple_of(each).ok_or(Error::PartialRecord { found, each })?;
        let count = found.checked_div(each).unwrap_or(0);
        self.try_reserve(count).map_err(|_| Error::OutOfMemory { length: count })?;
        let mut next = packed.as_ptr().cast_mut();
        // SAFETY: there is room for the records, and bytes for each. They are counted once they are all complete.
        unsafe {
            for place in &mut self.spare_capacity_mut()[..count] {
                T::start(place.as_mut_ptr());
                next = direct::copy::<T>(Direction::Unpack, place.as_mut_ptr().cast(), 1, next);
            }
            self.set_len(self.len() + count);
        }
        Ok(count)
    }
}
