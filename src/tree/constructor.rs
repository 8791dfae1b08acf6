//! A constructor with its arguments: read back from a node, or applied to make one.

use super::array::{Darray, Subarray};
use super::{BlockLengths, Dialect, Distribution, List, Measure, Node, Order, Placement};
use crate::Result;
use crate::abi::Element;
use crate::heap::{Arc, try_collect};

/// The constructor and arguments that made a type: MPI's envelope and contents.
///
/// The fields are the arguments of the [`Datatype`](struct@crate::Datatype) function of the same name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants mirror documented functions")]
pub enum Constructor<T> {
    Basic(Element),
    Contig {
        count: i64,
        child: T,
    },
    Vector {
        count: i64,
        block: i64,
        stride: i64,
        child: T,
    },
    Hvector {
        count: i64,
        block: i64,
        stride: i64,
        child: T,
    },
    Indexed {
        blocks: Vec<i64>,
        displacements: Vec<i64>,
        child: T,
    },
    Hindexed {
        blocks: Vec<i64>,
        displacements: Vec<i64>,
        child: T,
    },
    IndexedBlock {
        block: i64,
        displacements: Vec<i64>,
        child: T,
    },
    HindexedBlock {
        block: i64,
        displacements: Vec<i64>,
        child: T,
    },
    Struct {
        blocks: Vec<i64>,
        displacements: Vec<i64>,
        children: Vec<T>,
    },
    Resized {
        lb: i64,
        extent: i64,
        child: T,
    },
    Subarray {
        order: Order,
        sizes: Vec<i64>,
        subsizes: Vec<i64>,
        starts: Vec<i64>,
        child: T,
    },
    Darray {
        order: Order,
        sizes: Vec<i64>,
        distributions: Vec<Distribution>,
        grid: Vec<i64>,
        rank: i64,
        child: T,
    },
}

impl<T> Constructor<T> {
    /// The same call with each child replaced by `convert` of it.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Constructor<U> {
        use Constructor::*;
        match self {
            Basic(element) => Basic(element),
            Contig { count, child } => Contig { count, child: convert(child) },
            Vector { count, block, stride, child } => Vector { count, block, stride, child: convert(child) },
            Hvector { count, block, stride, child } => {
                Hvector { count, block, stride, child: convert(child) }
            }
            Indexed { blocks, displacements, child } => {
                Indexed { blocks, displacements, child: convert(child) }
            }
            Hindexed { blocks, displacements, child } => {
                Hindexed { blocks, displacements, child: convert(child) }
            }
            IndexedBlock { block, displacements, child } => {
                IndexedBlock { block, displacements, child: convert(child) }
            }
            HindexedBlock { block, displacements, child } => {
                HindexedBlock { block, displacements, child: convert(child) }
            }
            Struct { blocks, displacements, children } => {
                Struct { blocks, displacements, children: children.into_iter().map(convert).collect() }
            }
            Resized { lb, extent, child } => Resized { lb, extent, child: convert(child) },
            Subarray { order, sizes, subsizes, starts, child } => {
                Subarray { order, sizes, subsizes, starts, child: convert(child) }
            }
            Darray { order, sizes, distributions, grid, rank, child } => {
                Darray { order, sizes, distributions, grid, rank, child: convert(child) }
            }
        }
    }
}

/// The part of a constructor call that a node's placement does not hold.
pub(super) enum Call {
    Basic,
    Contig,
    Vector {
        stride: i64,
        measure: Measure,
    },
    Indexed {
        measure: Measure,
        erased: Option<Arc<List>>,
    },
    Struct,
    Resized,
    Subarray(Arc<Subarray>),
    Darray(Arc<Darray>),
    Tagged(u64),
    /// A step inside a darray, which callers never see.
    Helper,
}

