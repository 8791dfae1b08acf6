//! One loop of a kernel.

use crate::ints::Ints;

/// Where the iterations of a loop lie in typed memory and in the stream.
#[derive(Clone, Default)]
pub(crate) struct Axis {
    pub count: usize,
    /// Typed bytes from one iteration to the next, unless `offsets` places them.
    pub stride: isize,
    pub offsets: Option<Ints>,
    /// The length of each iteration, in units of `packed_step`, if they differ.
    pub blocks: Option<Ints>,
    /// The stream's bytes from one iteration to the next.
    pub packed_step: usize,
}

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
    pub fn strided(count: usize, stride: isize, packed_step: usize) -> Self {
        Self { count, stride, packed_step, ..Self::default() }
    }

    /// Whether the specialised kernels can read this axis's lists.
    pub fn is_narrow(&self) -> bool {
        self.offsets.iter().chain(&self.blocks).all(Ints::is_narrow)
    }

    /// The index of this kind of loop in the generated tables.
    pub(super) fn kind(&self) -> usize {
        self.offsets.is_some().into()
    }

    #[inline(always)]
    pub(super) fn narrow_offsets(&self) -> *const i32 {
        narrow(&self.offsets)
    }

    pub(super) fn narrow_list(&self) -> &[i32] {
        if let Some(Ints::Narrow(entries)) = &self.offsets { entries } else { &[] }
    }

    #[inline(always)]
    pub(super) fn narrow_blocks(&self) -> *const i32 {
        narrow(&self.blocks)
    }

    #[inline]
    pub(super) fn offset(&self, index: usize) -> isize {
        self.offsets.as_ref().map_or(0, |offsets| offsets.get(index) as isize)
    }

    #[inline]
    pub(super) fn block(&self, index: usize) -> usize {
        self.blocks.as_ref().map_or(1, |blocks| blocks.get(index) as usize)
    }
}

#[inline(always)]
fn narrow(list: &Option<Ints>) -> *const i32 {
    match list {
        Some(Ints::Narrow(entries)) => entries[..].as_ptr(),
        _ => std::ptr::null(),
    }
}
