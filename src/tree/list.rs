//! The arrays of an indexed type, stored as the kernels read them so that a plan can share them.

use num_traits::PrimInt;

use super::build::natural;
use super::summary::{Interval, Spread};
use super::{OrOverflow, Summary};
use crate::heap::{Arc, with_room};
use crate::ints::{Ints, Survey, converted, vectorised};
use crate::{Error, Result};

const LONGEST_SCANNED_LIST: usize = 512;

/// The number of copies in each block.
#[derive(Clone)]
pub(crate) enum BlockLengths {
    Same(u64),
    /// A length was given for each block, and they are all this.
    Repeated(u64),
    /// They differ, or there are none.
    Each(Ints),
}

impl BlockLengths {
    pub(super) fn each(blocks: &[impl PrimInt]) -> Result<Self> {
        let (narrow, bits) = converted(blocks.iter(), |block| {
            let length = block.to_i64().unwrap_or(-1);
            (length as i32, length as u64)
        })?;
        if bits >> 31 == 0 {
            return Ok(Self::Each(Ints::Narrow(narrow)));
        }
        drop(narrow);
        let mut lengths = with_room(blocks.len())?;
        for &block in blocks {
            lengths.push(natural("block length", block)? as i64);
        }
        Ints::collect(lengths.iter().copied()).map(Self::Each)
    }
}

pub(crate) struct List {
    pub blocks: BlockLengths,
    /// The byte offset of the first block.
    pub first: i64,
    /// The bytes from there to each block.
    pub distances: Ints,
    /// For seeking in a long list of unequal blocks.
    pub samples: Option<Arc<Ints>>,
}

impl List {
    /// `displacements` count `scale` bytes each.
    pub(super) fn new(blocks: BlockLengths, displacements: &[impl PrimInt], scale: i64) -> Result<Self> {
        let what = "a displacement";
        let Some(&head) = displacements.first() else {
            return Ok(Self { blocks, first: 0, distances: Ints::collect([].into_iter())?, samples: None });
        };
        let head = head.to_i64().or_overflow(what)?;
        let first = head.checked_mul(scale).or_overflow(what)?;
        let distances = match moderate_distances(displacements, head, scale)? {
            Some(distances) => Ints::Narrow(distances),
            None => {
                let (wide, overflows) =
                    converted(displacements.iter().enumerate(), |(index, displacement)| {
                        let value = if index == 0 { Some(head) } else { displacement.to_i64() };
                        let distance = value.and_then(|value| value.checked_mul(scale)?.checked_sub(first));
                        (distance.unwrap_or(0), distance.is_none().into())
                    })?;
                (overflows == 0).ok_or(Error::Overflow { what })?;
                match wide.iter().all(|&distance| i32::try_from(distance).is_ok()) {
                    true => Ints::collect(wide.iter().copied())?,
                    false => Ints::Wide(wide),
                }
            }
        };
        let samples = match &blocks {
            BlockLengths::Each(lengths) if lengths.len() > LONGEST_SCANNED_LIST => Some(
                Arc::try_new(lengths.samples()?).map_err(|_| Error::OutOfMemory { length: lengths.len() })?,
            ),
            _ => None,
        };
        Ok(Self { blocks, first, distances, samples })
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
            BlockLengths::Same(block) | BlockLengths::Repeated(block) => *block,
            BlockLengths::Each(blocks) => blocks.get(index) as u64,
        }
    }

    /// Turns the summary of the child into that of these blocks of it.
    pub(super) fn summarise(&self, summary: &mut Summary) -> Option<()> {
        let count = match &self.blocks {
            _ if self.len() == 0 => 0,
            BlockLengths::Same(count) | BlockLengths::Repeated(count) => *count,
            BlockLengths::Each(blocks) if blocks.iter().all(|block| block == 0) => 0,
            BlockLengths::Each(blocks) => return summary.spread(&self.spread_of_unequal(blocks, summary)?),
        };
        summary.repeat(super::Loop { count, stride: summary.bounds.extent() })?;
        if count == 0 { Some(()) } else { summary.spread(&self.spread_of_equal(summary)?) }
    }

    fn spread_of_equal(&self, block: &Summary) -> Option<Spread> {
        let Survey { low, high, bits, steps } = self.distances.survey(block.ends.length());
        let spread = Spread {
            copies: self.len() as u64,
            extremes: Interval { start: low, end: high },
            ends: Interval { start: 0, end: self.distances.get(self.len() - 1) },
            distance_bits: bits,
            joins: steps as u64,
        };
        spread.shifted(self.first)
    }

    /// Some block must have a copy.
    fn spread_of_unequal(&self, blocks: &Ints, child: &Summary) -> Option<Spread> {
        let (extent, joining) = (child.bounds.extent(), child.ends.length());
        let moderate = match (&self.distances, blocks) {
            (Ints::Narrow(starts), Ints::Narrow(lengths)) => vectorised(
                #[inline(always)]
                || spread_of_moderate_blocks(starts, lengths, extent, joining),
            ),
            _ => None,
        };
        let (mut spread, filled) =
            moderate.or_else(|| spread_of_blocks(&self.distances, blocks, extent, joining))?;
        let within_blocks = spread.copies - filled;
        spread.distance_bits |= if within_blocks > 0 { extent } else { 0 };
        spread.joins += if extent == joining { within_blocks } else { 0 };
        spread.shifted(self.first)
    }
}

