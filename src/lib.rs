//! A pack and unpack engine for MPI datatypes.

mod abi;
mod check;
mod datatype;
mod error;
mod ints;
mod kernel;
mod plan;
mod transfer;
mod tree;

pub use abi::{Abi, ByteOrder, Element, FloatFormat};
pub use datatype::{Datatype, Primitive, Signature};
pub use error::{Error, Result};
pub use kernel::{Direction, Isa};
pub use plan::Explanation;
pub use plan::segments::Segment;
pub use transfer::{Items, Packer, Segments, Unpacker};
pub use tree::{BoundsPolicy, Constructor, Dialect, Distribution, MAX_DEPTH, Order, ParseError};
