//! The arrays of an indexed type, stored as the kernels read them so that a plan can share them.

use std::sync::Arc;

use num_traits::PrimInt;

use super::summary::{Interval, Spread};
use super::{OrOverflow, Summary};
use crate::{Error, Result};

/// A shared array that takes four bytes an entry where that is enough.
#[derive(Clone)]
pub(crate) enum Ints {
    Narrow(Arc<Vec<i32>>),
    Wide(Arc<Vec<i64>>),
}

/// Evaluates `$body` with `$slice` bound to the entries, whichever their width.
macro_rules! with_slice {
    ($ints:expr, $slice:ident => $body:expr) => {
        match $ints {
            Ints::Narrow($slice) => $body,
            Ints::Wide($slice) => $body,
        }
    };
}

pub(super) fn try_collect<T>(length: usize, values: impl Iterator<Item = T>) -> Result<Vec<T>> {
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
    pub fn extremes(&self) -> Interval {
        fn of<T: PrimInt + Into<i64>>(values: &[T]) -> Interval {
            let both =
                values.iter().fold((values[0], values[0]), |(low, high), &v| (low.min(v), high.max(v)));
            Interval { start: both.0.into(), end: both.1.into() }
        }
        with_slice!(self, slice => of(slice))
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

    fn bits(&self) -> i64 {
        fn of<T: PrimInt + Into<i64>>(values: &[T]) -> i64 {
            values.iter().fold(T::zero(), |bits, &value| bits | value).into()
        }
        with_slice!(self, slice => of(slice))
    }
}

/// The number of copies in each block.
#[derive(Clone)]
pub(crate) enum Blocks {
    Same(u64),
    Each(Ints),
}

pub(crate) struct List {
    pub blocks: Blocks,
    /// The byte offset of the first block.
    pub first: i64,
    /// The bytes from there to each block.
    pub distances: Ints,
}

impl List {
    /// `displacements` count `scale` bytes each.
    pub(super) fn new(blocks: Blocks, displacements: &[impl PrimInt], scale: i64) -> Result<Self> {
        let what = "a displacement";
        let Some(&head) = displacements.first() else {
            return Ok(Self { blocks, first: 0, distances: Ints::Narrow(Arc::default()) });
        };
        let head = head.to_i64().or_overflow(what)?;
        let first = head.checked_mul(scale).or_overflow(what)?;

        // Moderate values cannot overflow, and one OR over the list shows whether all are moderate.
        let widen = |displacement: &_| num_traits::ToPrimitive::to_i64(displacement).unwrap_or(i64::MAX);
        let magnitude = |value: i64| (value ^ (value >> 63)) as u64;
        let magnitudes = displacements.iter().fold(0, |bits, d| bits | magnitude(widen(d)));
        if magnitudes.leading_zeros() + magnitude(scale).leading_zeros() < 67 {
            for displacement in displacements {
                let bytes = displacement.to_i64().and_then(|d| d.checked_mul(scale));
                bytes.and_then(|bytes| bytes.checked_sub(first)).or_overflow(what)?;
            }
        }
        let steps = displacements.iter().map(|d| widen(d).wrapping_sub(head));
        // A shift vectorises where a 64-bit product does not.
        let distances = match scale > 0 && scale.count_ones() == 1 {
            true => Ints::collect(steps.map(|step| step << scale.trailing_zeros())),
            false => Ints::collect(steps.map(|step| step.wrapping_mul(scale))),
        }?;
        Ok(Self { blocks, first, distances })
    }

    pub fn len(&self) -> usize {
        self.distances.len()
    }

    #[inline]
    pub fn offset(&self, index: usize) -> i64 {
        self.first + self.distances.get(index)
    }

    #[inline]
    pub fn block(&self, index: usize) -> u64 {
        match &self.blocks {
            Blocks::Same(block) => *block,
            Blocks::Each(blocks) => blocks.get(index) as u64,
        }
    }

    /// The summary of these blocks of `child`.
    pub(super) fn summarise(&self, child: &Summary) -> Option<Summary> {
        let extent = child.bounds.extent();
        match &self.blocks {
            _ if self.len() == 0 => Some(Summary::EMPTY),
            Blocks::Same(count) => {
                let block = child.repeat(super::Loop { count: *count, stride: extent })?;
                block.spread(&self.spread_of_equal(&block)?)
            }
            Blocks::Each(blocks) => {
                let spread = with_slice!(&self.distances, distances => {
                    with_slice!(blocks, blocks => spread_of_unequal(distances, blocks, child))
                })?;
                match spread.copies {
                    0 => Some(Summary::EMPTY),
                    _ => child.spread(&spread.shifted(self.first)?),
                }
            }
        }
    }

    fn spread_of_equal(&self, block: &Summary) -> Option<Spread> {
        let spread = Spread {
            copies: self.len() as u64,
            extremes: self.distances.extremes(),
            ends: Interval { start: 0, end: self.distances.get(self.len() - 1) },
            distance_bits: self.distances.bits(),
            joins: self.distances.count_steps_of(block.ends.length()) as u64,
        };
        spread.shifted(self.first)
    }
}

impl Spread {
    fn shifted(self, by: i64) -> Option<Self> {
        let by = Interval { start: by, end: by };
        Some(Self { extremes: self.extremes.plus(by)?, ends: self.ends.plus(by)?, ..self })
    }
}

fn spread_of_unequal<D, B>(distances: &[D], blocks: &[B], child: &Summary) -> Option<Spread>
where
    D: Copy + Into<i64>,
    B: Copy + Into<i64>,
{
    let (extent, joining_distance) = (child.bounds.extent(), child.ends.length());
    let filled = distances.iter().zip(blocks).map(|(&d, &b)| (d.into(), b.into())).filter(|&(_, b)| b > 0);
    let Some((first, _)) = filled.clone().next() else { return Some(Spread { copies: 0, ..Spread::at(0) }) };

    let mut spread = Spread { copies: 0, ..Spread::at(first) };
    let (mut block_count, mut joining_start) = (0, None);
    for (start, block) in filled {
        let last: i64 = start.checked_add((block - 1).checked_mul(extent)?)?;
        spread.copies = spread.copies.checked_add(block as u64)?;
        spread.extremes.start = spread.extremes.start.min(start.min(last));
        spread.extremes.end = spread.extremes.end.max(start.max(last));
        spread.ends.end = last;
        spread.distance_bits |= start.wrapping_sub(first);
        spread.joins += u64::from(joining_start == Some(start));
        joining_start = last.checked_add(joining_distance);
        block_count += 1;
    }
    if spread.copies > block_count {
        spread.distance_bits |= extent;
        spread.joins += if child.joins_at(extent) { spread.copies - block_count } else { 0 };
    }
    Some(spread)
}
