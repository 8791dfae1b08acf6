//! The checked constructors. Every node is made by [`Node::new`].

use num_traits::PrimInt;
use smallvec::SmallVec;

use super::constructor::Call;

use super::summary::{MOST_ENTRIES, Spread};
use super::{BlockLengths, Dialect, List, Loop, MAX_DEPTH, Member, Node, OrOverflow, Placement, Summary};
use crate::abi::Element;
use crate::heap::Arc;
use crate::heap::{UniqueArc, try_collect, try_share};
use crate::ints::{Ints, vectorised};
use crate::{Error, Result};

const SIZE_OR_BOUND: &str = "the type's size or a bound";

/// What a stride or a displacement counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    Extents,
    Bytes,
}

impl Measure {
    pub(super) fn in_bytes(self, child: &Node) -> i64 {
        match self {
            Self::Extents => child.extent(),
            Self::Bytes => 1,
        }
    }
}

pub(super) fn signed(what: &'static str, value: impl PrimInt) -> Result<i64> {
    value.to_i64().or_overflow(what)
}

pub(super) fn natural(what: &'static str, value: impl PrimInt) -> Result<u64> {
    let value = signed(what, value)?;
    value.try_into().map_err(|_| Error::Negative { what, value })
}

pub(super) fn same_length(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::LengthMismatch { what, expected, found }) }
}

