//! The members of a struct, gathered and summarised in one pass.
//!
//! A large struct has few distinct children. So the pass does for each member only what depends on the order
//! of members, and works out bounds and alignment, and counts a reference, once for each child.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::{hint, ptr, slice};

use smallvec::SmallVec;

use super::summary::{Interval, weight};
use super::{Dialect, Node, OrOverflow, SIZE_OR_BOUND, Summary};
use crate::heap::{Arc, try_grow, with_room};
use crate::{Error, Result};

/// A [`Tally`] is stored for one member in this many.
const TALLY_PERIOD: usize = 64;

/// The distinct children that the pass keeps track of at once.
const OPEN_CHILDREN: usize = 16;

pub(crate) struct Member {
    pub block: u64,
    pub offset: i64,
    pub child: Uncounted,
    /// The packed bytes in all earlier members.
    pub bytes_before: u64,
}

/// A member's reference to its child, for which [`Members`] holds the count.
pub(crate) struct Uncounted(ManuallyDrop<Arc<Node>>);

impl Deref for Uncounted {
    type Target = Arc<Node>;

    #[inline(always)]
    fn deref(&self) -> &Arc<Node> {
        &self.0
    }
}

pub(crate) struct Members {
    list: Vec<Member>,
    /// Every child at least once. One that several members use is here twice, so its count shows it is shared.
    children: SmallVec<Arc<Node>, 2>,
    /// One for each later period of members.
    tallies: Box<[Tally]>,
}

/// What all members before some member have.
#[derive(Clone, Copy, Default)]
struct Tally {
    scalars: u64,
    external_size: u64,
}

impl Deref for Members {
    type Target = [Member];

    #[inline(always)]
    fn deref(&self) -> &[Member] {
        &self.list
    }
}

impl<'a> IntoIterator for &'a Members {
    type Item = &'a Member;
    type IntoIter = slice::Iter<'a, Member>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.iter()
    }
}

/// Where the members so far have put copies of one child.
struct Uses<'a> {
    child: &'a Arc<Node>,
    members: usize,
    copies: u64,
    /// The lowest origin and the highest. The start is above the end until there is a copy.
    extremes: Interval,
    /// A bit that is set in both may differ between origins, and the lowest such bit does.
    ones: i64,
    zeros: i64,
}

impl<'a> Uses<'a> {
    fn none(child: &'a Arc<Node>) -> Self {
        Self {
            child,
            members: 0,
            copies: 0,
            extremes: Interval { start: i64::MAX, end: i64::MIN },
            ones: 0,
            zeros: 0,
        }
    }

    /// Adds a block that is not empty, and extends the stream in `summary` by it.
    #[inline(always)]
    fn add(&mut self, block: u64, offset: i64, summary: &mut Summary) -> Option<()> {
        let (child, extent) = (&self.child.summary, self.child.extent());
        let last = offset.checked_add(extent.checked_mul(block as i64 - 1)?)?;
        self.extremes.start = self.extremes.start.min(offset.min(last));
        self.extremes.end = self.extremes.end.max(offset.max(last));
        self.copies = self.copies.wrapping_add(block);
        let step = if block > 1 { extent } else { 0 };
        (self.ones, self.zeros) = (self.ones | offset | step, self.zeros | !offset | step);
        summary.append(child, block, Interval { start: offset, end: last })
    }
}

