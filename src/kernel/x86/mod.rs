//! The vector traits on x86, for 32 and 64 bits alike.
//!
//! The contract of every method is its trait's, and each body is that one operation.
#![allow(unsafe_op_in_unsafe_fn, reason = "see above")]

mod avx2;
mod avx512;
mod sse;

#[cfg(target_arch = "x86")]
use std::arch::x86 as intrinsics;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as intrinsics;

pub(super) use avx2::{Avx2, Avx2Halves};
pub(super) use avx512::Avx512;
pub(super) use sse::{Sse2, Ssse3};

use super::Isa;

/// The features here are the ones that `codegen` enables. Each level includes those below.
pub(super) fn has(isa: Isa) -> bool {
    macro_rules! detected {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    match isa {
        Isa::Sse2 => detected!("sse2"),
        Isa::Ssse3 => has(Isa::Sse2) && detected!("ssse3"),
        Isa::Avx2 => has(Isa::Ssse3) && detected!("avx2", "bmi2", "popcnt"),
        Isa::Avx512 => has(Isa::Avx2) && detected!("avx512bw", "avx512vl", "avx512vbmi", "avx512vbmi2"),
        _ => false,
    }
}

#[inline(always)]
pub(super) fn prefetch(place: *const u8) {
    #[cfg(all(target_feature = "sse", not(miri)))]
    // SAFETY: a hint neither faults nor changes memory.
    unsafe {
        intrinsics::_mm_prefetch::<{ intrinsics::_MM_HINT_T0 }>(place.cast())
    }
}

/// Evaluates to the vector that the instructions load into `{v}`.
macro_rules! load {
    ($class:ident, [$($instruction:literal),+], $($operands:tt)*) => {{
        let value;
        std::arch::asm!(
            $($instruction,)+
            v = out($class) value,
            $($operands)*,
            options(pure, readonly, nostack, preserves_flags)
        );
        value
    }};
}

/// Evaluates to whatever the vector `$bytes` holds.
macro_rules! freeze {
    ($class:ident, $bytes:expr) => {{
        let value;
        std::arch::asm!("/* {} */", inout($class) $bytes => value, options(pure, nomem, nostack, preserves_flags));
        value
    }};
}
use {freeze, load};
