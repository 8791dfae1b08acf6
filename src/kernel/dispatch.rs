//! The generated kernels, and the tables through which they are found.

use super::bundle::Bundle;
use super::sorted::SortedRuns;
use super::vector::permute::Pattern;
use super::vector::shuffle::Group;
use super::vector::transpose::Pitches;
use super::vector::weave::Weave;
use super::vector::windows::Windows;
use super::{Axis, Direction, Isa, Nest, Routine};

/// A routine for each combination of a few numbers. A key lists them, and then zeros. Each
/// combination is there from its greatest number down, and some also in other orders.
pub(super) struct Combinations<O: 'static>(&'static [([u8; 4], Routine<O>)]);

impl<O> Combinations<O> {
    /// The most numbers in a combination.
    pub fn longest(&self) -> usize {
        self.0.last().map_or(0, |(key, _)| key.partition_point(|&number| number > 0))
    }

    pub fn greatest(&self) -> usize {
        self.0.last().map_or(0, |(key, _)| key[0].into())
    }

    pub fn get(&self, numbers: impl Iterator<Item = usize>) -> Option<&'static Routine<O>> {
        let mut key = [0; 4];
        numbers
            .enumerate()
            .for_each(|(index, number)| key[index] = number.try_into().expect("a small number"));
        self.0.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| &self.0[index].1)
    }
}

/// Indexed by [`Direction`].
pub(super) type Pair<O> = [Routine<O>; 2];

type ByWidth = [&'static Pair<Nest>; generated::WIDTH_CLASSES];

/// Loops over runs at one level. Arrays of two are indexed by the kind of loop, outermost first.
pub(super) struct Nests {
    pub contig: &'static Pair<()>,
    pub hindexed: &'static Pair<Nest>,
    pub sorted: &'static Pair<SortedRuns>,
    /// By their widths: for strided items, and for listed ones in each direction.
    pub bundles: &'static (Combinations<Bundle>, [Combinations<Bundle>; 2]),
    pub single: [ByWidth; 2],
    pub double: [[ByWidth; 2]; 2],
}

/// The kernels of one level that rearrange the lanes of a vector.
pub(crate) struct VectorUnit {
    pub(super) isa: Isa,
    /// The length of a vector.
    pub bytes: usize,
    /// The length of a lane.
    pub grain: usize,
    pub(super) access: Access,
}

/// Lists of permutes are indexed by the number of windows, from one up.
#[allow(dead_code, reason = "only some targets have each")]
pub(super) enum Access {
    Masked(MaskedRoutines),
    /// Whole vectors only, so typed memory can be written only where it has no holes.
    Whole {
        /// By the kind of loop, and by the number of windows for each vector.
        pack: [Combinations<Group>; 2],
        unpack: Routine<Group>,
    },
}

pub(super) struct MaskedRoutines {
    pub permute: &'static [Pair<Pattern>],
    /// By the kind of loop over the rows.
    pub permute_rows: [&'static [Pair<Pattern>]; 3],
    /// Each with the number of vectors that a run may fill without a branch.
    pub hindexed: &'static [(usize, Pair<Nest>)],
    pub windows: &'static Pair<Windows>,
}

/// The weaves of one level.
pub(super) struct Weaves {
    pub isa: Isa,
    pub bytes: usize,
    /// The bytes within which a shuffle can move a byte.
    pub span: usize,
    /// From two fields up.
    pub by_fields: &'static [Routine<Weave>],
}

/// The register transposes of one level.
pub(super) struct Tiles {
    pub isa: Isa,
    pub bytes: usize,
    /// For runs of 1, 2, 4, ... bytes.
    pub by_width: &'static [Routine<Pitches>],
}

impl VectorUnit {
    pub fn is_masked(&self) -> bool {
        matches!(self.access, Access::Masked(_))
    }

    /// How many vectors of typed memory can make one of the stream.
    pub fn most_windows(&self) -> usize {
        match &self.access {
            Access::Masked(routines) => routines.permute.len(),
            Access::Whole { pack, .. } => pack[0].greatest(),
        }
    }

    /// How many vectors of the stream one kernel makes for each group of items along `outer`.
    pub fn most_vectors(&self, outer: &Axis) -> usize {
        match &self.access {
            Access::Masked(_) => 1,
            Access::Whole { pack, .. } => pack[outer.kind()].longest(),
        }
    }

    pub(super) fn masked(&self) -> Option<&MaskedRoutines> {
        match &self.access {
            Access::Masked(routines) => Some(routines),
            Access::Whole { .. } => None,
        }
    }
}

/// Each function here has the contract of `Kernel::run`, and touches the runs that its loops spell out.
#[allow(unused, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated")]
pub(super) mod generated {
    use super::*;
    use crate::kernel::arch::*;
    use crate::kernel::axis::{opaque, step};
    use crate::kernel::vector::weave::Weaver;
    use crate::kernel::vector::{self, Shuffle, Tile, permute, shuffle, transpose, weave, windows};
    use crate::kernel::{bundle, cache, moves, sorted, words};

    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}
