//! Comparisons of the engine with the oracle. Each panics at the first difference.

mod queries;

pub use queries::{bounds, element_counts, introspection};