impl Node {
    /// `children` stand in for the call's own, and only a struct may have other than one. `dialect` serves a
    /// call without children.
    pub fn build<T>(
        constructor: &Constructor<T>,
        children: &[Arc<Self>],
        dialect: Dialect,
    ) -> Result<Arc<Self>> {
        use {Constructor::*, Measure::*};
        let child = || &children[0];
        match constructor {
            Basic(element) => Self::basic(*element, dialect),
            Contig { count, .. } => Self::contig(*count, child()),
            Vector { count, block, stride, .. } => Self::vector(*count, *block, *stride, Extents, child()),
            Hvector { count, block, stride, .. } => Self::vector(*count, *block, *stride, Bytes, child()),
            Indexed { blocks, displacements, .. } => Self::indexed(blocks, displacements, Extents, child()),
            Hindexed { blocks, displacements, .. } => Self::indexed(blocks, displacements, Bytes, child()),
            IndexedBlock { block, displacements, .. } => {
                Self::indexed_block(*block, displacements, Extents, child())
            }
            HindexedBlock { block, displacements, .. } => {
                Self::indexed_block(*block, displacements, Bytes, child())
            }
            Struct { blocks, displacements, .. } => {
                Self::structure(blocks, displacements, children.iter(), dialect)
            }
            Resized { lb, extent, .. } => Self::resized(*lb, *extent, child()),
            Subarray { order, sizes, subsizes, starts, .. } => {
                Self::subarray(*order, sizes, subsizes, starts, child())
            }
            Darray { order, sizes, distributions, grid, rank, .. } => {
                Self::darray(*order, sizes, distributions, grid, *rank, child())
            }
        }
    }

    pub fn constructor(&self) -> Result<Constructor<&Arc<Self>>> {
        let node = self.untagged();
        Ok(match (&node.call, &node.placement) {
            (_, Placement::Element(element)) => Constructor::Basic(*element),
            (Call::Contig, Placement::Grid { loops, child, .. }) => {
                Constructor::Contig { count: loops[0].count as i64, child }
            }
            (&Call::Vector { stride, measure }, Placement::Grid { loops, child, .. }) => {
                let (count, block) = (loops[1].count as i64, loops[0].count as i64);
                match measure {
                    Measure::Extents => Constructor::Vector { count, block, stride, child },
                    Measure::Bytes => Constructor::Hvector { count, block, stride, child },
                }
            }
            (Call::Resized, Placement::Grid { child, .. }) => {
                Constructor::Resized { lb: self.summary.bounds.outer.start, extent: self.extent(), child }
            }
            (Call::Subarray(array), Placement::Grid { child, .. }) => Constructor::Subarray {
                order: array.order,
                sizes: listed(array.axes.iter().map(|axis| axis.size))?,
                subsizes: listed(array.axes.iter().map(|axis| axis.subsize))?,
                starts: listed(array.axes.iter().map(|axis| axis.start))?,
                child,
            },
            (Call::Darray(array), _) => Constructor::Darray {
                order: array.order,
                sizes: listed(array.axes.iter().map(|axis| axis.size))?,
                distributions: listed(array.axes.iter().map(|axis| axis.distribution))?,
                grid: listed(array.axes.iter().map(|axis| axis.ranks))?,
                rank: array.rank,
                child: &array.child,
            },
            (Call::Indexed { measure, erased }, Placement::List { list, child }) => {
                let (source, scale) =
                    erased.as_deref().map_or((list, measure.in_bytes(child)), |list| (list, 1));
                let displacements =
                    listed((0..source.len()).map(|i| source.offset(i)).map(exact_division(scale)))?;
                indexed(list, displacements, *measure, child)?
            }
            (_, Placement::Struct(members)) => Constructor::Struct {
                blocks: listed(members.iter().map(|member| member.block as i64))?,
                displacements: listed(members.iter().map(|member| member.offset))?,
                children: listed(members.iter().map(|member| &*member.child))?,
            },
            _ => unreachable!("each call has one kind of placement, and helpers stay inside their darray"),
        })
    }
}

fn listed<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    try_collect(values.len(), values)
}

fn indexed<T>(list: &List, displacements: Vec<i64>, measure: Measure, child: T) -> Result<Constructor<T>> {
    use Constructor::*;
    let each = || listed((0..list.len()).map(|index| list.block(index) as i64));
    Ok(match (&list.blocks, measure) {
        (&BlockLengths::Same(block), Measure::Extents) => {
            IndexedBlock { block: block as i64, displacements, child }
        }
        (&BlockLengths::Same(block), Measure::Bytes) => {
            HindexedBlock { block: block as i64, displacements, child }
        }
        (_, Measure::Extents) => Indexed { blocks: each()?, displacements, child },
        (_, Measure::Bytes) => Hindexed { blocks: each()?, displacements, child },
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
