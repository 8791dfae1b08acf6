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

impl fmt::Debug for Datatype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dialect() {
            native if native == Dialect::NATIVE => write!(f, "{self}"),
            Dialect { abi, bounds } => write!(f, "{self} for {} with {bounds:?} bounds", abi.name()),
        }
    }
}
