//! The rivals: each strategy leads to a plan of its own, and all give the same bytes.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::Error;
use crate::kernel::{Isa, Target};

/// A way to choose the kernels of a transfer. Every strategy gives the same bytes.
///
/// A type starts with `Direct`, and gets the `Estimated` plan once that is repaid. If it goes on being used, the
/// others each serve some of its transfers, and the fastest stays.
/// [`Datatype::with_strategy`](crate::Datatype::with_strategy) fixes the choice instead.
///
/// ```
/// use dtpack::Strategy;
///
/// assert_eq!("Masked".parse(), Ok(Strategy::Masked));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// No plan: plain loops, straight from the type as it was built.
    Direct,
    /// The kernels with the least estimated cost.
    Estimated,
    /// Masked vector moves, wherever they might win.
    Masked,
    /// No masks, and vectors of at most 32 bytes. Short runs of unequal length are sorted.
    Unmasked,
    /// Plain loops with the widest moves.
    Loops,
    /// Plain loops with moves of at most 16 bytes.
    Narrow,
    /// `Unmasked`, with the quarters of a long loop side by side.
    Streams,
    /// Software prefetching, with masked moves where AVX-512 has them.
    Prefetch,
}

impl Strategy {
    /// Every strategy. The rivals are offered in this order.
    pub const ALL: &[Self] = {
        use Strategy::*;
        &[Direct, Estimated, Masked, Unmasked, Loops, Narrow, Streams, Prefetch]
    };

    /// The name that `DTPACK_STRATEGIES` takes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Estimated => "estimated",
            Self::Masked => "masked",
            Self::Unmasked => "unmasked",
            Self::Loops => "loops",
            Self::Narrow => "narrow",
            Self::Streams => "streams",
            Self::Prefetch => "prefetch",
        }
    }

    /// The strategies that plans may have, in the order in which they are offered. `DTPACK_STRATEGIES` may list
    /// them; if it names anything else, it changes nothing.
    pub(super) fn offered() -> &'static [Self] {
        static LISTED: LazyLock<Option<Vec<Strategy>>> = LazyLock::new(|| {
            let names = std::env::var("DTPACK_STRATEGIES").ok()?;
            let listed: Vec<_> = names.split(',').map(str::parse).collect::<Result<_, _>>().ok()?;
            Some(listed.into_iter().filter(|&strategy| strategy != Strategy::Direct).collect())
        });
        LISTED.as_deref().unwrap_or(&Self::ALL[1..])
    }

    /// The kernels of `widest` that the strategy may use.
    pub(super) fn target(self, widest: Target) -> Target {
        match self {
            Self::Direct | Self::Estimated => widest,
            Self::Masked => widest.allowing(true, true, false),
            Self::Unmasked | Self::Streams => widest.at_most(Isa::Avx2).allowing(false, true, false),
            Self::Loops => widest.allowing(false, false, false),
            Self::Narrow => widest.at_most(Isa::Portable).allowing(false, false, false),
            Self::Prefetch => widest.allowing(widest.may_mask, true, true),
        }
    }

    /// Whether it keeps to the loops of the normal form.
    pub(super) fn is_plain(self) -> bool {
        matches!(self, Self::Loops | Self::Narrow)
    }

    /// Whether it exists to try techniques whose gain is in doubt, and so underrates their costs.
    pub(super) fn is_hopeful(self) -> bool {
        matches!(self, Self::Masked | Self::Unmasked | Self::Streams | Self::Prefetch)
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut all = Self::ALL.iter().copied();
        all.find(|strategy| strategy.name().eq_ignore_ascii_case(name.trim())).ok_or(Error::UnknownStrategy)
    }
}
