//! The checked constructors. Every node is made by [`Node::new`].

use std::sync::Arc;

use num_traits::PrimInt;
use smallvec::{SmallVec, smallvec};

use super::constructor::Call;

use super::summary::Spread;
use super::{Blocks, Dialect, List, Loop, MAX_DEPTH, Member, Node, OrOverflow, Placement, Summary};
use crate::abi::Element;
use crate::ints::{Ints, try_collect};
use crate::{Error, Result};

const SIZE_OR_BOUND: &str = "the type's size or a bound";

/// What a stride or a displacement counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Extents,
    Bytes,
}

impl Unit {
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
    fn new(dialect: Dialect, call: Call, placement: Placement, summary: Summary) -> Result<Arc<Self>> {
        let depth = match &placement {
            Placement::Element(_) => 0,
            Placement::Grid { child, .. } | Placement::List { child, .. } => child.depth + 1,
            Placement::Struct(members) => members.iter().map(|m| m.child.depth).max().unwrap_or(0) + 1,
        };
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep { limit: MAX_DEPTH });
        }
        if summary.size > dialect.abi.max_size() {
            return Err(Error::Overflow { what: "the type's size" });
        }
        let mut node = Self { dialect, summary, placement, call, depth };
        node.summary.bounds = dialect.bounds.settle(&node).or_overflow(SIZE_OR_BOUND)?;
        Ok(Arc::new(node))
    }

    pub fn basic(element: Element, dialect: Dialect) -> Arc<Self> {
        let summary = Summary::of_element(element, dialect.abi);
        Arc::new(Self {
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
        loops: SmallVec<[Loop; 2]>,
        child: &Arc<Self>,
        markers: Option<(i64, i64)>,
    ) -> Result<Arc<Self>> {
        let summarise = || {
            let mut summary = match loops.iter().any(|level| level.count == 0) {
                true => Summary::EMPTY,
                false => loops.iter().try_fold(child.summary, |inner, &level| inner.repeat(level))?,
            };
            if offset != 0 {
                summary = summary.spread(&Spread::at(offset))?;
            }
            if let Some((lb, extent)) = markers {
                summary.bounds = summary.bounds.resized(lb, extent)?;
            }
            Some(summary)
        };
        let summary = summarise().or_overflow(SIZE_OR_BOUND)?;
        Self::new(child.dialect, call, Placement::Grid { offset, loops, child: child.clone() }, summary)
    }

    pub fn contig(count: impl PrimInt, child: &Arc<Self>) -> Result<Arc<Self>> {
        let level = Loop { count: natural("count", count)?, stride: child.extent() };
        Self::grid(Call::Contig, 0, smallvec![level], child, None)
    }

    pub fn vector(
        count: impl PrimInt,
        block: impl PrimInt,
        stride: impl PrimInt,
        unit: Unit,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        let (count, stride) = (natural("count", count)?, signed("the stride", stride)?);
        let inner = Loop { count: natural("block length", block)?, stride: child.extent() };
        let outer =
            Loop { count, stride: stride.checked_mul(unit.in_bytes(child)).or_overflow("the stride")? };
        Self::grid(Call::Vector { stride, unit }, 0, smallvec![inner, outer], child, None)
    }

    pub fn resized(lb: impl PrimInt, extent: impl PrimInt, child: &Arc<Self>) -> Result<Arc<Self>> {
        let markers = (signed("the lower bound", lb)?, signed("the extent", extent)?);
        Self::grid(Call::Resized, 0, SmallVec::new(), child, Some(markers))
    }

    pub fn indexed(
        blocks: &[impl PrimInt],
        displacements: &[impl PrimInt],
        unit: Unit,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        same_length("displacements", displacements.len(), blocks.len())?;
        let lengths = blocks.iter().map(|block| block.to_i64().unwrap_or(-1));
        if lengths.clone().fold(0, |bits, length| bits | length) < 0 {
            blocks.iter().try_for_each(|&block| natural("block length", block).map(drop))?;
        }
        Self::list(Blocks::Each(Ints::collect(lengths)?), displacements, unit, child)
    }

    pub fn indexed_block(
        block: impl PrimInt,
        displacements: &[impl PrimInt],
        unit: Unit,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        Self::list(Blocks::Same(natural("block length", block)?), displacements, unit, child)
    }

    fn list(
        blocks: Blocks,
        displacements: &[impl PrimInt],
        unit: Unit,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        let scale = unit.in_bytes(child);
        let list = List::new(blocks, displacements, scale)?;
        // Byte offsets give the arguments back, unless an extent of zero has erased them.
        let erased = (scale == 0).then(|| List::new(Blocks::Same(0), displacements, 1).map(Box::new));
        let call = Call::Indexed { unit, erased: erased.transpose()? };
        let summary = list.summarise(&child.summary).or_overflow(SIZE_OR_BOUND)?;
        Self::new(child.dialect, call, Placement::List { list, child: child.clone() }, summary)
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
        let mut members = try_collect(blocks.len(), std::iter::empty())?;
        let mut summary = Summary::EMPTY;
        for ((&block, &offset), child) in blocks.iter().zip(displacements).zip(children) {
            let (block, offset) = (natural("block length", block)?, signed("a displacement", offset)?);
            if members.is_empty() {
                dialect = child.dialect;
            } else if dialect != child.dialect {
                return Err(Error::MixedDialects);
            }
            let (bytes_before, scalars_before) = (summary.size, summary.scalars);
            members.push(Member { block, offset, child: child.clone(), bytes_before, scalars_before });
            let extended = || {
                let copies = child.summary.repeat(Loop { count: block, stride: child.extent() })?;
                summary.then(&copies.spread(&Spread::at(offset))?, dialect.bounds)
            };
            summary = extended().or_overflow(SIZE_OR_BOUND)?;
        }
        Self::new(dialect, Call::Struct, Placement::Struct(members), summary)
    }
}
