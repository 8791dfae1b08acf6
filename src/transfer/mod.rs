//! What callers ask for.

mod cursor;
mod items;
mod raw;
mod slices;

pub use cursor::{Packer, Unpacker};
pub use items::Items;
