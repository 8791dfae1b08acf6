//! Comparisons of the engine with the oracle. Each panics at the first difference.

mod checkers;
mod elementwise;
mod memory;
mod queries;
mod scene;
mod segments;
mod transfer;
mod variants;

pub use checkers::{alignment, buffers};
pub use elementwise::{external32, reduction, reduction_with};
pub use queries::{bounds, element_counts, introspection};
pub use segments::{copy, segments};
pub use transfer::{cursors, large, pieces, raw, whole, whole_elements};
pub use variants::Variant;
