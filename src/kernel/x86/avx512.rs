//! Vectors of 64 bytes, permuted and masked byte by byte.

use std::mem::MaybeUninit;

use super::intrinsics::*;
use super::{freeze, load};
use crate::kernel::vector::weave::Weaver;
use crate::kernel::vector::{Lanes, Masked, Shuffle, Tile};

pub(in crate::kernel) struct Avx512;

impl Shuffle for Avx512 {
    type Vector = __m512i;
    const BYTES: usize = 64;
    const GRAIN: usize = 1;

    #[inline]
    #[target_feature(enable = "avx512bw")]
    unsafe fn load(from: *const u8) -> __m512i {
        load!(zmm_reg, ["vmovdqu64 {v}, [{p}]"], p = in(reg) from)
    }

    #[inline(always)]
    unsafe fn store(to: *mut u8, value: __m512i) {
        _mm512_storeu_si512(to.cast(), value)
    }

    #[inline(always)]
    unsafe fn table(lanes: &Lanes) -> __m512i {
        _mm512_loadu_si512(lanes.0.as_ptr().cast())
    }

    #[inline(always)]
    unsafe fn permute(source: __m512i, table: __m512i) -> __m512i {
        _mm512_permutexvar_epi8(table, source)
    }

    #[inline(always)]
    unsafe fn merge(so_far: __m512i, source: __m512i, table: __m512i) -> __m512i {
        _mm512_permutex2var_epi8(so_far, table, source)
    }
}

impl Masked for Avx512 {
    type Mask = __mmask64;

    #[inline(always)]
    unsafe fn below(table: __m512i, limit: usize) -> __mmask64 {
        _mm512_cmplt_epu8_mask(table, _mm512_set1_epi8(limit as i8))
    }

    #[inline]
    #[target_feature(enable = "avx512bw")]
    unsafe fn load_masked(from: *const u8, mask: __mmask64) -> __m512i {
        load!(zmm_reg, ["vmovdqu8 {v}{{{k}}}{{z}}, [{p}]"], k = in(kreg) mask, p = in(reg) from)
    }

    #[inline(always)]
    unsafe fn store_masked(to: *mut u8, mask: __mmask64, value: __m512i) {
        _mm512_mask_storeu_epi8(to.cast(), mask, value)
    }

    #[inline(always)]
    unsafe fn compact<const PACK: bool>(typed: *mut u8, packed: *mut u8, lanes: u64) {
        // In registers: the forms that compress straight to memory are slow on Zen 4.
        let adjacent = Self::below(Self::table(&Lanes::COUNTING), lanes.count_ones() as usize);
        match PACK {
            true => Self::store_masked(
                packed,
                adjacent,
                _mm512_maskz_compress_epi8(lanes, Self::load_masked(typed, lanes)),
            ),
            false => Self::store_masked(
                typed,
                lanes,
                _mm512_maskz_expand_epi8(lanes, Self::load_masked(packed, adjacent)),
            ),
        }
    }
}

impl Tile for Avx512 {
    type Vector = __m512i;
    const LANES: usize = 4;

    #[inline]
    #[target_feature(enable = "avx512bw")]
    unsafe fn freeze(bytes: MaybeUninit<__m512i>) -> __m512i {
        freeze!(zmm_reg, bytes)
    }

    #[inline(always)]
    unsafe fn store_lanes(to: *mut u8, value: __m512i) {
        Self::store(to, value)
    }

    #[inline(always)]
    unsafe fn zip<const W: usize>(a: __m512i, b: __m512i) -> [__m512i; 2] {
        match W {
            1 => [_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b)],
            2 => [_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b)],
            4 => [_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b)],
            _ => [_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)],
        }
    }
}

impl Weaver for Avx512 {
    #[inline(always)]
    unsafe fn blend(so_far: __m512i, source: __m512i, mask: __m512i) -> __m512i {
        _mm512_or_si512(_mm512_andnot_si512(mask, so_far), _mm512_and_si512(mask, source))
    }
}
