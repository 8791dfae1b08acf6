//! The immutable, shared description of a datatype, as it was built.

mod alignment;
mod arguments;
mod array;
mod bounds;
mod build;
mod constructor;
mod distinct;
mod fingerprint;
pub(crate) mod flat;
mod free;
mod identity;
mod list;
mod locate;
mod members;
mod notation;
mod pairing;
mod retarget;
mod summary;

use smallvec::SmallVec;

pub(crate) use alignment::Alignment;
pub use array::{Distribution, Order};
pub use bounds::BoundsPolicy;
pub(crate) use build::Measure;
pub use constructor::Constructor;
pub(crate) use fingerprint::fingerprint_of_packed;
pub(crate) use list::{BlockLengths, List};
pub(crate) use members::Members;
pub use notation::ParseError;
pub(crate) use notation::parse;
pub(crate) use summary::{Summary, weight};

use crate::abi::{Abi, Element};
use crate::heap::Arc;

/// The deepest nesting of constructors that is accepted.
pub const MAX_DEPTH: usize = 2048;

const SIZE_OR_BOUND: &str = "the type's size or a bound";

/// The machine and the rules for bounds that a type is built for. A derived type inherits its child's.
///
/// ```
/// use dtpack::{Abi, Datatype, Dialect, Element};
///
/// let i686 = Dialect { abi: Abi::I686, ..Dialect::NATIVE };
/// let three = Datatype::contig(3, &i686.basic(Element::LongDouble))?;
/// assert_eq!(three.size(), 36);
/// # Ok::<(), dtpack::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Eq)]
pub struct Dialect {
    /// Gives the elements their sizes and alignments.
    pub abi: &'static Abi,
    /// Gives derived types their bounds.
    pub bounds: BoundsPolicy,
}

impl Dialect {
    /// This machine, and the MPI standard's bounds.
    pub const NATIVE: Self = Self { abi: Abi::NATIVE, bounds: BoundsPolicy::Standard };
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        self.bounds == other.bounds && (std::ptr::eq(self.abi, other.abi) || self.abi == other.abi)
    }
}

/// One constructor call.
pub(crate) struct Node {
    pub dialect: Dialect,
    pub summary: Summary,
    pub placement: Placement,
    /// The most nodes between this one and an element, which has depth zero.
    pub depth: usize,
    call: constructor::Call,
    next_to_free: free::Waiting,
}

/// Where a node puts its children. All distances are in bytes.
pub(crate) enum Placement {
    Element(Element),
    /// Copies of `child` from `offset`, under nested loops that are listed innermost first.
    Grid {
        offset: i64,
        loops: SmallVec<Loop, 2>,
        child: Arc<Node>,
    },
    /// Blocks of consecutive copies of `child`.
    List {
        list: List,
        child: Arc<Node>,
    },
    Struct(Members),
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub count: u64,
    pub stride: i64,
}

impl Node {
    #[inline]
    pub fn size(&self) -> u64 {
        self.summary.size
    }

    #[inline]
    pub fn extent(&self) -> i64 {
        self.summary.bounds.extent()
    }

    /// The node's address, mixed so that the high bits depend on all of it.
    #[inline]
    fn address_hash(&self) -> u64 {
        (std::ptr::from_ref(self).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// Turns the `None` of checked arithmetic into the error that names what overflowed.
trait OrOverflow<T> {
    fn or_overflow(self, what: &'static str) -> crate::Result<T>;
}

impl<T> OrOverflow<T> for Option<T> {
    fn or_overflow(self, what: &'static str) -> crate::Result<T> {
        self.ok_or(crate::Error::Overflow { what })
    }
}
