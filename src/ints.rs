//! Lists of offsets and lengths, which the tree, the plan and the kernels share.

use num_traits::PrimInt;

use crate::heap::{Arc, UniqueArc, with_room};
use crate::{Error, Result};

/// A shared array that takes four bytes an entry where that is enough.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Ints {
    Narrow(Arc<[i32]>),
    Wide(Arc<[i64]>),
}

/// A long list of lengths comes with the total before one entry in this many, and seeking scans the rest.
pub(crate) const SAMPLE_INTERVAL: usize = 32;

/// What one pass over a list finds.
pub(crate) struct Survey {
    pub low: i64,
    pub high: i64,
    /// The bitwise OR of all entries.
    pub bits: i64,
    /// How many entries exceed the one before by exactly the step that was asked about.
    pub steps: usize,
}

/// Evaluates `$body` with `$slice` bound to the entries, whichever their width.
macro_rules! with_slice {
    ($ints:expr, $slice:ident => $body:expr) => {
        match $ints {
            $crate::ints::Ints::Narrow($slice) => $body,
            $crate::ints::Ints::Wide($slice) => $body,
        }
    };
}

pub(crate) use with_slice;

/// Does `work`, compiled for AVX2 where that is available. It and what it calls must be inlined to gain.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the feature was detected.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// The first of each pair that `convert` makes of `values`, and the bitwise OR of the second. There is no
/// branch, so that this is one vectorised pass.
#[inline(always)]
pub(crate) fn converted<T, Entry>(
    values: impl ExactSizeIterator<Item = T>,
    convert: impl Fn(T) -> (Entry, u64),
) -> Result<(Arc<[Entry]>, u64)> {
    let length = values.len();
    let mut list = UniqueArc::try_new_uninit_slice(length).map_err(|_| Error::OutOfMemory { length })?;
    let entries = &mut *list;
    let (written, bits) = vectorised(
        #[inline(always)]
        move || {
            let (mut written, mut bits) = (0, 0);
            for (entry, value) in entries.iter_mut().zip(values) {
                let (converted, flags) = convert(value);
                entry.write(converted);
                (written, bits) = (written + 1, bits | flags);
            }
            (written, bits)
        },
    );
    assert_eq!(written, length, "an iterator was shorter than it said");
    // SAFETY: the assertion shows that every entry was written.
    Ok((unsafe { UniqueArc::assume_init_slice(list) }.shareable(), bits))
}

/// It wraps, for a type that will be refused or that has no data.
#[inline(always)]
pub(crate) fn total(lengths: &[impl Copy + Into<i64>]) -> usize {
    lengths.iter().fold(0i64, |sum, &length| sum.wrapping_add(length.into())) as usize
}

impl Ints {
    pub fn collect(values: impl ExactSizeIterator<Item = i64> + Clone) -> Result<Self> {
        let (narrow, bits) =
            converted(values.clone(), |value| (value as i32, (value as u64).wrapping_add(1 << 31)))?;
        if bits >> 32 == 0 {
            return Ok(Self::Narrow(narrow));
        }
        drop(narrow);
        Ok(Self::Wide(converted(values, |value| (value, 0))?.0))
    }

    #[inline]
    pub fn len(&self) -> usize {
        with_slice!(self, slice => slice.len())
    }

    #[inline]
    pub fn get(&self, index: usize) -> i64 {
        match self {
            Self::Narrow(slice) => slice[index].into(),
            Self::Wide(slice) => slice[index],
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = i64> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The total before every [`SAMPLE_INTERVAL`]th entry.
    pub fn samples(&self) -> Result<Self> {
        let (mut samples, mut before) = (with_room(self.len().div_ceil(SAMPLE_INTERVAL))?, 0usize);
        vectorised(
            #[inline(always)]
            || {
                with_slice!(self, lengths => for chunk in lengths.as_chunks::<SAMPLE_INTERVAL>().0 {
                    samples.push(before as i64);
                    before = before.wrapping_add(total(chunk));
                })
            },
        );
        samples.extend((!self.len().is_multiple_of(SAMPLE_INTERVAL)).then_some(before as i64));
        Self::collect(samples.iter().copied())
    }

    /// The least entry and the greatest. There must be one.
    pub fn extremes(&self) -> (i64, i64) {
        fn of<T: PrimInt + Into<i64>>(values: &[T]) -> (i64, i64) {
            let widen = |(low, high): (T, T), &value| (low.min(value), high.max(value));
            let both = vectorised(
                #[inline(always)]
                || values.iter().fold((values[0], values[0]), widen),
            );
            (both.0.into(), both.1.into())
        }
        with_slice!(self, slice => of(slice))
    }

    /// How many entries exceed the one before by exactly `step`. There must be an entry.
    pub fn count_steps_of(&self, step: i64) -> usize {
        self.survey(step).steps
    }

    /// There must be an entry.
    pub fn survey(&self, step: i64) -> Survey {
        if let Self::Narrow(entries) = self
            && u32::try_from(entries.len()).is_ok()
        {
            let (low, high, bits, steps) = vectorised(
                #[inline(always)]
                || {
                    let pairs = entries.iter().zip(&entries[1..]);
                    pairs.fold(
                        (entries[0], entries[0], entries[0], 0),
                        |(low, high, bits, steps), (&a, &b)| {
                            (
                                low.min(b),
                                high.max(b),
                                bits | b,
                                steps + u32::from(b.wrapping_sub(a) == step as i32),
                            )
                        },
                    )
                },
            );
            // Otherwise a difference may have wrapped.
            if high.checked_sub(low).is_some() {
                let steps = if i32::try_from(step).is_ok() { steps as usize } else { 0 };
                return Survey { low: low.into(), high: high.into(), bits: bits.into(), steps };
            }
        }
        let ((low, high), pairs) = (self.extremes(), self.iter().zip(self.iter().skip(1)));
        let steps = pairs.filter(|&(a, b)| b.checked_sub(a) == Some(step)).count();
        Survey { low, high, bits: self.bits(), steps }
    }

    pub fn sum(&self) -> Option<i64> {
        match self {
            Self::Narrow(slice) => slice.chunks(1 << 30).try_fold(0i64, |sum, chunk| {
                sum.checked_add(vectorised(
                    #[inline(always)]
                    || chunk.iter().map(|&entry| i64::from(entry)).sum(),
                ))
            }),
            Self::Wide(slice) => slice.iter().try_fold(0i64, |sum, &entry| sum.checked_add(entry)),
        }
    }

    /// The bitwise OR of all entries.
    pub fn bits(&self) -> i64 {
        fn of<T: PrimInt + Into<i64>>(values: &[T]) -> i64 {
            vectorised(
                #[inline(always)]
                || values.iter().fold(T::zero(), |bits, &value| bits | value),
            )
            .into()
        }
        with_slice!(self, slice => of(slice))
    }
}
