//! What is generated. To add a width class or an instruction set, add a row here. The engine has room for
//! four moves in a bundle, and three vectors in a shuffle.

use std::ops::RangeInclusive;

use crate::routine::Direction;

/// One level of an instruction set.
pub struct Level {
    /// The variant of `Isa`.
    pub isa: &'static str,
    /// For `#[target_feature]`.
    pub features: &'static str,
    /// The widest plain move, in bytes.
    pub move_bytes: usize,
    /// What the level's type in `kernel::x86` or `kernel::aarch64` is used for.
    pub traits: &'static [Trait],
}

impl Level {
    pub fn gathers(&self, width: Width, direction: Direction) -> bool {
        matches!(width, Width::Exact(4)) && direction.is_pack() && self.traits.contains(&Trait::Gather)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    Tile,
    /// Packs four runs of four bytes with one store.
    Gather,
    /// With `Shuffle`, for patterns that need no masks.
    Unmasked,
    /// With `Shuffle`.
    Masked,
    /// Implemented by the type of this name.
    Weaver(&'static str),
}

pub const PORTABLE: Level = Level { isa: "Portable", features: "", move_bytes: 16, traits: &[] };

/// Lowest first.
pub fn levels(arch: &str) -> &'static [Level] {
    use Trait::*;
    match arch {
        "x86" | "x86_64" => &[
            PORTABLE,
            Level { isa: "Sse2", features: "sse2", move_bytes: 16, traits: &[Tile] },
            Level { isa: "Ssse3", features: "ssse3", move_bytes: 16, traits: &[Unmasked, Weaver("Ssse3")] },
            Level {
                isa: "Avx2",
                features: "avx2,bmi2,popcnt",
                move_bytes: 32,
                traits: &[Tile, Gather, Unmasked, Masked, Weaver("Avx2Halves")],
            },
            Level {
                isa: "Avx512",
                features: "avx512bw,avx512vl,avx512vbmi,avx512vbmi2,bmi2,popcnt",
                move_bytes: 64,
                traits: &[Tile, Masked, Weaver("Avx512")],
            },
        ],
        "aarch64" => &[
            PORTABLE,
            Level {
                isa: "Neon",
                features: "neon",
                move_bytes: 16,
                traits: &[Tile, Unmasked, Weaver("Neon")],
            },
        ],
        _ => &[PORTABLE],
    }
}

/// A kind of loop. contig is an hvector whose stride is its child's extent.
#[derive(Clone, Copy, PartialEq)]
pub enum Loop {
    Hvector,
    Blkhindx,
}

impl Loop {
    pub const ALL: [Self; 2] = [Self::Hvector, Self::Blkhindx];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hvector => "hvector",
            Self::Blkhindx => "blkhindx",
        }
    }

    /// The most moves in a bundle, and the most that can come in any order. A list takes a register, and its
    /// loops are needed for each direction.
    pub fn bundle_moves(self) -> (usize, usize) {
        match self {
            Self::Hvector => (4, 3),
            Self::Blkhindx => (3, 1),
        }
    }

    /// For a shuffle of vectors of so many `bytes`: the numbers of windows for a vector, and the most vectors.
    pub fn shuffle_limits(self, bytes: usize) -> (RangeInclusive<usize>, usize) {
        match self {
            // Wider vectors permute slowly, and gain only where one window fills them.
            _ if bytes > 16 => (1..=1, 1),
            Self::Hvector => (PERMUTE_WINDOWS, 3),
            Self::Blkhindx => (PERMUTE_WINDOWS, 2),
        }
    }
}

/// How a run of bytes is moved.
#[derive(Clone, Copy)]
pub enum Width {
    /// One move of this many bytes, or two that do not overlap.
    Exact(usize),
    /// Two moves, which may overlap: any run longer than the first, up to their sum.
    Double(usize, usize),
    /// A loop.
    Long,
}

/// A run takes the first class that holds it.
pub const WIDTHS: [Width; 18] = {
    use Width::*;
    [
        Exact(1),
        Exact(2),
        Exact(4),
        Exact(8),
        Exact(12),
        Exact(16),
        Exact(24),
        Exact(32),
        Exact(40),
        Exact(48),
        Double(2, 2),
        Double(4, 4),
        Double(8, 8),
        Double(16, 16),
        Double(32, 32),
        Double(64, 32),
        Double(64, 64),
        Long,
    ]
};

/// The classes for sorted runs. Each costs a mispredicted branch for each chunk, so they are fewer.
pub fn sorted_widths() -> Vec<Width> {
    let is_kept = |width: &Width| !matches!(width, Width::Exact(12 | 24..));
    WIDTHS.into_iter().filter(is_kept).collect()
}

impl Width {
    pub fn bytes(self) -> RangeInclusive<usize> {
        match self {
            Self::Exact(bytes) => bytes..=bytes,
            Self::Double(head, tail) => head + 1..=head + tail,
            Self::Long => 129..=usize::MAX,
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Exact(bytes) => bytes.to_string(),
            Self::Double(head, tail) => format!("upto{}", head + tail),
            Self::Long => "long".into(),
        }
    }

    /// The widest move that the class can use.
    pub fn move_bytes(self) -> usize {
        match self {
            Self::Exact(bytes) | Self::Double(bytes, _) => 1 << bytes.ilog2(),
            Self::Long => 64,
        }
    }

    /// Runs for each turn of the innermost loop.
    pub fn unroll(self) -> usize {
        match self {
            Self::Exact(..=24) => 4,
            Self::Exact(_) | Self::Double(..=16, _) => 2,
            Self::Double(..) | Self::Long => 1,
        }
    }
}

/// The numbers of vectors of typed memory that a permute kernel draws on for one vector of the stream.
pub const PERMUTE_WINDOWS: RangeInclusive<usize> = 1..=4;

/// The widths of the moves in a bundle.
pub const BUNDLE_WIDTHS: [usize; 6] = [1, 2, 4, 8, 16, 32];

/// The numbers of masked moves with which an hindexed kernel covers a run without a branch.
pub const MASKED_MOVES: [usize; 3] = [1, 2, 4];

/// The numbers of fields that a weave kernel separates or joins.
pub const WEAVE_FIELDS: RangeInclusive<usize> = 2..=8;

/// The run widths that are transposed in registers.
pub const TILE_WIDTHS: [usize; 5] = [1, 2, 4, 8, 16];
