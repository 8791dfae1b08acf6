//! Checks of a buffer against `count` items of a type. A buffer that passes takes constant time.

mod alignment;
mod bounds;

pub(crate) use alignment::{alignment, is_aligned};
pub(crate) use bounds::{inside, is_plainly_inside, most_items, stream_size};
