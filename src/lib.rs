//! A pack and unpack engine for MPI datatypes.

mod abi;
mod check;
mod datatype;
#[cfg(doctest)]
mod doctests;
mod error;
mod ints;
mod kernel;
mod plan;
mod record;
mod transfer;
mod tree;

pub use abi::{Abi, ByteOrder, Element, FloatFormat};
pub use datatype::{Datatype, Primitive, Signature};
#[cfg(feature = "derive")]
pub use dtpack_derive::Datatype;
pub use error::{Error, Result};
pub use kernel::element::Op;
pub use kernel::{Direction, Isa};
pub use plan::Explanation;
pub use plan::segments::Segment;
pub use record::{FieldVisitor, Pack, Record, Selection};
pub use transfer::{Items, Packer, Segments, Unpacker};
pub use tree::{BoundsPolicy, Constructor, Dialect, Distribution, MAX_DEPTH, Order, ParseError};
