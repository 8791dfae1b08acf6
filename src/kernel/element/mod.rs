//! Loops that need to know what an element is: reductions, and conversions to and from external32.

mod conversion;
mod long_double;
mod loops;
mod operation;
mod rule;

pub(crate) use conversion::{Conversion, Scan, external_size};
pub(crate) use loops::{Layers, Loops, Ragged, Rows};
pub use operation::Op;
