//! From positions in the stream to offsets in typed memory. All arithmetic wraps, and offsets are two's complement.

use core::array::from_fn;
use core::hint::select_unpredictable;
use core::num::Wrapping;
use core::ops::{Add, Mul, Sub};

use crate::job::{CHAIN, Divisor, Job, Level, RUN};

/// A position or an offset.
pub trait Index: Copy + Ord + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    fn of(number: u64) -> Self;
    fn unsigned(self) -> u64;
    fn signed(self) -> i64;
    fn divided(self, divisor: Divisor) -> Self;
}

/// The numbers for each kind of kernel.
pub trait Width {
    type Index: Index;
}

macro_rules! indices {
    ($($type:ty, $signed:ty, |$number:ident, $divisor:ident| $quotient:expr;)*) => {$(
        impl Width for $type {
            type Index = Wrapping<$type>;
        }

        impl Index for Wrapping<$type> {
            #[inline(always)]
            fn of(number: u64) -> Self {
                Self(number as $type)
            }

            #[inline(always)]
            fn unsigned(self) -> u64 {
                self.0.into()
            }

            #[inline(always)]
            fn signed(self) -> i64 {
                (self.0 as $signed).into()
            }

            #[inline(always)]
            fn divided(self, $divisor: Divisor) -> Self {
                let $number = self.0;
                Self($quotient)
            }
        }
    )*};
}

indices! {
    u32, i32, |number, divisor| divisor.quotient(number);
    u64, i64, |number, divisor| match (number | divisor.value) >> 31 {
        0 => divisor.quotient(number as u32).into(),
        _ => number.checked_div(divisor.value).unwrap_or(0),
    };
}

/// How far one word has got.
#[derive(Clone, Copy)]
pub struct Cursor<I> {
    /// Within the term that `level` describes, or within the run.
    pub position: I,
    /// Of that term or run.
    pub offset: I,
    pub level: u32,
}

/// # Safety
/// The table must have this entry.
#[inline(always)]
unsafe fn entry<T>(tables: *const u8, table: u32, index: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe { tables.add(8 * table as usize).cast::<T>().add(index as usize).read() }
}

/// Takes each word into its part, where all parts are equal. The words go through every stage together, so that their
/// loads overlap.
///
/// # Safety
/// The positions must lie in the level's stream, and the tables must be its own.
#[inline(always)]
unsafe fn divide<I: Index, const N: usize>(
    level: Level,
    tables: *const u8,
    words: [Cursor<I>; N],
) -> [Cursor<I>; N] {
    let parts: [I; N] = from_fn(|k| words[k].position.divided(level.part));
    let places: [I; N] = match level.offsets {
        0 => from_fn(|k| parts[k] * I::of(level.stride as u64)),
        // SAFETY: these are the numbers of parts.
        offsets => from_fn(|k| unsafe { entry(tables, offsets, parts[k].unsigned()) }),
    };
    from_fn(|k| Cursor {
        position: words[k].position - parts[k] * I::of(level.part.value),
        offset: words[k].offset + places[k],
        level: level.next,
    })
}

/// The same for unequal parts.
#[inline(always)]
unsafe fn search<I: Index, const N: usize>(
    level: Level,
    tables: *const u8,
    words: [Cursor<I>; N],
) -> [Cursor<I>; N] {
    let Level { offsets, next, search, .. } = level;
    let bucket = |k: usize| words[k].position.unsigned().wrapping_shr(search.bucket_bits);
    // SAFETY: every index is that of a part, or of a position's bucket or the one after it.
    unsafe {
        let mut low: [u32; N] = from_fn(|k| entry(tables, search.buckets, bucket(k)));
        let mut high: [u32; N] = from_fn(|k| entry(tables, search.buckets, bucket(k) + 1));
        while (0..N).fold(false, |is_open, k| is_open | (low[k] < high[k])) {
            let middle: [u32; N] = from_fn(|k| high[k] - (high[k] - low[k]) / 2);
            let is_reached: [bool; N] =
                from_fn(|k| entry::<I>(tables, search.starts, middle[k].into()) <= words[k].position);
            low = from_fn(|k| select_unpredictable(is_reached[k], middle[k], low[k]));
            high = from_fn(|k| select_unpredictable(is_reached[k], high[k], middle[k].wrapping_sub(1)));
        }
        from_fn(|k| Cursor {
            position: words[k].position - entry(tables, search.starts, low[k].into()),
            offset: words[k].offset + entry(tables, offsets, low[k].into()),
            level: if search.members == 0 { next } else { entry(tables, search.members, low[k].into()) },
        })
    }
}

/// Follows each position down to its run.
///
/// # Safety
/// The positions must lie in the job's stream, and the tables must be its own.
#[inline(always)]
pub unsafe fn locate<I: Index, const N: usize, const HAS_TABLES: bool>(
    job: &Job,
    tables: *const u8,
    positions: [I; N],
) -> [Cursor<I>; N] {
    let zero = I::of(0);
    let mut words = from_fn(|k| Cursor { position: positions[k], offset: zero, level: job.next });
    // SAFETY: each level gets positions in its own stream, where zero always lies.
    unsafe {
        // With an index that varies, the job would be copied to slow memory.
        macro_rules! chain {
            ($($depth:literal)*) => {
                const { assert!([$($depth),*].len() == CHAIN) };
                $(if $depth < job.depth {
                    words = divide(job.chain[$depth], tables, words);
                })*
            };
        }
        chain!(0 1 2 3 4);
        // In a struct the words may part. Those that have reached the same level still go on together.
        loop {
            let least = (0..N).fold(RUN, |least, k| least.min(words[k].level));
            if !HAS_TABLES || least == RUN {
                return words;
            }
            let (level, is_there): (Level, [bool; N]) =
                (entry(tables, 0, least.into()), from_fn(|k| words[k].level == least));
            let own: [_; N] = from_fn(|k| Cursor {
                position: select_unpredictable(is_there[k], words[k].position, zero),
                ..words[k]
            });
            let moved = if level.search.buckets == 0 {
                divide(level, tables, own)
            } else {
                search(level, tables, own)
            };
            words = from_fn(|k| Cursor {
                position: select_unpredictable(is_there[k], moved[k].position, words[k].position),
                offset: select_unpredictable(is_there[k], moved[k].offset, words[k].offset),
                level: select_unpredictable(is_there[k], moved[k].level, words[k].level),
            });
        }
    }
}
