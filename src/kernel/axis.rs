//! One loop of a kernel.

/// Where the iterations of a loop lie in typed memory and in the stream.
///
/// A list is borrowed without a lifetime, so that the direct tier and a plan can use the same operands. Whoever
/// runs a kernel promises that its lists are alive.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub count: usize,
    /// Typed bytes from one iteration to the next, unless `offsets` places them.
    pub stride: isize,
    /// Null, or an offset for each iteration.
    pub(super) offsets: *const i32,
    /// The length of each iteration in units of `packed_step`, if they differ, and otherwise null.
    pub(super) lengths: *const i32,
    /// The stream's bytes from one iteration to the next.
    pub packed_step: usize,
}

// SAFETY: the lists are only read.
unsafe impl Send for Axis {}
// SAFETY: as above.
unsafe impl Sync for Axis {}

/// `typed` advanced by `iterations` strides. Addresses wrap, as absolute ones need on 32-bit machines.
#[inline(always)]
pub(super) fn step(typed: *mut u8, iterations: usize, stride: isize) -> *mut u8 {
    typed.wrapping_offset(stride.wrapping_mul(iterations as isize))
}

/// The same pointer, hidden from the optimiser. Without this it gives each move of an unrolled loop a running
/// address of its own, and spills them.
#[inline(always)]
pub(super) fn opaque(#[allow(unused_mut)] mut place: *mut u8) -> *mut u8 {
    #[cfg(all(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) place, options(readonly, nostack, preserves_flags));
    }
    place
}

impl Axis {
    #[inline]
    pub const fn strided(count: usize, stride: isize, packed_step: usize) -> Self {
        Self { count, stride, offsets: std::ptr::null(), lengths: std::ptr::null(), packed_step }
    }

    /// One run of so many bytes.
    #[inline]
    pub const fn once(width: usize) -> Self {
        Self::strided(1, 0, width)
    }

    #[inline]
    pub fn listed(offsets: &[i32], packed_step: usize) -> Self {
        Self { offsets: offsets.as_ptr(), ..Self::strided(offsets.len(), 0, packed_step) }
    }

    /// Blocks of `lengths[i] * unit` bytes of the stream.
    #[inline]
    pub fn ragged(offsets: &[i32], lengths: &[i32], unit: usize) -> Self {
        assert_eq!(offsets.len(), lengths.len());
        Self { lengths: lengths.as_ptr(), ..Self::listed(offsets, unit) }
    }

    #[inline]
    pub fn is_listed(&self) -> bool {
        !self.offsets.is_null()
    }

    #[inline]
    pub fn is_ragged(&self) -> bool {
        !self.lengths.is_null()
    }

    /// The index of this kind of loop in the generated tables: hvector, blkhindx or hindexed.
    #[inline]
    pub(super) fn kind(&self) -> usize {
        usize::from(self.is_listed()) + usize::from(self.is_ragged())
    }

    /// Where iteration `index` lies, if iteration 0 has its origin at `typed`.
    ///
    /// # Safety
    /// The iteration must exist, and any list must be alive.
    #[inline(always)]
    pub unsafe fn place(&self, typed: *mut u8, index: usize) -> *mut u8 {
        match self.is_listed() {
            // SAFETY: the caller's promise.
            true => typed.wrapping_offset(unsafe { *self.offsets.add(index) } as isize),
            false => step(typed, index, self.stride),
        }
    }

    /// The length of iteration `index`, in units of `packed_step`. The contract is that of [`Self::place`].
    #[inline(always)]
    pub(super) unsafe fn units(&self, index: usize) -> usize {
        // SAFETY: the caller's promise.
        if self.is_ragged() { unsafe { *self.lengths.add(index) as usize } } else { 1 }
    }
}
