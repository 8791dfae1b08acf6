//! Lists of offsets and lengths, which the tree, the plan and the kernels share.

use std::sync::Arc;

use num_traits::PrimInt;

use crate::{Error, Result};

/// A shared array that takes four bytes an entry where that is enough.
#[derive(Clone, PartialEq)]
pub(crate) enum Ints {
    Narrow(Arc<Vec<i32>>),
    Wide(Arc<Vec<i64>>),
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

pub(crate) fn try_collect<T>(length: usize, values: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(length).map_err(|_| Error::OutOfMemory { length })?;
    list.extend(values);
    Ok(list)
}

impl Ints {
    pub fn collect(values: impl ExactSizeIterator<Item = i64> + Clone) -> Result<Self> {
        let length = values.len();
        // Without a branch, so that the common case is one vectorised pass.
        let mut high_bits = 0;
        let narrowed = values.clone().map(|value| {
            high_bits |= (value as u64).wrapping_add(1 << 31) >> 32;
            value as i32
        });
        let narrow = try_collect(length, narrowed)?;
        if high_bits == 0 {
            return Ok(Self::Narrow(Arc::new(narrow)));
        }
        drop(narrow);
        Ok(Self::Wide(Arc::new(try_collect(length, values)?)))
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

    /// The least entry and the greatest. There must be one.
    pub fn extremes(&self) -> (i64, i64) {
        fn of<T: PrimInt + Into<i64>>(values: &[T]) -> (i64, i64) {
            let both =
                values.iter().fold((values[0], values[0]), |(low, high), &v| (low.min(v), high.max(v)));
            (both.0.into(), both.1.into())
        }
        with_slice!(self, slice => of(slice))
    }

    pub fn is_constant(&self) -> bool {
        with_slice!(self, slice => slice.is_empty() || slice[1..] == slice[..slice.len() - 1])
    }

    /// How many entries exceed the one before by exactly `step`.
    pub fn count_steps_of(&self, step: i64) -> usize {
        match self {
            Self::Narrow(slice) => {
                // Only entries 2 GiB apart can have a difference that 32 bits misjudge.
                let Ok(step) = i32::try_from(step) else { return self.count_wide_steps_of(step) };
                let is_step = |a: i32, b: i32| (b.wrapping_sub(a) == step) & ((b >= a) == (step >= 0));
                let in_chunk = |(a, b): (&[i32], &[i32])| {
                    a.iter().zip(b).map(|(&a, &b)| u32::from(is_step(a, b))).sum::<u32>() as usize
                };
                slice.chunks(1 << 20).zip(slice[1..].chunks(1 << 20)).map(in_chunk).sum()
            }
            Self::Wide(_) => self.count_wide_steps_of(step),
        }
    }

    fn count_wide_steps_of(&self, step: i64) -> usize {
        self.iter().zip(self.iter().skip(1)).filter(|&(a, b)| b.checked_sub(a) == Some(step)).count()
    }

    /// The bitwise OR of all entries.
    pub fn bits(&self) -> i64 {
        fn of<T: PrimInt + Into<i64>>(values: &[T]) -> i64 {
            values.iter().fold(T::zero(), |bits, &value| bits | value).into()
        }
        with_slice!(self, slice => of(slice))
    }
}
