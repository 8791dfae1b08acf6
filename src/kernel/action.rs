//! What is done to each run. Copies, reductions and conversions differ in nothing else.

use super::element::Numbers;
use super::{Isa, Kernel, Nest, Target};

/// A longer run repays the call of a routine with the widest moves. With AVX-512 any run does, since that
/// routine takes no branch on a short length.
const LONGEST_INLINE_RUN: usize = 128;

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Copy(Target),
    Apply(Numbers),
}

impl Action {
    /// Does one run, which has `bytes` of the stream.
    ///
    /// # Safety
    /// Both sides must be valid for it, and must not overlap.
    #[inline(always)]
    pub unsafe fn on_run(&self, typed: *mut u8, packed: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Copy(target) if bytes <= LONGEST_INLINE_RUN && target.isa() != Isa::Avx512 => {
                    target.direction.copy(typed, packed, bytes)
                }
                Self::Copy(target) => {
                    (target.pick(target.nests().contig).entry)(&(), typed, packed, 0, bytes)
                }
                Self::Apply(numbers) => numbers.on_run(typed, packed, bytes),
            }
        }
    }

    /// # Safety
    /// As [`Kernel::run`], for the outer loop of `nest`.
    #[inline]
    pub unsafe fn on_nest(&self, nest: &Nest, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Copy(target) => nest.copy(*target, typed, packed, first, count),
                Self::Apply(numbers) => numbers.on_nest(nest, typed, packed, first, count),
            }
        }
    }

    pub fn run_kernel(&self, bytes: usize) -> Option<Kernel> {
        match self {
            Self::Copy(target) => Kernel::new(target.pick(target.nests().contig), (), bytes, 1),
            Self::Apply(numbers) => numbers.run_kernel(bytes),
        }
    }

    pub fn nest_kernel(&self, nest: Nest) -> Option<Kernel> {
        match self {
            Self::Copy(target) => Kernel::along(nest.outer, nest.plain_routine(*target), nest),
            Self::Apply(numbers) => numbers.nest_kernel(nest),
        }
    }
}
