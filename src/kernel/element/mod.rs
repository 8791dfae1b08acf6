//! Loops that need to know what an element is: reductions, and conversions to and from external32.

mod conversion;
mod long_double;
mod loops;
mod operation;
mod rows;
mod rule;

pub(crate) use conversion::{Conversion, Scan, external_size};
pub(crate) use loops::Loops;
pub use operation::Op;
pub(crate) use rows::{Layers, Ragged, Rows};
