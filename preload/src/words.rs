//! Handles and arrays of numbers, whose widths differ between MPIs and between the forms of a call.

use smallvec::SmallVec;

/// Any MPI's handle. MPICH's is an `int`, which C passes in the low half of a word, so see [`Abi::handle`].
///
/// [`Abi::handle`]: crate::abi::Abi::handle
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub isize);

impl Handle {
    /// The handle, mixed so that the high bits depend on all of it.
    #[inline(always)]
    pub fn mixed(self) -> u64 {
        (self.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// A C array of signed numbers or handles, of 4 or 8 bytes each.
#[derive(Clone, Copy)]
pub struct Array {
    start: *mut u8,
    pub width: usize,
}

impl Array {
    pub fn new(start: *mut u8, width: usize) -> Self {
        Self { start, width }
    }

    pub fn of<T>(start: *const T) -> Self {
        Self::new(start.cast_mut().cast(), size_of::<T>())
    }

    pub fn pointer<T>(self) -> *mut T {
        self.start.cast()
    }

    pub fn is_null(self) -> bool {
        self.start.is_null()
    }

    /// # Safety
    /// The array must have this entry.
    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> i64 {
        // SAFETY: the caller's promise.
        unsafe {
            match self.width {
                4 => self.pointer::<i32>().add(index).read().into(),
                _ => self.pointer::<i64>().add(index).read_unaligned(),
            }
        }
    }

    /// # Safety
    /// The array must have this entry.
    #[inline(always)]
    pub unsafe fn handle(self, index: usize) -> Handle {
        // SAFETY: the caller's promise.
        Handle(unsafe { self.get(index) } as isize)
    }

    /// # Safety
    /// The array must have this entry, and be writable.
    #[inline(always)]
    pub unsafe fn set(self, index: usize, value: i64) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.width {
                4 => self.pointer::<i32>().add(index).write(value as i32),
                _ => self.pointer::<i64>().add(index).write_unaligned(value),
            }
        }
    }
}

/// Memory for arrays that are given to the MPI. Short ones need no allocation.
#[derive(Default)]
pub struct Scratch(SmallVec<u64, 24>);

impl Scratch {
    /// Uninitialised arrays of these lengths and widths, which are valid until `self` is used again or moved.
    #[inline(always)]
    pub fn arrays<const N: usize>(&mut self, shapes: [(usize, usize); N]) -> Option<[Array; N]> {
        let words = |(length, width): (usize, usize)| length.saturating_mul(width).div_ceil(8);
        self.0.try_reserve(shapes.into_iter().map(words).fold(0, usize::saturating_add)).ok()?;
        let mut next = self.0.as_mut_ptr();
        Some(shapes.map(|shape| {
            let array = Array::new(next.cast(), shape.1);
            next = next.wrapping_add(words(shape));
            array
        }))
    }
}