/// The distances from `head` in one vectorised pass, unless one might need more than 31 bits.
fn moderate_distances(displacements: &[impl PrimInt], head: i64, scale: i64) -> Result<Option<Arc<[i32]>>> {
    // Near such a head, neither a difference nor a byte offset can overflow.
    if head.unsigned_abs().saturating_mul(scale.unsigned_abs().max(1)) >> 62 != 0
        || scale.unsigned_abs() > 1 << 30
    {
        return Ok(None);
    }
    let limit = (1 << 30) >> scale.unsigned_abs().next_power_of_two().ilog2();
    let (distances, bits) = converted(displacements.iter(), move |displacement| {
        let steps = displacement.to_i64().unwrap_or(i64::MAX).wrapping_sub(head);
        ((steps as i32).wrapping_mul(scale as i32), (steps as u64).wrapping_add(limit))
    })?;
    Ok((bits < 2 * limit && distances[0] == 0).then_some(distances))
}

impl Spread {
    fn shifted(self, by: i64) -> Option<Self> {
        let by = Interval { start: by, end: by };
        Some(Self { extremes: self.extremes.plus(by)?, ends: self.ends.plus(by)?, ..self })
    }
}

/// The spread of blocks of copies `extent` apart, and the number of blocks that have any. A copy `joining` bytes
/// after another continues it. The joins and distances within a block are left out.
fn spread_of_blocks(starts: &Ints, lengths: &Ints, extent: i64, joining: i64) -> Option<(Spread, u64)> {
    let mut blocks = starts.iter().zip(lengths.iter()).filter(|&(_, length)| length > 0).peekable();
    let (mut spread, mut filled) =
        (Spread { copies: lengths.sum()? as u64, ..Spread::at(blocks.peek()?.0) }, 0);
    for (start, length) in blocks {
        let last = start.checked_add(extent.checked_mul(length - 1)?)?;
        spread.extremes.start = spread.extremes.start.min(start.min(last));
        spread.extremes.end = spread.extremes.end.max(start.max(last));
        spread.distance_bits |= start ^ spread.ends.start;
        spread.joins += u64::from(filled > 0 && spread.ends.end.checked_add(joining) == Some(start));
        (spread.ends.end, filled) = (last, filled + 1);
    }
    Some((spread, filled))
}

/// [`spread_of_blocks`] in one vectorised pass, unless a block is empty or a number needs more than 30 bits.
#[inline(always)]
fn spread_of_moderate_blocks(
    starts: &[i32],
    lengths: &[i32],
    extent: i64,
    joining: i64,
) -> Option<(Spread, u64)> {
    let last_of = |start: i32, length: i32| start.wrapping_add((length - 1).wrapping_mul(extent as i32));
    let (start, length) = (*starts.last()?, *lengths.last()?);
    let last = last_of(start, length);
    let (mut low, mut high, mut start_bits) = (start.min(last), start.max(last), start);
    let (mut step_bits, mut copies, mut joins) = (length - 1, length as u32, 0u32);
    for ((&start, &length), &next) in starts.iter().zip(lengths).zip(&starts[1..]) {
        let last = last_of(start, length);
        (low, high) = (low.min(start.min(last)), high.max(start.max(last)));
        (start_bits, step_bits) = (start_bits | start, step_bits | (length - 1));
        copies = copies.wrapping_add(length as u32);
        joins = joins.wrapping_add(u32::from(last.wrapping_add(joining as i32) == next));
    }
    // An empty block makes these bits negative. Otherwise they are at least the steps in the longest block.
    let longest = i64::from(u32::try_from(step_bits).ok()?) + 1;
    let is_moderate = |value: i64| value.unsigned_abs() < 1 << 30;
    let is_exact =
        [low.into(), high.into(), extent.saturating_mul(longest), joining].into_iter().all(is_moderate)
            && longest.saturating_mul(starts.len() as i64) <= u32::MAX.into();
    let spread = Spread {
        copies: copies.into(),
        extremes: Interval { start: low.into(), end: high.into() },
        ends: Interval { start: 0, end: last.into() },
        distance_bits: start_bits.into(),
        joins: joins.into(),
    };
    is_exact.then_some((spread, starts.len() as u64))
}
