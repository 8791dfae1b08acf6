//! Vectors of 32 bytes, permuted and masked in lanes of four.

use std::mem::MaybeUninit;

use super::intrinsics::*;
use super::{Ssse3, freeze, load};
use crate::kernel::vector::weave::Weaver;
use crate::kernel::vector::{Lanes, Masked, Shuffle, Tile};

pub(in crate::kernel) struct Avx2;

impl Shuffle for Avx2 {
    type Vector = __m256i;
    const BYTES: usize = 32;
    const GRAIN: usize = 4;

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn load(from: *const u8) -> __m256i {
        load!(ymm_reg, ["vmovdqu {v}, [{p}]"], p = in(reg) from)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn load_at(from: *const u8, offset: isize) -> __m256i {
        load!(ymm_reg, ["vmovdqu {v}, [{p} + {s}]"], p = in(reg) from, s = in(reg) offset)
    }

    #[inline(always)]
    unsafe fn store(to: *mut u8, value: __m256i) {
        _mm256_storeu_si256(to.cast(), value)
    }

    #[inline(always)]
    unsafe fn table(lanes: &Lanes) -> __m256i {
        widen(&lanes.0)
    }

    #[inline(always)]
    unsafe fn permute(source: __m256i, table: __m256i) -> __m256i {
        _mm256_permutevar8x32_epi32(source, table)
    }

    #[inline(always)]
    unsafe fn merge(so_far: __m256i, source: __m256i, table: __m256i) -> __m256i {
        let [so_far, taken, signs] = [so_far, Self::permute(source, table), table];
        let blend = _mm256_blendv_ps(
            _mm256_castsi256_ps(so_far),
            _mm256_castsi256_ps(taken),
            _mm256_castsi256_ps(signs),
        );
        _mm256_castps_si256(blend)
    }
}

impl Avx2 {
    /// Moves four runs of four bytes to adjacent places, with one store.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn gather(from: *const u8, offsets: [isize; 4], to: *mut u8) {
        let [a, b, c, d] =
            offsets.map(|at| load!(xmm_reg, ["vmovd {v}, [{p} + {s}]"], p = in(reg) from, s = in(reg) at));
        _mm_storeu_si128(to.cast(), _mm_unpacklo_epi64(_mm_unpacklo_epi32(a, b), _mm_unpacklo_epi32(c, d)));
    }
}

/// The first eight entries, with their signs.
#[inline(always)]
unsafe fn widen<const N: usize>(entries: &[u8; N]) -> __m256i {
    const { assert!(N >= 8) };
    _mm256_cvtepi8_epi32(_mm_loadl_epi64(entries.as_ptr().cast()))
}

/// AVX2 has no compress or expand, so each set of lanes has its tables here.
#[derive(Clone, Copy)]
struct Compaction {
    /// For each packed lane, its typed lane; negative where there is one.
    sources: [u8; 8],
    /// For each typed lane, its packed lane; negative where there is one.
    positions: [u8; 8],
}

static COMPACTIONS: [Compaction; 256] = {
    let mut all = [Compaction { sources: [0; 8], positions: [0; 8] }; 256];
    let mut index = 0usize;
    while index < 256 * 8 {
        let (lanes, lane) = (index / 8, index % 8);
        if lanes >> lane & 1 == 1 {
            let position = (lanes & ((1 << lane) - 1)).count_ones() as usize;
            all[lanes].sources[position] = 0x80 | lane as u8;
            all[lanes].positions[lane] = 0x80 | position as u8;
        }
        index += 1;
    }
    all
};

impl Masked for Avx2 {
    /// The sign of each lane.
    type Mask = __m256i;

    #[inline(always)]
    unsafe fn below(table: __m256i, limit: usize) -> __m256i {
        _mm256_cmpgt_epi32(_mm256_set1_epi32(limit as i32), table)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn load_masked(from: *const u8, mask: __m256i) -> __m256i {
        load!(ymm_reg, ["vpmaskmovd {v}, {m}, [{p}]"], m = in(ymm_reg) mask, p = in(reg) from)
    }

    #[inline(always)]
    unsafe fn store_masked(to: *mut u8, mask: __m256i, value: __m256i) {
        _mm256_maskstore_epi32(to.cast(), mask, value)
    }

    #[inline(always)]
    unsafe fn compact<const PACK: bool>(typed: *mut u8, packed: *mut u8, lanes: u64) {
        let compaction = &COMPACTIONS[usize::from(lanes as u8)];
        let (sources, positions) = (widen(&compaction.sources), widen(&compaction.positions));
        match PACK {
            true => Self::store_masked(
                packed,
                sources,
                Self::permute(Self::load_masked(typed, positions), sources),
            ),
            false => Self::store_masked(
                typed,
                positions,
                Self::permute(Self::load_masked(packed, sources), positions),
            ),
        }
    }
}

impl Tile for Avx2 {
    type Vector = __m256i;
    const LANES: usize = 2;

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn freeze(bytes: MaybeUninit<__m256i>) -> __m256i {
        freeze!(ymm_reg, bytes)
    }

    #[inline(always)]
    unsafe fn store_lanes(to: *mut u8, value: __m256i) {
        Self::store(to, value)
    }

    #[inline(always)]
    unsafe fn zip<const W: usize>(a: __m256i, b: __m256i) -> [__m256i; 2] {
        match W {
            1 => [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)],
            2 => [_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)],
            4 => [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)],
            _ => [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)],
        }
    }
}

/// The same vectors as two halves, each shuffled byte by byte.
pub(in crate::kernel) struct Avx2Halves;

impl Shuffle for Avx2Halves {
    type Vector = __m256i;
    const BYTES: usize = 32;
    const GRAIN: usize = 1;

    #[inline(always)]
    unsafe fn load(from: *const u8) -> __m256i {
        Avx2::load(from)
    }

    #[inline(always)]
    unsafe fn store(to: *mut u8, value: __m256i) {
        Avx2::store(to, value)
    }

    #[inline(always)]
    unsafe fn table(lanes: &Lanes) -> __m256i {
        _mm256_broadcastsi128_si256(Ssse3::table(lanes))
    }

    #[inline(always)]
    unsafe fn permute(source: __m256i, table: __m256i) -> __m256i {
        _mm256_shuffle_epi8(source, table)
    }

    #[inline(always)]
    unsafe fn merge(so_far: __m256i, source: __m256i, table: __m256i) -> __m256i {
        _mm256_or_si256(so_far, Self::permute(source, table))
    }
}

impl Weaver for Avx2Halves {
    const SPAN: usize = 16;

    #[inline(always)]
    unsafe fn blend(so_far: __m256i, source: __m256i, mask: __m256i) -> __m256i {
        _mm256_blendv_epi8(so_far, source, mask)
    }

    #[inline(always)]
    unsafe fn load_spans(from: *const u8, pitch: usize) -> __m256i {
        Avx2::load_lanes(from, pitch as isize)
    }

    #[inline(always)]
    unsafe fn store_spans(to: *mut u8, pitch: usize, value: __m256i) {
        _mm256_storeu2_m128i(to.add(pitch).cast(), to.cast(), value)
    }
}
