//! Parts of multidimensional arrays: subarray and darray.

use num_traits::PrimInt;
use smallvec::SmallVec;

use super::build::{natural, same_length};
use super::constructor::Call;
use super::{Loop, Node, OrOverflow};
use crate::heap::{Arc, try_collect, try_grow, try_share, with_room};
use crate::{Error, Result};

const ARRAY_EXTENT: &str = "the array's extent";

/// How the dimensions of an array lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The last index varies fastest.
    C,
    /// The first index varies fastest.
    Fortran,
}

impl Order {
    fn fastest_first(self, dimensions: usize) -> impl Iterator<Item = usize> {
        (0..dimensions).map(move |i| if self == Self::C { dimensions - 1 - i } else { i })
    }
}

/// How one dimension of a distributed array is dealt to the ranks. `None` asks for MPI's default length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Distribution {
    /// One block for each rank; by default the shortest that covers the dimension.
    Block(Option<i64>),
    /// Blocks dealt in turn; by default of one element.
    Cyclic(Option<i64>),
    /// The whole dimension, on a grid that has one rank along it.
    Undistributed,
}

#[derive(Clone, Copy)]
pub(super) struct SubarrayAxis {
    pub size: i64,
    pub subsize: i64,
    pub start: i64,
}

pub(super) struct Subarray {
    pub order: Order,
    pub axes: SmallVec<SubarrayAxis, 4>,
}

#[derive(Clone, Copy)]
pub(super) struct DarrayAxis {
    pub size: i64,
    pub distribution: Distribution,
    pub ranks: i64,
}

pub(super) struct Darray {
    pub rank: i64,
    pub order: Order,
    pub axes: Vec<DarrayAxis>,
    pub child: Arc<Node>,
}

fn length(what: &'static str, value: impl PrimInt) -> Result<i64> {
    natural(what, value).map(|value| value as i64)
}

impl Node {
    pub fn subarray(
        order: Order,
        sizes: &[impl PrimInt],
        subsizes: &[impl PrimInt],
        starts: &[impl PrimInt],
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        same_length("subsizes", subsizes.len(), sizes.len())?;
        same_length("starts", starts.len(), sizes.len())?;
        if sizes.is_empty() {
            return Err(Error::NoDimensions);
        }
        let mut axes = SmallVec::<_, 4>::new();
        try_grow(&mut axes, sizes.len())?;
        for dimension in 0..sizes.len() {
            let size = length("array size", sizes[dimension])?;
            let subsize = length("subarray size", subsizes[dimension])?;
            let start = length("subarray start", starts[dimension])?;
            if subsize > size - start {
                return Err(Error::OutsideArray { dimension, start, subsize, size });
            }
            axes.push(SubarrayAxis { size, subsize, start });
        }

        let (mut loops, mut offset, mut pitch) = (SmallVec::new(), 0, child.extent());
        try_grow(&mut loops, axes.iter().filter(|axis| axis.subsize != 1).count())?;
        for SubarrayAxis { size, subsize, start } in order.fastest_first(axes.len()).map(|d| axes[d]) {
            if subsize != 1 {
                loops.push(Loop { count: subsize as u64, stride: pitch });
            }
            let next_pitch = pitch.checked_mul(size).or_overflow(ARRAY_EXTENT)?;
            offset = (start * pitch).checked_add(offset).or_overflow(ARRAY_EXTENT)?;
            pitch = next_pitch;
        }
        Self::grid(
            Call::Subarray(try_share(Subarray { order, axes })?),
            offset,
            loops,
            child,
            Some((0, pitch)),
        )
    }