impl Node {
    /// `summarise` turns the summary of the one child, or else an empty one, into the node's.
    #[inline(always)]
    fn new(
        dialect: Dialect,
        call: Call,
        placement: Placement,
        summarise: impl FnOnce(&mut Summary, &mut Placement) -> Option<()>,
    ) -> Result<Arc<Self>> {
        let (depth, summary) = match &placement {
            Placement::Element(_) => (0, &Summary::EMPTY),
            Placement::Grid { child, .. } | Placement::List { child, .. } => {
                (child.depth + 1, &child.summary)
            }
            Placement::Struct(members) => {
                (members.iter().map(|m| m.child.depth).max().unwrap_or(0) + 1, &Summary::EMPTY)
            }
        };
        let entries = match &placement {
            Placement::Element(_) | Placement::Grid { .. } => summary.entries,
            Placement::List { list, .. } => summary.entries + list.len() as u64,
            Placement::Struct(members) => members
                .chunk_by(|a, b| Arc::ptr_eq(&a.child, &b.child))
                .fold(0, |sum: u64, run| sum.saturating_add(run.len() as u64 + run[0].child.summary.entries)),
        };
        let mut unique = UniqueArc::try_new(Self { dialect, summary: *summary, placement, call, depth })
            .map_err(|_| Error::OutOfMemory { length: 1 })?;
        let node = &mut *unique;
        summarise(&mut node.summary, &mut node.placement).or_overflow(SIZE_OR_BOUND)?;
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep { limit: MAX_DEPTH });
        }
        if node.size() > dialect.abi.max_size() {
            return Err(Error::Overflow { what: "the type's size" });
        }
        dialect.bounds.settle(node).or_overflow(SIZE_OR_BOUND)?;
        node.summary.entries = entries.saturating_add(1).min(MOST_ENTRIES);
        Ok(unique.shareable())
    }

    pub fn basic(element: Element, dialect: Dialect) -> Result<Arc<Self>> {
        let summary = Summary::of_element(element, dialect.abi);
        try_share(Self {
            dialect,
            summary,
            placement: Placement::Element(element),
            call: Call::Basic,
            depth: 0,
        })
    }

    /// `markers` are the lower bound and the extent, where the constructor sets them.
    pub(super) fn grid(
        call: Call,
        offset: i64,
        loops: SmallVec<Loop, 2>,
        child: &Arc<Self>,
        markers: Option<(i64, i64)>,
    ) -> Result<Arc<Self>> {
        let placement = Placement::Grid { offset, loops, child: child.clone() };
        Self::new(child.dialect, call, placement, |summary, placement| {
            let Placement::Grid { loops, .. } = placement else { unreachable!() };
            match loops.iter().any(|level| level.count == 0) {
                true => *summary = Summary::EMPTY,
                false => loops.iter().try_for_each(|&level| summary.repeat(level))?,
            }
            if offset != 0 {
                summary.spread(&Spread::at(offset))?;
            }
            markers.map_or(Some(()), |(lb, extent)| summary.bounds.resize(lb, extent))
        })
    }

    pub fn contig(count: impl PrimInt, child: &Arc<Self>) -> Result<Arc<Self>> {
        let level = Loop { count: natural("count", count)?, stride: child.extent() };
        Self::grid(Call::Contig, 0, SmallVec::from([level]), child, None)
    }

    pub fn vector(
        count: impl PrimInt,
        block: impl PrimInt,
        stride: impl PrimInt,
        measure: Measure,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        let (count, stride) = (natural("count", count)?, signed("the stride", stride)?);
        let inner = Loop { count: natural("block length", block)?, stride: child.extent() };
        let outer =
            Loop { count, stride: stride.checked_mul(measure.in_bytes(child)).or_overflow("the stride")? };
        Self::grid(Call::Vector { stride, measure }, 0, SmallVec::from([inner, outer]), child, None)
    }

    pub fn resized(lb: impl PrimInt, extent: impl PrimInt, child: &Arc<Self>) -> Result<Arc<Self>> {
        let markers = (signed("the lower bound", lb)?, signed("the extent", extent)?);
        Self::grid(Call::Resized, 0, SmallVec::new(), child, Some(markers))
    }

    pub fn indexed(
        blocks: &[impl PrimInt],
        displacements: &[impl PrimInt],
        measure: Measure,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        same_length("displacements", displacements.len(), blocks.len())?;
        if let Some(&first) = blocks.first()
            && blocks.chunks(256).all(|chunk| {
                vectorised(
                    #[inline(always)]
                    move || chunk.iter().fold(true, |all, &block| all & (block == first)),
                )
            })
        {
            return Self::list(
                BlockLengths::Repeated(natural("block length", first)?),
                displacements,
                measure,
                child,
            );
        }
        let lengths = Ints::collect(blocks.iter().map(|block| block.to_i64().unwrap_or(-1)))?;
        if lengths.bits() < 0 {
            blocks.iter().try_for_each(|&block| natural("block length", block).map(drop))?;
        }
        Self::list(BlockLengths::Each(lengths), displacements, measure, child)
    }

    pub fn indexed_block(
        block: impl PrimInt,
        displacements: &[impl PrimInt],
        measure: Measure,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        Self::list(BlockLengths::Same(natural("block length", block)?), displacements, measure, child)
    }

    fn list(
        blocks: BlockLengths,
        displacements: &[impl PrimInt],
        measure: Measure,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        let scale = measure.in_bytes(child);
        let list = List::new(blocks, displacements, scale)?;
        // Byte offsets give the arguments back, unless an extent of zero has erased them.
        let erased = (scale == 0).then(|| List::new(BlockLengths::Same(0), displacements, 1).map(Box::new));
        let call = Call::Indexed { measure, erased: erased.transpose()? };
        Self::new(
            child.dialect,
            call,
            Placement::List { list, child: child.clone() },
            |summary, placement| {
                let Placement::List { list, .. } = placement else { unreachable!() };
                list.summarise(summary)
            },
        )
    }

    /// `dialect` serves if there are no members.
    pub fn structure<'a>(
        blocks: &[impl PrimInt],
        displacements: &[impl PrimInt],
        children: impl ExactSizeIterator<Item = &'a Arc<Self>>,
        dialect: Dialect,
    ) -> Result<Arc<Self>> {
        same_length("displacements", displacements.len(), blocks.len())?;
        same_length("member types", children.len(), blocks.len())?;
        for (&block, &offset) in blocks.iter().zip(displacements) {
            natural("block length", block).and(signed("a displacement", offset))?;
        }
        let members = blocks.iter().zip(displacements).zip(children).map(|((block, offset), child)| Member {
            block: block.to_u64().unwrap_or(0),
            offset: offset.to_i64().unwrap_or(0),
            child: child.clone(),
            bytes_before: 0,
            scalars_before: 0,
        });
        let members = try_collect(blocks.len(), members)?;
        let dialect = members.first().map_or(dialect, |first| first.child.dialect);
        if members.iter().any(|member| member.child.dialect != dialect) {
            return Err(Error::MixedDialects);
        }
        Self::new(dialect, Call::Struct, Placement::Struct(members), |summary, placement| {
            let Placement::Struct(members) = placement else { unreachable!() };
            members.iter_mut().try_for_each(|member| {
                (member.bytes_before, member.scalars_before) = (summary.size, summary.scalars);
                let mut copies = member.child.summary;
                copies.repeat(Loop { count: member.block, stride: member.child.extent() })?;
                copies.spread(&Spread::at(member.offset))?;
                summary.append(&copies, dialect.bounds)
            })
        })
    }
}
