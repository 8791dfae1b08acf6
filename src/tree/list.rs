//! The arrays of an indexed type, stored as the kernels read them so that a plan can share them.

use num_traits::{PrimInt, ToPrimitive};

use super::summary::{Interval, Spread};
use super::{OrOverflow, Summary};
use crate::Result;
use crate::heap::Arc;
use crate::ints::{Ints, converted, vectorised};

/// The number of copies in each block.
#[derive(Clone)]
pub(crate) enum BlockLengths {
    Same(u64),
    /// A length was given for each block, and they are all this.
    Repeated(u64),
    /// They differ, or there are none.
    Each(Ints),
}

pub(crate) struct List {
    pub blocks: BlockLengths,
    /// The byte offset of the first block.
    pub first: i64,
    /// The bytes from there to each block.
    pub distances: Ints,
}

impl List {
    /// `displacements` count `scale` bytes each.
    pub(super) fn new(blocks: BlockLengths, displacements: &[impl PrimInt], scale: i64) -> Result<Self> {
        let what = "a displacement";
        let Some(&head) = displacements.first() else {
            return Ok(Self { blocks, first: 0, distances: Ints::collect([].into_iter())? });
        };
        let head = head.to_i64().or_overflow(what)?;
        let first = head.checked_mul(scale).or_overflow(what)?;

        let exact = |d: &_| ToPrimitive::to_i64(d)?.checked_mul(scale)?.checked_sub(first);
        let distances = match moderate_distances(displacements, head, scale)? {
            Some(distances) => Ints::Narrow(distances),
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
            BlockLengths::Same(block) | BlockLengths::Repeated(block) => *block,
            BlockLengths::Each(blocks) => blocks.get(index) as u64,
        }
    }

    /// Turns the summary of the child into that of these blocks of it.
    pub(super) fn summarise(&self, summary: &mut Summary) -> Option<()> {
        let count = match &self.blocks {
            _ if self.len() == 0 => 0,
            BlockLengths::Same(count) | BlockLengths::Repeated(count) => *count,
            BlockLengths::Each(blocks) => return summary.spread(&self.spread_of_unequal(blocks, summary)?),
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

    fn spread_of_unequal(&self, blocks: &Ints, child: &Summary) -> Option<Spread> {
        let (extent, joining, (shortest, longest)) =
            (child.bounds.extent(), child.ends.length(), blocks.extremes());
        let is_moderate = |(low, high): (i64, i64)| {
            let reach = extent.saturating_mul(longest);
            [low, high, reach, joining].iter().all(|value| value.unsigned_abs() < 1 << 29)
        };
        let copies = blocks.sum()?.try_into().ok()?;
        let spread = match (&self.distances, blocks) {
            (Ints::Narrow(starts), Ints::Narrow(blocks))
                if shortest > 0 && is_moderate(self.distances.extremes()) =>
            {
                let filled =
                    |skipped: usize| starts[skipped..].iter().copied().zip(blocks[skipped..].iter().copied());
                vectorised(
                    #[inline(always)]
                    || spread_of_blocks(filled(0), filled(1), copies, extent as i32, joining as i32),
                )
            }
            _ => {
                let all = self.distances.iter().zip(blocks.iter());
                let filled =
                    all.filter(|&(_, block)| block > 0).map(|(start, block)| (start.into(), block.into()));
                spread_of_blocks::<i128>(
                    filled.clone(),
                    filled.skip(1),
                    copies,
                    extent.into(),
                    joining.into(),
                )
            }
        };
        spread?.shifted(self.first)
    }
}

/// The distances from `head` in one vectorised pass, unless a displacement might need more than 31 bits.
fn moderate_distances(displacements: &[impl PrimInt], head: i64, scale: i64) -> Result<Option<Arc<[i32]>>> {
    let Some(limit) = scale.unsigned_abs().checked_next_power_of_two().map(|scale| (1 << 30) / scale) else {
        return Ok(None);
    };
    let (distances, bits) = converted(displacements.iter(), move |displacement| {
        let value = displacement.to_i64().unwrap_or(i64::MAX);
        (
            (value as i32).wrapping_sub(head as i32).wrapping_mul(scale as i32),
            (value as u64).wrapping_add(limit),
        )
    })?;
    Ok((bits < 2 * limit).then_some(distances))
}

impl Spread {
    fn shifted(self, by: i64) -> Option<Self> {
        let by = Interval { start: by, end: by };
        Some(Self { extremes: self.extremes.plus(by)?, ends: self.ends.plus(by)?, ..self })
    }
}

/// `blocks` are starts with lengths, of which none is zero, and `later` are all but the first. A copy `joining`
/// bytes after another continues it. No offset of a copy may overflow `T`, so the loops can be vectorised.
#[inline(always)]
fn spread_of_blocks<T: PrimInt>(
    blocks: impl Iterator<Item = (T, T)> + Clone,
    later: impl Iterator<Item = (T, T)>,
    copies: u64,
    extent: T,
    joining: T,
) -> Option<Spread> {
    let last_of = |(start, length): (T, T)| start + (length - T::one()) * extent;
    let (first, last) = (blocks.clone().next()?.0, last_of(blocks.clone().last()?));
    let (mut low, mut high, mut differing_bits, mut block_count, mut joins) = (first, first, T::zero(), 0, 0);
    for block in blocks.clone() {
        (low, high) = (low.min(block.0.min(last_of(block))), high.max(block.0.max(last_of(block))));
        (differing_bits, block_count) = (differing_bits | (block.0 ^ first), block_count + 1);
    }
    for (block, next) in blocks.clone().zip(later) {
        joins += u64::from(last_of(block) + joining == next.0);
    }
    let within_blocks = copies - block_count;
    Some(Spread {
        copies,
        extremes: Interval { start: low.to_i64()?, end: high.to_i64()? },
        ends: Interval { start: first.to_i64()?, end: last.to_i64()? },
        distance_bits: (differing_bits | if within_blocks > 0 { extent } else { T::zero() }).to_i64()?,
        joins: joins + if extent == joining { within_blocks } else { 0 },
    })
}