impl Members {
    /// Each entry is a block length, an offset and a child. Fills in `summary`, which starts empty.
    /// `dialect` serves if there are no members.
    #[inline(always)]
    pub(super) fn gather<'a>(
        entries: impl ExactSizeIterator<Item = Result<(u64, i64, &'a Arc<Node>)>>,
        dialect: &mut Dialect,
        summary: &mut Summary,
    ) -> Result<Self> {
        let (mut list, mut children) = (with_room(entries.len())?, SmallVec::new());
        let mut tallies = with_room(entries.len().saturating_sub(1) / TALLY_PERIOD)?;
        // A hash of a child's address leads to its place in `open`, unless another child has taken either.
        let (mut open, mut places) = (SmallVec::<Uses, OPEN_CHILDREN>::new(), [0u8; 256]);
        for entry in entries {
            let (block, offset, child) = entry?;
            let place = &mut places[(child.address_hash() >> 56) as usize];
            let uses = match open.get_mut(usize::from(*place)) {
                Some(uses) if Arc::ptr_eq(uses.child, child) => uses,
                _ => {
                    hint::cold_path();
                    if list.is_empty() {
                        *dialect = child.dialect;
                    }
                    (child.dialect == *dialect).ok_or(Error::MixedDialects)?;
                    if open.len() == OPEN_CHILDREN {
                        close(&open, &mut children, summary)?;
                        open.clear();
                    }
                    *place = open.len() as u8;
                    open.push(Uses::none(child));
                    &mut open[usize::from(*place)]
                }
            };
            if list.len() % TALLY_PERIOD == 0 && !list.is_empty() {
                tallies.push(Tally { scalars: summary.scalars, external_size: summary.external_size });
            }
            // SAFETY: the copy is never dropped. It is read only through `Self`, which comes to exist
            // once `close` has put a counted reference to each child in `children`.
            let uncounted = Uncounted(ManuallyDrop::new(unsafe { ptr::read(child) }));
            list.push(Member { block, offset, child: uncounted, bytes_before: summary.size });
            uses.members += 1;
            if block > 0 {
                uses.add(block, offset, summary).or_overflow(SIZE_OR_BOUND)?;
            }
        }
        close(&open, &mut children, summary)?;
        Ok(Self { list, children, tallies: tallies.into_boxed_slice() })
    }

    /// The members' types, each at least once.
    pub(super) fn children(&self) -> &[Arc<Node>] {
        &self.children
    }

    pub(super) fn into_children(self) -> impl Iterator<Item = Arc<Node>> {
        self.children.into_iter()
    }

    /// The scalars in all members before that at `index`.
    pub(super) fn scalars_before(&self, index: usize) -> u64 {
        let period = index / TALLY_PERIOD;
        let since = self[period * TALLY_PERIOD..index].iter().map(|m| m.block * m.child.summary.scalars);
        self.tally(period).scalars + since.sum::<u64>()
    }

    fn tally(&self, period: usize) -> Tally {
        period.checked_sub(1).map_or_else(Tally::default, |earlier| self.tallies[earlier])
    }

    /// The member that holds byte `offset` of the stream, which may be external32's, and where that member starts.
    #[inline]
    pub fn locate(&self, offset: u64, is_external: bool) -> (usize, u64) {
        if !is_external {
            let index = self.partition_point(|member| member.bytes_before <= offset) - 1;
            return (index, self[index].bytes_before);
        }
        let period = self.tallies.partition_point(|tally| tally.external_size <= offset);
        let (mut index, mut start) = (period * TALLY_PERIOD, self.tally(period).external_size);
        while let end = start + self[index].block * self[index].child.summary.external_size
            && end <= offset
        {
            (index, start) = (index + 1, end);
        }
        (index, start)
    }
}

/// Takes hold of the children in `open`, and makes `summary` enclose their copies.
fn close(open: &[Uses], children: &mut SmallVec<Arc<Node>, 2>, summary: &mut Summary) -> Result<()> {
    try_grow(children, open.iter().map(|uses| uses.members.min(2)).sum())?;
    for &Uses { child, members, copies, extremes, ones, zeros } in open {
        (0..members.min(2)).for_each(|_| children.push(child.clone()));
        let (own, members) = (&child.summary, members as u64);
        let visits = match own.segments {
            ..=1 => members * weight::MEMBER_OVERHEAD[0],
            _ => members * weight::MEMBER_OVERHEAD[1] + child.depth as u64 * weight::NODE_OVERHEAD,
        };
        let entries = members * weight::MEMBER_ENTRIES + u64::from(own.entries);
        summary.add_weight(entries, copies.saturating_mul(own.overhead.into()).saturating_add(visits));
        if extremes.start <= extremes.end {
            let enclosed = summary.enclose(&child.summary, extremes, ones & zeros, child.dialect.bounds);
            enclosed.or_overflow(SIZE_OR_BOUND)?;
        }
    }
    Ok(())
}