    pub fn darray(
        order: Order,
        sizes: &[impl PrimInt],
        distributions: &[Distribution],
        grid: &[impl PrimInt],
        rank: impl PrimInt,
        child: &Arc<Self>,
    ) -> Result<Arc<Self>> {
        same_length("distributions", distributions.len(), sizes.len())?;
        same_length("grid sizes", grid.len(), sizes.len())?;
        if sizes.is_empty() {
            return Err(Error::NoDimensions);
        }
        let mut axes = with_room(sizes.len())?;
        for ((&size, &ranks), &distribution) in sizes.iter().zip(grid).zip(distributions) {
            let (size, ranks) = (length("array size", size)?, length("grid size", ranks)?);
            axes.push(DarrayAxis { size, distribution, ranks });
        }
        let rank = length("rank", rank)?;
        let ranks =
            axes.iter().try_fold(1i64, |n, axis| n.checked_mul(axis.ranks)).or_overflow("the grid")?;
        if rank >= ranks {
            return Err(Error::OutsideGrid { rank, ranks });
        }

        // Ranks fill the grid in C order whatever the array's order.
        let mut coordinates = try_collect(axes.len(), axes.iter().map(|_| 0))?;
        let mut rest = rank;
        for d in Order::C.fastest_first(axes.len()) {
            (coordinates[d], rest) = (rest % axes[d].ranks, rest / axes[d].ranks);
        }
        let (mut share, mut pitch) = (child.clone(), child.extent());
        for dimension in order.fastest_first(axes.len()) {
            let axis = axes[dimension];
            let block = axis.block().map_err(|reason| Error::BadDistribution { dimension, reason })?;
            let next_pitch = pitch.checked_mul(axis.size).or_overflow(ARRAY_EXTENT)?;
            share = axis.deal(block, coordinates[dimension], pitch, &share)?;
            pitch = next_pitch;
        }
        let call = Call::Darray(try_share(Darray { rank, order, axes, child: child.clone() })?);
        Self::grid(call, 0, SmallVec::new(), &share, Some((0, pitch)))
    }
}

impl DarrayAxis {
    /// The block length of the cyclic distribution that this one amounts to.
    fn block(self) -> Result<i64, &'static str> {
        let covering = (self.size as u64).div_ceil(self.ranks as u64).max(1) as i64;
        match self.distribution {
            Distribution::Undistributed if self.ranks != 1 => {
                Err("it is undistributed, but has several ranks")
            }
            Distribution::Block(Some(..=0)) | Distribution::Cyclic(Some(..=0)) => {
                Err("its block length is not positive")
            }
            Distribution::Block(Some(block)) if block < covering => Err("its blocks do not cover it"),
            Distribution::Block(Some(block)) | Distribution::Cyclic(Some(block)) => Ok(block),
            Distribution::Block(None) | Distribution::Undistributed => Ok(covering),
            Distribution::Cyclic(None) => Ok(1),
        }
    }

    /// The copies of `row`, `pitch` bytes apart, that fall to the rank at `coordinate`.
    fn deal(self, block: i64, coordinate: i64, pitch: i64, row: &Arc<Node>) -> Result<Arc<Node>> {
        let (whole_blocks, ragged) = (self.size / block, self.size % block);
        let blocks = whole_blocks / self.ranks + i64::from(coordinate < whole_blocks % self.ranks);
        // Every product below is an offset inside the array, whose extent fits.
        let rows = |first_block: i64, blocks: i64, length: i64| {
            let offset = if blocks > 0 { first_block * block * pitch } else { 0 };
            let period = if blocks > 1 { self.ranks * block * pitch } else { 0 };
            let loops = SmallVec::from([
                Loop { count: length as u64, stride: pitch },
                Loop { count: blocks as u64, stride: period },
            ]);
            Node::grid(Call::Helper, offset, loops, row, Some((0, 0)))
        };
        let whole = rows(coordinate, blocks, block)?;
        if ragged == 0 || whole_blocks % self.ranks != coordinate {
            return Ok(whole);
        }
        let parts = [whole, rows(whole_blocks, 1, ragged)?];
        Node::structure(&[blocks.min(1), 1], &[0, 0], parts.iter(), row.dialect)
    }
}
