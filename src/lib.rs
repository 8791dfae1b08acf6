//! A pack and unpack engine for MPI datatypes.
//!
//! A [`struct@Datatype`] says which bytes of memory, in which order, make up a message. dtpack moves those bytes to
//! and from a contiguous stream, with vector kernels that it chooses at run time.
//!
//! ```
//! use dtpack::Datatype;
//!
//! let (matrix, mut other) = ([1, 2, 3, 4, 5, 6], [0; 6]);
//! let column = Datatype::vector(2, 1, 3, &Datatype::of::<i32>())?;
//! let packed = column.pack_to_vec(&matrix)?;
//! column.unpack(&packed, &mut other)?;
//! assert_eq!(other, [1, 0, 0, 4, 0, 0]);
//! # Ok::<(), dtpack::Error>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | Build, print, flatten or inspect a type | [`struct@Datatype`] |
//! | Move several items, pieces or raw memory; reduce, copy, convert to external32, list segments | [`Items`] |
//! | Stream to a file or socket | [`Packer`], [`Unpacker`] |
//! | Move Rust structs and `ndarray` views | [`Pack`], [`Records`], [`Append`] |
//! | Work out another machine's layouts | [`Abi`], [`Dialect`] |

mod abi;
mod check;
mod datatype;
#[cfg(doctest)]
mod doctests;
mod error;
mod form;
mod heap;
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
pub use form::segments::Segment;
pub use kernel::element::Op;
pub use kernel::{Direction, Isa};
pub use plan::{Explanation, Strategy};
pub use record::{Append, FieldVisitor, Fields, Pack, Receivable, Record, Records, Selection};
pub use transfer::{Items, Packer, Segments, Unpacker};
pub use tree::{BoundsPolicy, Constructor, Dialect, Distribution, MAX_DEPTH, Order, ParseError};
