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

impl Axis {
    pub fn strided(count: usize, stride: isize, packed_step: usize) -> Self {
        Self { count, stride, packed_step, ..Self::default() }
    }

    /// Whether the specialised kernels can read this axis's lists.
    pub fn is_narrow(&self) -> bool {
        !matches!(self.offsets, Some(Ints::Wide(_))) && !matches!(self.blocks, Some(Ints::Wide(_)))
    }

    /// The index of this kind of loop in the generated tables.
    pub(super) fn kind(&self) -> usize {
        self.offsets.is_some().into()
    }

    #[inline(always)]
    pub(super) fn narrow_offsets(&self) -> *const i32 {
        narrow(&self.offsets)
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
        Some(Ints::Narrow(entries)) => entries.as_ptr(),
        _ => std::ptr::null(),
    }
}
