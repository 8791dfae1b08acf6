//! The arrays of an indexed type, stored as the kernels read them so that a plan can share them.

use std::sync::Arc;

use num_traits::{PrimInt, ToPrimitive};

use super::summary::{Interval, Spread};
use super::{OrOverflow, Summary};
use crate::Result;
use crate::ints::{Ints, try_collect, with_slice};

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

        let exact = |d: &_| ToPrimitive::to_i64(d)?.checked_mul(scale)?.checked_sub(first);
        let distances = match moderate_distances(displacements, head, scale)? {
            Some(distances) => Ints::Narrow(Arc::new(distances)),
            None => {
                displacements.iter().all(|d| exact(d).is_some()).then_some(()).or_overflow(what)?;
                Ints::collect(displacements.iter().map(|d| exact(d).unwrap_or(0)))?
            }
        };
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

    /// Turns the summary of the child into that of these blocks of it.
    pub(super) fn summarise(&self, summary: &mut Summary) -> Option<()> {
        let count = match &self.blocks {
            _ if self.len() == 0 => 0,
            Blocks::Same(count) => *count,
            Blocks::Each(blocks) if blocks.is_constant() => blocks.get(0) as u64,
            Blocks::Each(blocks) => {
                // 32-bit machines are several times faster in 32 bits, which mostly suffice.
                let spread = with_slice!(&self.distances, distances => with_slice!(blocks, blocks => {
                    spread_of_unequal::<isize>(distances, blocks, summary)
                        .or_else(|| spread_of_unequal::<i64>(distances, blocks, summary))
                }))?;
                return summary.spread(&spread.shifted(self.first)?);
            }
        };
        summary.repeat(super::Loop { count, stride: summary.bounds.extent() })?;
        if count == 0 { Some(()) } else { summary.spread(&self.spread_of_equal(summary)?) }
    }

    fn spread_of_equal(&self, block: &Summary) -> Option<Spread> {
        let (start, end) = self.distances.extremes();
        let spread = Spread {
            copies: self.len() as u64,
            extremes: Interval { start, end },
            ends: Interval { start: 0, end: self.distances.get(self.len() - 1) },
            distance_bits: self.distances.bits(),
            joins: self.distances.count_steps_of(block.ends.length()) as u64,
        };
        spread.shifted(self.first)
    }
}

/// The distances from `head` in one vectorised pass, unless a displacement might need more than 31 bits.
fn moderate_distances(displacements: &[impl PrimInt], head: i64, scale: i64) -> Result<Option<Vec<i32>>> {
    let Some(limit) = scale.unsigned_abs().checked_next_power_of_two().map(|scale| (1 << 30) / scale) else {
        return Ok(None);
    };
    let mut bits = 0;
    let steps = displacements.iter().map(|displacement| {
        let value = displacement.to_i64().unwrap_or(i64::MAX);
        bits |= (value as u64).wrapping_add(limit);
        (value as i32).wrapping_sub(head as i32)
    });
    // A shift vectorises on every machine, and a product does not.
    let distances = match (scale as i32 as u32).is_power_of_two() {
        true => try_collect(displacements.len(), steps.map(|step| step << (scale as i32).trailing_zeros())),
        false => try_collect(displacements.len(), steps.map(|step| step.wrapping_mul(scale as i32))),
    }?;
    Ok((bits < 2 * limit).then_some(distances))
}

impl Spread {
    fn shifted(self, by: i64) -> Option<Self> {
        let by = Interval { start: by, end: by };
        Some(Self { extremes: self.extremes.plus(by)?, ends: self.ends.plus(by)?, ..self })
    }
}

/// `None` if anything overflows `T`.
fn spread_of_unequal<T: PrimInt>(
    distances: &[impl PrimInt],
    blocks: &[impl PrimInt],
    child: &Summary,
) -> Option<Spread> {
    let (extent, joining_distance) = (T::from(child.bounds.extent())?, T::from(child.ends.length())?);
    let filled = distances.iter().zip(blocks).filter(|(_, block)| !block.is_zero());
    let first = T::from(*filled.clone().next().expect("unequal lengths are not all zero").0)?;

    let (mut low, mut high, mut last, mut differing_bits) = (first, first, first, T::zero());
    let (mut copies, mut block_count, mut joins, mut joining_start) = (T::zero(), 0usize, 0usize, None);
    for (&start, &block) in filled {
        let (start, block) = (T::from(start)?, T::from(block)?);
        last = start.checked_add(&(block - T::one()).checked_mul(&extent)?)?;
        (low, high) = (low.min(start.min(last)), high.max(start.max(last)));
        (copies, block_count) = (copies.checked_add(&block)?, block_count + 1);
        differing_bits = differing_bits | (start ^ first);
        joins += usize::from(joining_start == Some(start));
        joining_start = last.checked_add(&joining_distance);
    }
    let (copies, extent) = (copies.to_u64()?, extent.to_i64()?);
    let within_blocks = copies - block_count as u64;
    Some(Spread {
        copies,
        extremes: Interval { start: low.to_i64()?, end: high.to_i64()? },
        ends: Interval { start: first.to_i64()?, end: last.to_i64()? },
        distance_bits: differing_bits.to_i64()? | if within_blocks > 0 { extent } else { 0 },
        joins: joins as u64 + if child.joins_at(extent) { within_blocks } else { 0 },
    })
}

/// Divides multiples of `divisor`, which is not zero, by a shift and a product.
pub(super) fn exact_division(divisor: i64) -> impl Fn(i64) -> i64 {
    let shift = divisor.trailing_zeros();
    let odd = divisor >> shift;
    // Newton's iteration for the inverse modulo 2^64 starts with three right bits and doubles them.
    let inverse = (0..5).fold(odd, |x, _| x.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(x))));
    move |multiple| (multiple >> shift).wrapping_mul(inverse)
}
