//! Packing a record or a slice of them.

use std::mem::MaybeUninit;
use std::{io, ptr, slice};

use super::cache::datatype_of;
use super::located::{self, Located, LocatedMut};
use super::{Record, direct};
use crate::{Datatype, Error, Result};

/// A slice within both of these limits is copied field by field.
const DIRECT_RECORDS: usize = 8;
const DIRECT_BYTES: usize = 512;

/// Packs and unpacks a [`Record`], a slice of them, or, with the `ndarray` feature, an array or view of them.
///
/// The methods are those of [`Items`](crate::Items), with the layout known from the Rust type. Padding and
/// skipped fields are neither packed nor written. A view's elements go in logical order, as `iter` gives them.
///
/// ```
/// use dtpack::Pack;
///
/// let corners = [[0.0f32, 1.0], [2.0, 3.0]];
/// let packed = corners.pack_to_vec()?;
///
/// let mut copy = vec![[0.0f32; 2]; 2];
/// copy.unpack(&packed)?;
/// assert_eq!(copy, corners);
/// # Ok::<(), dtpack::Error>(())
/// ```
pub trait Pack: LocatedMut {
    /// The bytes of the whole packed stream.
    #[inline]
    fn packed_size(&self) -> Result<usize> {
        self.size()
    }

    /// Packs everything into the start of `packed`, and returns the number of bytes.
    #[inline]
    fn pack(&self, packed: &mut [u8]) -> Result<usize> {
        located::pack(self, packed)
    }

    /// Packs everything into the start of uninitialised space, and returns the bytes written.
    #[inline]
    fn pack_uninit<'p>(&self, packed: &'p mut [MaybeUninit<u8>]) -> Result<&'p mut [u8]> {
        located::pack_uninit(self, packed)
    }

    /// Packs everything into a new vector.
    #[inline]
    fn pack_to_vec(&self) -> Result<Vec<u8>> {
        located::pack_to_vec(self)
    }

    /// Packs as much of the stream from byte `offset` as fits in `packed`, and returns the number of bytes.
    #[inline]
    fn pack_at(&self, offset: usize, packed: &mut [u8]) -> Result<usize> {
        located::pack_at(self, offset, packed)
    }

    /// Unpacks a whole stream, which must have exactly [`packed_size`](Self::packed_size) bytes.
    #[inline]
    fn unpack(&mut self, packed: &[u8]) -> Result<()> {
        located::unpack(packed, self)
    }

    /// Unpacks the piece of the stream that starts at byte `offset`, and returns the number of bytes.
    #[inline]
    fn unpack_at(&mut self, packed: &[u8], offset: usize) -> Result<usize> {
        located::unpack_at(packed, offset, self)
    }

    /// Writes the whole stream to a file or socket, in constant memory.
    fn pack_to(&self, writer: impl io::Write) -> io::Result<()> {
        located::pack_to(self, writer)
    }

    /// Reads exactly the whole stream, in constant memory. If reading fails, some records may have changed.
    fn unpack_from(&mut self, reader: impl io::Read) -> io::Result<()> {
        located::unpack_from(reader, self)
    }
}

impl<T: Record> Pack for T {}

impl<T: Record> Pack for [T] {}

#[inline]
pub(super) fn packed_size<T: Record>(count: usize) -> Result<usize> {
    match count.checked_mul(T::PACKED_SIZE) {
        Some(size) if isize::try_from(size).is_ok() => Ok(size),
        _ => Err(Error::Overflow { what: "the packed size" }),
    }
}

#[inline]
fn is_small<T: Record>(records: &[T]) -> bool {
    records.len() <= DIRECT_RECORDS && records.len() * T::PACKED_SIZE <= DIRECT_BYTES
}

// SAFETY: a record's datatype covers its fields, and has its size as extent.
unsafe impl<T: Record> Located for [T] {
    type Layout = &'static Datatype;

    #[inline]
    fn size(&self) -> Result<usize> {
        packed_size::<T>(self.len())
    }

    fn base(&self) -> *const u8 {
        self.as_ptr().cast()
    }

    #[inline]
    fn layout(&self) -> Result<(Self::Layout, usize)> {
        Ok((datatype_of::<T>()?, self.len()))
    }

    #[inline]
    unsafe fn pack_direct(&self, packed: *mut u8) -> bool {
        if is_small(self) {
            // SAFETY: the caller gives room for every record.
            self.iter().fold(packed, |packed, record| unsafe { direct::pack(record, packed) });
        }
        is_small(self)
    }
}

// SAFETY: as above.
unsafe impl<T: Record> LocatedMut for [T] {
    fn base_mut(&mut self) -> *mut u8 {
        self.as_mut_ptr().cast()
    }

    #[inline]
    unsafe fn unpack_direct(&mut self, packed: *const u8) -> bool {
        if is_small(self) {
            // SAFETY: the caller gives bytes for every record.
            self.iter_mut().fold(packed, |packed, record| unsafe { direct::unpack(packed, record) });
        }
        is_small(self)
    }
}

// SAFETY: it is a slice of one.
unsafe impl<T: Record> Located for T {
    type Layout = &'static Datatype;

    fn size(&self) -> Result<usize> {
        Ok(T::PACKED_SIZE)
    }

    fn base(&self) -> *const u8 {
        ptr::from_ref(self).cast()
    }

    #[inline]
    fn layout(&self) -> Result<(Self::Layout, usize)> {
        slice::from_ref(self).layout()
    }

    #[inline]
    unsafe fn pack_direct(&self, packed: *mut u8) -> bool {
        // SAFETY: the contract is the same.
        unsafe { slice::from_ref(self).pack_direct(packed) }
    }
}

// SAFETY: as above.
unsafe impl<T: Record> LocatedMut for T {
    fn base_mut(&mut self) -> *mut u8 {
        ptr::from_mut(self).cast()
    }

    #[inline]
    unsafe fn unpack_direct(&mut self, packed: *const u8) -> bool {
        // SAFETY: the contract is the same.
        unsafe { slice::from_mut(self).unpack_direct(packed) }
    }
}
