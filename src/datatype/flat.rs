//! Types to and from bytes, for another process or machine.

use super::Datatype;
use crate::Result;
use crate::abi::Abi;
use crate::heap::or_abort;
use crate::tree::{Node, flat};

/// # Sending a type
///
/// The flattened form is compact, carries its own length and checksums, and is the same on every machine.
///
/// ```
/// use dtpack::Datatype;
///
/// let column = Datatype::vector(4, 1, 5, &Datatype::of::<f64>())?;
/// let flat = column.flatten();
/// assert_eq!(flat.len(), column.flat_size());
/// assert_eq!(flat.len(), Datatype::flat_len(&flat[..Datatype::FLAT_HEADER_LEN])?);
/// assert_eq!(Datatype::unflatten(&flat)?.to_string(), "vector(4,1,5,f64)");
/// # Ok::<(), dtpack::Error>(())
/// ```
impl Datatype {
    /// The bytes at the start of a flattened type that [`flat_len`](Self::flat_len) needs.
    pub const FLAT_HEADER_LEN: usize = flat::HEADER_LEN;

    /// The type's description, with its dialect. Shared children stay shared.
    pub fn flatten(&self) -> Vec<u8> {
        or_abort(self.try_flatten())
    }

    /// As [`flatten`](Self::flatten), but a lack of memory is an error and does not end the process.
    ///
    /// ```
    /// let double = dtpack::Datatype::of::<f64>();
    /// assert_eq!(double.try_flatten()?, double.flatten());
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// Memory can run out.
    pub fn try_flatten(&self) -> Result<Vec<u8>> {
        self.tree.flatten()
    }

    /// The length of [`flatten`](Self::flatten)'s result, found without writing it.
    pub fn flat_size(&self) -> usize {
        or_abort(self.tree.flat_size())
    }

    /// The length of the flattened type that starts with `header`, once the header's checksum holds.
    ///
    /// # Errors
    /// The header can be short, damaged or of a later version.
    pub fn flat_len(header: &[u8]) -> Result<usize> {
        flat::stated_length(header)
    }

    /// Rebuilds a type for this machine from exactly its flattened bytes. One that was made for another
    /// machine is carried over, or refused, as by [`for_abi`](Self::for_abi).
    ///
    /// # Errors
    /// Those of [`Self::unflatten_as_recorded`] and of [`Self::for_abi`].
    pub fn unflatten(flat: &[u8]) -> Result<Self> {
        Node::for_abi(&flat::unflatten(flat)?, Abi::NATIVE).map(Self::new)
    }

    /// Rebuilds a type for the machine that it was made for.
    ///
    /// # Errors
    /// The bytes can be too few, too many, damaged or of a later version, and memory can run out.
    pub fn unflatten_as_recorded(flat: &[u8]) -> Result<Self> {
        flat::unflatten(flat).map(Self::new)
    }

    /// The type that has the same displacements and bounds on the machine `abi`. Where that machine would
    /// pad a part differently, the part is `resized`. An element that has another size or floating-point
    /// format there is an error.
    ///
    /// ```
    /// use dtpack::{Abi, Dialect};
    ///
    /// let i686 = Dialect { abi: Abi::I686, ..Dialect::NATIVE };
    /// let record = i686.parse("struct([1,1],[0,8],[f64,i32])")?.for_abi(Abi::S390X)?;
    /// assert_eq!(record.to_string(), "resized(0,12,struct([1,1],[0,8],[f64,i32]))");
    /// let refusal = i686.parse("long")?.for_abi(Abi::S390X).unwrap_err();
    /// assert_eq!(refusal.to_string(), "long has 4 bytes on i686, but 8 on s390x");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// An element can differ there, and the type can be too large or too deep for that machine.
    pub fn for_abi(&self, abi: &'static Abi) -> Result<Self> {
        Node::for_abi(&self.tree, abi).map(Self::new)
    }
}
