//! Turns the arguments of a `_c` call into those of its older form.
//!
//! mpi4py uses a `_c` function wherever the process has one, and with this library it always has. So where the MPI
//! lacks them, they must still work.

use std::ffi::c_int;

use smallvec::SmallVec;

use crate::words::{Array, Handle};

/// Open MPI's `MPI_Count` is a `long`, so on i686 a program gives a `_c` call the arguments of the older form.
#[inline(always)]
pub fn has_narrow_counts() -> bool {
    cfg!(target_arch = "x86") && std::ptr::eq(crate::host::host().abi, &crate::abi::OPEN_MPI)
}

/// Arguments as they lie on i686's stack, side by side, to be read again as other types.
#[derive(Default)]
pub struct StackedArguments {
    bytes: SmallVec<u8, 96>,
    read: usize,
}

impl StackedArguments {
    /// # Safety
    /// `T` must have no padding.
    pub unsafe fn push<T>(&mut self, argument: T) {
        // SAFETY: the caller's promise.
        self.bytes.extend(unsafe {
            std::slice::from_raw_parts((&raw const argument).cast::<u8>(), size_of::<T>())
        });
    }

    /// # Safety
    /// The next bytes must be a `T`.
    pub unsafe fn next<T>(&mut self) -> T {
        let start = self.read;
        self.read += size_of::<T>();
        // SAFETY: the caller's promise.
        unsafe { self.bytes[start..self.read].as_ptr().cast::<T>().read_unaligned() }
    }
}

/// A count or a displacement of the call's form.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Number<T>(pub T);

/// A pointer to one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Position<T>(pub *mut T);

/// One for each block of the buffer that is sent from if `SIDE` is 0, and otherwise of the other.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct List<T, const SIDE: usize>(pub *const T);

impl<T, const SIDE: usize> From<Array> for List<T, SIDE> {
    fn from(array: Array) -> Self {
        Self(array.pointer())
    }
}

pub trait Narrow: Copy {
    /// Owns what the narrow argument points to.
    type Kept;
    type Narrow;

    /// `None` if a number does not fit. It needs an argument of a call whose two buffers have so many `blocks`.
    unsafe fn keep(self, blocks: [usize; 2]) -> Option<Self::Kept>;

    fn narrow(kept: &mut Self::Kept) -> Self::Narrow;
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl Narrow for $type {
            type Kept = Self;
            type Narrow = Self;

            unsafe fn keep(self, _: [usize; 2]) -> Option<Self> {
                Some(self)
            }

            fn narrow(kept: &mut Self) -> Self {
                *kept
            }
        }
    )*};
}

unchanged!(c_int, Handle, *mut u8, *mut c_int, *const Handle, *const isize);

impl Narrow for Number<i64> {
    type Kept = c_int;
    type Narrow = Number<c_int>;

    unsafe fn keep(self, _: [usize; 2]) -> Option<c_int> {
        self.0.try_into().ok()
    }

    fn narrow(kept: &mut c_int) -> Self::Narrow {
        Number(*kept)
    }
}

/// Writes the position back when the call is over.
pub struct KeptPosition(c_int, *mut i64);

impl Drop for KeptPosition {
    fn drop(&mut self) {
        // SAFETY: `keep` has read it.
        unsafe { *self.1 = self.0.into() };
    }
}

impl Narrow for Position<i64> {
    type Kept = KeptPosition;
    type Narrow = Position<c_int>;

    unsafe fn keep(self, _: [usize; 2]) -> Option<KeptPosition> {
        // SAFETY: it is the call's, unless it is null.
        Some(KeptPosition((*unsafe { self.0.as_ref() }?).try_into().ok()?, self.0))
    }

    fn narrow(kept: &mut KeptPosition) -> Self::Narrow {
        Position(&raw mut kept.0)
    }
}

impl<T: Copy + TryInto<c_int>, const SIDE: usize> Narrow for List<T, SIDE> {
    type Kept = Option<SmallVec<c_int, 16>>;
    type Narrow = List<c_int, SIDE>;

    unsafe fn keep(self, blocks: [usize; 2]) -> Option<Self::Kept> {
        // SAFETY: the list is the call's, and has an entry for each block.
        let entries = (0..blocks[SIDE]).map(|block| unsafe { *self.0.add(block) }.try_into().ok());
        if self.0.is_null() { Some(None) } else { entries.collect::<Option<_>>().map(Some) }
    }

    fn narrow(kept: &mut Self::Kept) -> Self::Narrow {
        List(kept.as_ref().map_or(std::ptr::null(), |entries| entries.as_ptr()))
    }
}
