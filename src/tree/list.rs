//! The arrays of an indexed type, stored as the kernels read them so that a plan can share them.

use std::sync::Arc;

use num_traits::PrimInt;

use super::summary::{Interval, Spread};
use super::{OrOverflow, Summary};
use crate::Result;
use crate::ints::{Ints, with_slice};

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

    /// Turns the summary of the child into that of these blocks of it.
    pub(super) fn summarise(&self, summary: &mut Summary) -> Option<()> {
        let count = match &self.blocks {
            _ if self.len() == 0 => 0,
            Blocks::Same(count) => *count,
            Blocks::Each(blocks) if blocks.is_constant() => blocks.get(0) as u64,
            Blocks::Each(blocks) => {
                let spread = with_slice!(&self.distances, distances => {
                    with_slice!(blocks, blocks => spread_of_unequal(distances, blocks, summary))
                })?;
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
    let (first, _) = filled.clone().next().expect("unequal lengths are not all zero");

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
