//! Buffers that touch an inaccessible page, so that one byte too many, even read, stops the process.

use std::ops::{Deref, DerefMut, Range};
use std::{io, ptr, slice};

/// The end of a buffer that touches the inaccessible page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The byte before the first is inaccessible.
    Start,
    /// The byte after the last is inaccessible.
    End,
}

/// Zeroed bytes between two inaccessible pages. Pages that are never touched cost no memory.
pub struct Guarded {
    mapping: *mut u8,
    mapped: usize,
    bytes: Range<usize>,
}

fn page_size() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Guarded {
    /// Maps `len` bytes.
    pub fn new(len: usize, edge: Edge) -> Self {
        let page = page_size();
        let inner = len.next_multiple_of(page);
        let mapped = inner + 2 * page;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping overlaps nothing.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), mapped, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(mapping, libc::MAP_FAILED, "cannot map {len} bytes: {}", io::Error::last_os_error());
        let start = if edge == Edge::Start { page } else { page + inner - len };
        let mut buffer = Self { mapping: mapping.cast(), mapped, bytes: start..start + len };
        buffer.protect(page..page + inner, libc::PROT_READ | libc::PROT_WRITE);
        buffer
    }

    /// Runs `action` on the address of the first byte, while the whole pages in `holes` are inaccessible.
    pub fn with_holes<T>(&mut self, holes: &[Range<usize>], action: impl FnOnce(*mut u8) -> T) -> T {
        let (page, start) = (page_size(), self.bytes.start);
        for hole in holes {
            let pages = (start + hole.start).next_multiple_of(page)..(start + hole.end) / page * page;
            self.protect(pages, libc::PROT_NONE);
        }
        let result = action(self.mapping.wrapping_add(start));
        if !holes.is_empty() {
            self.protect(page..self.mapped - page, libc::PROT_READ | libc::PROT_WRITE);
        }
        result
    }

    fn protect(&mut self, pages: Range<usize>, access: libc::c_int) {
        if pages.is_empty() {
            return;
        }
        assert!(pages.end <= self.mapped);
        // SAFETY: the pages are part of this mapping, to which no reference exists.
        let status = unsafe { libc::mprotect(self.mapping.add(pages.start).cast(), pages.len(), access) };
        assert_eq!(status, 0, "cannot protect pages: {}", io::Error::last_os_error());
    }
}

impl Deref for Guarded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the range is mapped, initialised, and borrowed with `self`.
        unsafe { slice::from_raw_parts(self.mapping.add(self.bytes.start), self.bytes.len()) }
    }
}

impl DerefMut for Guarded {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the range is mapped, initialised, and borrowed exclusively with `self`.
        unsafe { slice::from_raw_parts_mut(self.mapping.add(self.bytes.start), self.bytes.len()) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: `new` made this mapping, and no borrow of it remains.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}
