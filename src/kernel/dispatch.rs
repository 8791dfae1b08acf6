//! The generated kernels, and the tables through which they are found.

use super::{Axis, Direction, Isa, Kernel};

/// Runs `count` iterations of a kernel's outer loop from `first`. See [`Kernel::run`].
pub(super) type Entry = unsafe fn(&Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize);

#[derive(Clone, Copy)]
pub(super) struct Routine {
    pub name: &'static str,
    pub entry: Entry,
}

/// A routine for each combination of a few numbers. A key lists them, and then zeros. Each
/// combination is there from its greatest number down, and some also in other orders.
#[derive(Clone, Copy)]
pub(super) struct Combinations(&'static [([u8; 4], Routine)]);

impl Combinations {
    /// The most numbers in a combination.
    pub fn longest(self) -> usize {
        self.0.last().map_or(0, |(key, _)| key.partition_point(|&number| number > 0))
    }

    pub fn greatest(self) -> usize {
        self.0.last().map_or(0, |(key, _)| key[0].into())
    }

    pub fn get(self, numbers: impl Iterator<Item = usize>) -> Option<Routine> {
        let mut key = [0; 4];
        numbers
            .enumerate()
            .for_each(|(index, number)| key[index] = number.try_into().expect("a small number"));
        self.0.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| self.0[index].1)
    }
}

/// Indexed by [`Direction`].
pub(super) type Pair = &'static [Routine; 2];

type ByWidth = [Pair; generated::WIDTH_CLASSES];

/// Loops over runs at one level. Arrays of two are indexed by the kind of loop, outermost first.
pub(super) struct Nests {
    pub contig: Pair,
    pub hindexed: Pair,
    pub sorted: Pair,
    /// By their widths: for strided items, and for listed ones in each direction.
    pub bundles: (Combinations, [Combinations; 2]),
    pub single: [ByWidth; 2],
    pub double: [[ByWidth; 2]; 2],
}

/// The kernels of one level that rearrange the lanes of a vector.
pub(crate) struct Unit {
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
        pack: [Combinations; 2],
        unpack: Routine,
    },
}

pub(super) struct MaskedRoutines {
    pub permute: &'static [Pair],
    pub permute_rows: [&'static [Pair]; 2],
    /// Each with the number of vectors that its longest run may fill.
    pub hindexed: &'static [(usize, Pair)],
    pub windows: Pair,
}

/// The weaves of one level.
pub(super) struct Weaves {
    pub isa: Isa,
    pub bytes: usize,
    /// The bytes within which a shuffle can move a byte.
    pub span: usize,
    /// From two fields up.
    pub by_fields: &'static [Routine],
}

/// The register transposes of one level.
pub(super) struct Tiles {
    pub isa: Isa,
    pub bytes: usize,
    pub by_width: &'static [(usize, Pair)],
}

impl Unit {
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

/// Each function here has the contract of [`Kernel::run`], and touches the runs that its loops spell out.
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
