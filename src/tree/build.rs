//! The checked constructors. Every derived node is made by [`Node::new`].
//!
//! Anyone can implement `PrimInt`, so converting a value again may give another number. Only numbers that have
//! been converted and kept are checked and summarised.

use num_traits::PrimInt;
use smallvec::SmallVec;

use super::constructor::Call;
use super::pairing::Pairing;
use super::summary::{Spread, weight};
use super::{
    BlockLengths, Dialect, List, Loop, MAX_DEPTH, Members, Node, OrOverflow, Placement, SIZE_OR_BOUND,
    Summary,
};
use crate::abi::Element;
use crate::heap::Arc;
use crate::heap::{UniqueArc, try_share};
use crate::ints::vectorised;
use crate::{Error, Result};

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
    /// `summarise` turns `summary` into the node's.
    #[inline(always)]
    fn new(
        dialect: Dialect,
        call: Call,
        placement: Placement,
        summary: &Summary,
        summarise: impl FnOnce(&mut Summary, &Placement) -> Option<()>,
    ) -> Result<Arc<Self>> {
        let depth = 1 + match &placement {
            Placement::Element(_) => 0,
            Placement::Grid { child, .. } | Placement::List { child, .. } => child.depth,
            Placement::Struct(members) => {
                members.children().iter().map(|child| child.depth).max().unwrap_or(0)
            }
        };
        let (entries, overhead) = match (&call, &placement) {
            (Call::Subarray(array), _) => (array.axes.len() as u64, 0),
            (_, Placement::List { list: list @ List { blocks: BlockLengths::Each(_), .. }, child }) => {
                let (blocks, each) = (
                    list.len() as u64,
                    weight::UNEQUAL_BLOCK_OVERHEAD[usize::from(!child.summary.is_dense())],
                );
                (blocks * weight::UNEQUAL_BLOCK_ENTRIES, blocks * each)
            }
            (_, Placement::List { list, .. }) => (list.len() as u64, 0),
            (_, Placement::Struct(_)) if summary.segments > 1 => (0, weight::STRUCT_OVERHEAD),
            _ => (0, 0),
        };
        let node = Self { dialect, summary: *summary, placement, call, depth, next_to_free: None };
        let mut unique = UniqueArc::try_new(node).map_err(|_| Error::OutOfMemory { length: 1 })?;
        let node = &mut *unique;
        summarise(&mut node.summary, &node.placement).or_overflow(SIZE_OR_BOUND)?;
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep { limit: MAX_DEPTH });
        }
        if node.size() > dialect.abi.max_size() {
            return Err(Error::Overflow { what: "the type's size" });
        }
        dialect.bounds.settle(node).or_overflow(SIZE_OR_BOUND)?;
        node.summary.add_weight(weight::NODE_ENTRIES + entries, overhead);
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
            next_to_free: None,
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
        Self::new(child.dialect, call, placement, &child.summary, |summary, placement| {
            let Placement::Grid { loops, .. } = placement else { unreachable!() };
            match loops.iter().any(|level| level.count == 0) {
                true => summary.clear(),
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
        Self::list(BlockLengths::each(blocks)?, displacements, measure, child)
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
        let erased =
            (scale == 0).then(|| List::new(BlockLengths::Same(0), displacements, 1).and_then(try_share));
        let call = Call::Indexed { measure, erased: erased.transpose()? };
        Self::new(
            child.dialect,
            call,
            Placement::List { list, child: child.clone() },
            &child.summary,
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
        mut dialect: Dialect,
    ) -> Result<Arc<Self>> {
        same_length("displacements", displacements.len(), blocks.len())?;
        same_length("member types", children.len(), blocks.len())?;
        let entries = blocks.iter().zip(displacements).zip(children).map(
            #[inline(always)]
            |((&block, &offset), child)| {
                Ok((natural("block length", block)?, signed("a displacement", offset)?, child))
            },
        );
        let mut summary = Summary::EMPTY;
        let members = Members::gather(entries, &mut dialect, &mut summary)?;
        summary.pairing = Pairing::of(&members, dialect.abi).unwrap_or(summary.pairing);
        Self::new(dialect, Call::Struct, Placement::Struct(members), &summary, |_, _| Some(()))
    }
}
