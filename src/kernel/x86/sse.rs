//! Vectors of 16 bytes.

use std::mem::MaybeUninit;

use super::intrinsics::*;
use super::{freeze, load};
use crate::kernel::vector::weave::Weaver;
use crate::kernel::vector::{Lanes, Shuffle, Tile};

pub(in crate::kernel) struct Sse2;
pub(in crate::kernel) struct Ssse3;

impl Tile for Sse2 {
    type Vector = __m128i;
    const LANES: usize = 1;

    #[inline]
    #[target_feature(enable = "sse2")]
    unsafe fn freeze(bytes: MaybeUninit<__m128i>) -> __m128i {
        freeze!(xmm_reg, bytes)
    }

    #[inline(always)]
    unsafe fn store_lanes(to: *mut u8, value: __m128i) {
        _mm_storeu_si128(to.cast(), value)
    }

    #[inline(always)]
    unsafe fn zip<const W: usize>(a: __m128i, b: __m128i) -> [__m128i; 2] {
        match W {
            1 => [_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)],
            2 => [_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b)],
            4 => [_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b)],
            _ => [_mm_unpacklo_epi64(a, b), _mm_unpackhi_epi64(a, b)],
        }
    }
}

impl Shuffle for Ssse3 {
    type Vector = __m128i;
    const BYTES: usize = 16;
    const GRAIN: usize = 1;

    #[inline]
    #[target_feature(enable = "sse2")]
    unsafe fn load(from: *const u8) -> __m128i {
        load!(xmm_reg, ["movdqu {v}, [{p}]"], p = in(reg) from)
    }

    #[inline]
    #[target_feature(enable = "sse2")]
    unsafe fn load_at(from: *const u8, offset: isize) -> __m128i {
        load!(xmm_reg, ["movdqu {v}, [{p} + {s}]"], p = in(reg) from, s = in(reg) offset)
    }

    #[inline(always)]
    unsafe fn store(to: *mut u8, value: __m128i) {
        Sse2::store_lanes(to, value)
    }

    #[inline(always)]
    unsafe fn table(lanes: &Lanes) -> __m128i {
        // `pshufb` clears the lanes whose sign is set, so the mark is reversed.
        _mm_xor_si128(_mm_loadu_si128(lanes.0.as_ptr().cast()), _mm_set1_epi8(i8::MIN))
    }

    #[inline(always)]
    unsafe fn permute(source: __m128i, table: __m128i) -> __m128i {
        _mm_shuffle_epi8(source, table)
    }

    #[inline(always)]
    unsafe fn merge(so_far: __m128i, source: __m128i, table: __m128i) -> __m128i {
        _mm_or_si128(so_far, Self::permute(source, table))
    }
}

impl Weaver for Ssse3 {
    #[inline(always)]
    unsafe fn blend(so_far: __m128i, source: __m128i, mask: __m128i) -> __m128i {
        _mm_or_si128(_mm_andnot_si128(mask, so_far), _mm_and_si128(mask, source))
    }
}
