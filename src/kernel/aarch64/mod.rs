//! The vector traits on 64-bit Arm.
//!
//! The contract of every method is its trait's, and each body is that one operation.
#![allow(unsafe_op_in_unsafe_fn, reason = "see above")]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::mem::MaybeUninit;

use super::Isa;
use super::vector::weave::Weaver;
use super::vector::{Lanes, Shuffle, Tile};

pub(super) fn has(isa: Isa) -> bool {
    isa == Isa::Neon && is_aarch64_feature_detected!("neon")
}

#[inline(always)]
pub(super) fn prefetch(place: *const u8) {
    // SAFETY: a hint neither faults nor changes memory.
    unsafe { asm!("prfm pldl1keep, [{}]", in(reg) place, options(readonly, nostack, preserves_flags)) }
}

pub(super) struct Neon;

impl Shuffle for Neon {
    type Vector = uint8x16_t;
    const BYTES: usize = 16;
    const GRAIN: usize = 1;

    #[inline]
    #[target_feature(enable = "neon")]
    unsafe fn load(from: *const u8) -> uint8x16_t {
        let value;
        asm!("ldr {v:q}, [{p}]", v = out(vreg) value, p = in(reg) from, options(pure, readonly, nostack, preserves_flags));
        value
    }

    #[inline(always)]
    unsafe fn store(to: *mut u8, value: uint8x16_t) {
        vst1q_u8(to, value)
    }

    #[inline(always)]
    unsafe fn table(lanes: &Lanes) -> uint8x16_t {
        // A lookup ignores entries above 15, so the marks move to the lanes that are not taken.
        veorq_u8(vld1q_u8(lanes.0.as_ptr()), vdupq_n_u8(0xC0))
    }

    #[inline(always)]
    unsafe fn permute(source: uint8x16_t, table: uint8x16_t) -> uint8x16_t {
        vqtbl1q_u8(source, table)
    }

    #[inline(always)]
    unsafe fn merge(so_far: uint8x16_t, source: uint8x16_t, table: uint8x16_t) -> uint8x16_t {
        vqtbx1q_u8(so_far, source, table)
    }
}

impl Tile for Neon {
    type Vector = uint8x16_t;
    const LANES: usize = 1;

    #[inline]
    #[target_feature(enable = "neon")]
    unsafe fn freeze(bytes: MaybeUninit<uint8x16_t>) -> uint8x16_t {
        let value;
        asm!("/* {:q} */", inout(vreg) bytes => value, options(pure, nomem, nostack, preserves_flags));
        value
    }

    #[inline(always)]
    unsafe fn store_lanes(to: *mut u8, value: uint8x16_t) {
        Self::store(to, value)
    }

    #[inline(always)]
    unsafe fn zip<const W: usize>(a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] {
        macro_rules! zip_as {
            ($widen:ident, $zip:ident, $narrow:ident) => {{
                let halves = $zip($widen(a), $widen(b));
                [$narrow(halves.0), $narrow(halves.1)]
            }};
        }
        match W {
            1 => [vzip1q_u8(a, b), vzip2q_u8(a, b)],
            2 => zip_as!(vreinterpretq_u16_u8, vzipq_u16, vreinterpretq_u8_u16),
            4 => zip_as!(vreinterpretq_u32_u8, vzipq_u32, vreinterpretq_u8_u32),
            _ => [vcombine_u8(vget_low_u8(a), vget_low_u8(b)), vcombine_u8(vget_high_u8(a), vget_high_u8(b))],
        }
    }
}

impl Weaver for Neon {
    #[inline(always)]
    unsafe fn blend(so_far: uint8x16_t, source: uint8x16_t, mask: uint8x16_t) -> uint8x16_t {
        vbslq_u8(mask, source, so_far)
    }
}
