//! Types to and from text.

use std::fmt;
use std::str::FromStr;

use super::Datatype;
use crate::tree::{Dialect, ParseError, parse};

impl Dialect {
    /// Builds the type that `text` describes for this machine and bounds policy.
    ///
    /// ```
    /// use dtpack::{Abi, Dialect};
    ///
    /// let i686 = Dialect { abi: Abi::I686, ..Dialect::NATIVE };
    /// assert_eq!(i686.parse("contiguous(3, long double)")?.size(), 36);
    /// # Ok::<(), dtpack::ParseError>(())
    /// ```
    ///
    /// # Errors
    /// The first mistake in the text, or a constructor's refusal, with its line and column.
    pub fn parse(self, text: &str) -> Result<Datatype, ParseError> {
        parse(text, self).map(Datatype::new)
    }
}

/// Reads the notation, for this machine.
///
/// ```
/// let columns: dtpack::Datatype = "Vector(4, 2, 5, MPI_DOUBLE)".parse()?;
/// assert_eq!(columns.to_string(), "vector(4,2,5,f64)");
/// # Ok::<(), dtpack::ParseError>(())
/// ```
impl FromStr for Datatype {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Dialect::NATIVE.parse(text)
    }
}

/// Writes the notation, which the type's dialect parses back. A large child that is used more than once
/// is written once, under a name.
impl fmt::Display for Datatype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tree.fmt(f)
    }
}

/// `Debug` writes out a type whose description weighs at most this much, which is a few constructors.
const DEBUG_ENTRIES: u32 = 100;

/// Writes the notation of a small type, and only the size and bounds of a large one. A list of types that
/// share a large child, such as a struct's [`Constructor`](crate::Constructor), therefore stays short.
impl fmt::Debug for Datatype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tree.summary.entries <= DEBUG_ENTRIES {
            write!(f, "{self}")?;
        } else {
            write!(
                f,
                "Datatype {{ size: {}, lb: {}, extent: {}, .. }}",
                self.size(),
                self.lb(),
                self.extent()
            )?;
        }
        match self.dialect() {
            native if native == Dialect::NATIVE => Ok(()),
            Dialect { abi, bounds } => write!(f, " for {} with {bounds:?} bounds", abi.name()),
        }
    }
}
