//! Whether what was sent as one type may be received as another.

use super::Datatype;
use crate::tree::fingerprint_of_packed;
use crate::{Element, Error, Result};

/// A fingerprint of the sequence of basic types in a message, whatever their places in memory.
///
/// MPI lets a message be received when its sequence is a prefix of the receiver's. Elements match by name,
/// so `long` is not `i64`, `byte` is not `u8`, and `c128` is not two `f64`; a pair is its value and its index.
/// A signature is therefore the same on every machine.
///
/// Sequences that match are always accepted. One of n elements that does not match slips through with odds
/// of about n in 2^127, which is below 2^-63 for any message. That holds for mistakes: the hash is
/// public, and no defence against types built to collide.
///
/// ```
/// use dtpack::{Datatype, Signature};
///
/// let sent: Datatype = "vector(3,1,4,struct([1,1],[0,8],[f64,i32]))".parse()?;
/// let wire = sent.signature(2)?.to_bytes();
///
/// let pair: Datatype = "double_int".parse()?;
/// assert!(pair.can_receive(6, Signature::from_bytes(wire)));
/// assert!(!pair.can_receive(5, Signature::from_bytes(wire)));
/// assert!(!Datatype::of::<i32>().can_receive(100, Signature::from_bytes(wire)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    scalars: u64,
    hash: u128,
}

impl Signature {
    /// The number of basic elements, of which a pair has two.
    pub fn elements(self) -> u64 {
        self.scalars
    }

    /// The number of elements in 8 bytes and the hash in 16, both little-endian.
    pub fn to_bytes(self) -> [u8; 24] {
        bytemuck::cast([self.scalars, self.hash as u64, (self.hash >> 64) as u64].map(u64::to_le))
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: [u8; 24]) -> Self {
        let [scalars, low, high] = bytemuck::cast::<_, [u64; 3]>(bytes).map(u64::from_le);
        Self { scalars, hash: u128::from(high) << 64 | u128::from(low) }
    }
}

impl Datatype {
    /// The [`Signature`] of `count` items. The time follows the type's description, not its size or `count`.
    ///
    /// # Errors
    /// The number of elements can overflow 64 bits.
    pub fn signature(&self, count: usize) -> Result<Signature> {
        let scalars = self.tree.summary.scalars.checked_mul(count as u64);
        let scalars = scalars.ok_or(Error::Overflow { what: "the number of elements" })?;
        Ok(Signature { scalars, hash: self.tree.fingerprint(scalars) })
    }

    /// Whether the message whose [`Signature`] is `sent` may be received as `count` items of this type.
    /// It need not fill them.
    ///
    /// A message that is all [`Element::Packed`] matches any type that has room for its bytes. A receiver that is all
    /// `Packed` matches any message. A signature does not give that message's bytes, so compare those yourself.
    pub fn can_receive(&self, count: usize, sent: Signature) -> bool {
        let has_room = |in_each: u64| sent.scalars <= in_each.saturating_mul(count as u64);
        let is_packed = self.tree.summary.elements.only() == Some(Element::Packed);
        (has_room(self.tree.summary.scalars)
            && (is_packed || self.tree.fingerprint(sent.scalars) == sent.hash))
            || (has_room(self.size()) && fingerprint_of_packed(sent.scalars) == sent.hash)
    }
}
