//! The order of each constructor's arguments, which the notation and the flattened form share.
//! Child types always come last, and are left to the caller.

use smallvec::SmallVec;

use super::{Constructor, Distribution, Order};

/// A constructor of derived types. Flattened types store these positions: add at the end only.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Contig,
    Vector,
    Hvector,
    Indexed,
    Hindexed,
    IndexedBlock,
    HindexedBlock,
    Struct,
    Resized,
    Subarray,
    Darray,
}

impl Kind {
    pub const ALL: [Self; 11] = {
        use Kind::*;
        [
            Contig,
            Vector,
            Hvector,
            Indexed,
            Hindexed,
            IndexedBlock,
            HindexedBlock,
            Struct,
            Resized,
            Subarray,
            Darray,
        ]
    };
}

pub(super) enum Argument<'a> {
    Number(i64),
    Numbers(&'a [i64]),
    Displacements(&'a [i64]),
    Order(Order),
    Distributions(&'a [Distribution]),
}

/// Gives the arguments of a call one after another.
pub(super) trait ArgumentSource: Sized {
    type Error;

    fn number(&mut self) -> Result<i64, Self::Error>;
    fn numbers(&mut self) -> Result<Vec<i64>, Self::Error>;
    fn displacements(&mut self) -> Result<Vec<i64>, Self::Error>;
    fn order(&mut self) -> Result<Order, Self::Error>;
    fn distributions(&mut self) -> Result<Vec<Distribution>, Self::Error>;

    /// A call that still lacks its children; a struct has none.
    fn call(&mut self, kind: Kind) -> Result<Constructor<()>, Self::Error> {
        use Constructor::*;
        let (from, child) = (self, ());
        Ok(match kind {
            Kind::Contig => Contig { count: from.number()?, child },
            Kind::Vector => {
                Vector { count: from.number()?, block: from.number()?, stride: from.number()?, child }
            }
            Kind::Hvector => {
                Hvector { count: from.number()?, block: from.number()?, stride: from.number()?, child }
            }
            Kind::Indexed => Indexed { blocks: from.numbers()?, displacements: from.displacements()?, child },
            Kind::Hindexed => {
                Hindexed { blocks: from.numbers()?, displacements: from.displacements()?, child }
            }
            Kind::IndexedBlock => {
                IndexedBlock { block: from.number()?, displacements: from.displacements()?, child }
            }
            Kind::HindexedBlock => {
                HindexedBlock { block: from.number()?, displacements: from.displacements()?, child }
            }
            Kind::Struct => {
                Struct { blocks: from.numbers()?, displacements: from.displacements()?, children: vec![] }
            }
            Kind::Resized => Resized { lb: from.number()?, extent: from.number()?, child },
            Kind::Subarray => Subarray {
                order: from.order()?,
                sizes: from.numbers()?,
                subsizes: from.numbers()?,
                starts: from.numbers()?,
                child,
            },
            Kind::Darray => Darray {
                order: from.order()?,
                sizes: from.numbers()?,
                distributions: from.distributions()?,
                grid: from.numbers()?,
                rank: from.number()?,
                child,
            },
        })
    }
}

impl<T> Constructor<T> {
    /// The call must be that of a derived type.
    pub(super) fn arguments(&self) -> (Kind, SmallVec<Argument<'_>, 5>) {
        use Argument::*;
        match *self {
            Self::Basic(_) => unreachable!("elements are written by name"),
            Self::Contig { count, .. } => (Kind::Contig, SmallVec::from([Number(count)])),
            Self::Vector { count, block, stride, .. } => {
                (Kind::Vector, SmallVec::from([Number(count), Number(block), Number(stride)]))
            }
            Self::Hvector { count, block, stride, .. } => {
                (Kind::Hvector, SmallVec::from([Number(count), Number(block), Number(stride)]))
            }
            Self::Indexed { ref blocks, ref displacements, .. } => {
                (Kind::Indexed, SmallVec::from([Numbers(blocks), Displacements(displacements)]))
            }
            Self::Hindexed { ref blocks, ref displacements, .. } => {
                (Kind::Hindexed, SmallVec::from([Numbers(blocks), Displacements(displacements)]))
            }
            Self::IndexedBlock { block, ref displacements, .. } => {
                (Kind::IndexedBlock, SmallVec::from([Number(block), Displacements(displacements)]))
            }
            Self::HindexedBlock { block, ref displacements, .. } => {
                (Kind::HindexedBlock, SmallVec::from([Number(block), Displacements(displacements)]))
            }
            Self::Struct { ref blocks, ref displacements, .. } => {
                (Kind::Struct, SmallVec::from([Numbers(blocks), Displacements(displacements)]))
            }
            Self::Resized { lb, extent, .. } => (Kind::Resized, SmallVec::from([Number(lb), Number(extent)])),
            Self::Subarray { order, ref sizes, ref subsizes, ref starts, .. } => (
                Kind::Subarray,
                SmallVec::from([Order(order), Numbers(sizes), Numbers(subsizes), Numbers(starts)]),
            ),
            Self::Darray { order, ref sizes, ref distributions, ref grid, rank, .. } => (
                Kind::Darray,
                SmallVec::from([
                    Order(order),
                    Numbers(sizes),
                    Distributions(distributions),
                    Numbers(grid),
                    Number(rank),
                ]),
            ),
        }
    }
}
