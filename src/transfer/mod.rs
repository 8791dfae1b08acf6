//! What callers ask for.

mod copy;
mod cursor;
mod elementwise;
mod items;
mod overlap;
#[cfg(feature = "rayon")]
mod parallel;
mod raw;
mod segments;
mod slices;
mod struct_pairs;

pub use cursor::{Packer, Unpacker};
pub use items::Items;
pub use segments::Segments;
