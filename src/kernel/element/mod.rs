//! Loops that need to know what an element is: reductions, and conversions to and from external32.

mod conversion;
mod long_double;
mod loops;
mod numbers;
mod operation;
mod rows;
mod rule;
pub(crate) mod struct_pairs;
pub(crate) mod transposed;

pub(crate) use conversion::Conversion;
pub(crate) use loops::Loops;
pub(crate) use numbers::Numbers;
pub use operation::Op;
