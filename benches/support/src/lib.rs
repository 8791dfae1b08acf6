//! What dtpack's benchmarks share: the catalogue of layouts, and the Markdown that they end in.

#![allow(clippy::missing_errors_doc, reason = "only this workspace uses it")]

mod buffer;
mod catalogue;
mod layout;
pub mod markdown;
pub mod report;

pub use buffer::Buffer;
pub use catalogue::{DEFAULT_SEED, Entry, Size, catalogue};
pub use layout::Layout;
