//! The segments of a layout of bytes: its runs, merged where they touch.

mod list;
mod seek;

pub(crate) use list::list;
pub(super) use seek::Index;
pub(crate) use seek::{count_to, start_of};

/// Bytes that are adjacent both in memory and in the stream. It is laid out like `struct iovec`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Segment {
    /// From the start of the typed buffer.
    pub offset: isize,
    /// In bytes, and never zero.
    pub len: usize,
}
