//! A pack and unpack engine for MPI datatypes.

mod abi;
mod datatype;
mod error;
mod tree;

pub use abi::{Abi, ByteOrder, Element, FloatFormat};
pub use datatype::{Datatype, Primitive, Signature};
pub use error::{Error, Result};
pub use tree::{BoundsPolicy, Constructor, Dialect, Distribution, MAX_DEPTH, Order, ParseError};
