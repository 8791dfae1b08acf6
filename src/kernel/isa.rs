//! Levels of instruction set, and which of them this processor has.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::Error;

/// A level of instruction set. Every level gives the same bytes.
///
/// The highest available level is used, unless the environment variable `DTPACK_ISA` or
/// [`Datatype::with_isa`](crate::Datatype::with_isa) caps it.
///
/// ```
/// use dtpack::Isa;
///
/// assert_eq!("AVX2".parse(), Ok(Isa::Avx2));
/// assert_eq!(Isa::available().next(), Some(Isa::Portable));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// Plain Rust.
    Portable,
    /// Adds transposes in registers.
    Sse2,
    /// Adds byte shuffles.
    Ssse3,
    /// Adds masked moves of four-byte lanes. It needs BMI2.
    Avx2,
    /// Adds masked moves of bytes. It needs BW, VL, VBMI and VBMI2: Ice Lake, Zen 4 or later.
    Avx512,
    /// Transposes and byte shuffles on 64-bit Arm.
    Neon,
}

impl Isa {
    const ALL: [Self; 6] = [Self::Portable, Self::Sse2, Self::Ssse3, Self::Avx2, Self::Avx512, Self::Neon];

    /// The name that `DTPACK_ISA` takes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Sse2 => "sse2",
            Self::Ssse3 => "ssse3",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }

    /// The levels that this processor has and `DTPACK_ISA` allows, lowest first.
    pub fn available() -> impl DoubleEndedIterator<Item = Self> + Clone {
        Self::ALL.into_iter().filter(|&isa| isa <= Self::best() && isa.is_detected())
    }

    /// The highest available level. A `DTPACK_ISA` that names no level caps nothing.
    #[inline]
    pub fn best() -> Self {
        static BEST: LazyLock<Isa> = LazyLock::new(|| {
            let cap = std::env::var("DTPACK_ISA").ok().and_then(|name| name.parse().ok());
            let allowed = |isa: &Isa| cap.is_none_or(|cap| *isa <= cap) && isa.is_detected();
            Isa::ALL.into_iter().rfind(allowed).unwrap_or(Isa::Portable)
        });
        *BEST
    }

    /// The highest available level that is at most `self`.
    pub(crate) fn capped(self) -> Self {
        Self::available().rfind(|&isa| isa <= self).unwrap_or(Self::Portable)
    }

    fn is_detected(self) -> bool {
        // Miri cannot run the vector loads, which are assembly.
        self == Self::Portable || (!cfg!(miri) && super::arch::has(self))
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Isa {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = name.trim().replace(['-', '_'], "");
        Self::ALL.into_iter().find(|isa| isa.name().eq_ignore_ascii_case(&name)).ok_or(Error::UnknownIsa)
    }
}
