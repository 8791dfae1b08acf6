//! The safe transfers, written once for everything that can say where its records are.

use std::borrow::Borrow;
use std::io;
use std::mem::MaybeUninit;

use crate::{Datatype, Error, Result};

/// The buffer of a transfer through `std::io`. It holds enough rows of a large transpose to fill cache lines.
const PIECE: usize = 256 << 10;

/// Records in memory. It is `pub` only to seal [`Pack`](super::Pack).
///
/// # Safety
///
/// From `base`, the items that `layout` gives cover exactly `size` bytes, all in fields of records that
/// `self` borrows. The `direct` methods move those same bytes, or nothing if they return false.
pub unsafe trait Located {
    type Layout: Borrow<Datatype>;

    fn size(&self) -> Result<usize>;

    fn base(&self) -> *const u8;

    /// A type and a count.
    fn layout(&self) -> Result<(Self::Layout, usize)>;

    /// # Safety
    ///
    /// `packed` is valid for writing `size` bytes.
    #[inline]
    unsafe fn pack_direct(&self, _packed: *mut u8) -> bool {
        false
    }
}

/// # Safety
///
/// As for [`Located`], and the records are borrowed exclusively.
pub unsafe trait LocatedMut: Located {
    fn base_mut(&mut self) -> *mut u8;

    /// # Safety
    ///
    /// `packed` is valid for reading `size` bytes.
    #[inline]
    unsafe fn unpack_direct(&mut self, _packed: *const u8) -> bool {
        false
    }
}

/// # Safety
///
/// `packed` is valid for writing `limit` bytes.
#[inline]
unsafe fn pack_raw(
    records: &(impl Located + ?Sized),
    offset: usize,
    packed: *mut u8,
    limit: usize,
) -> Result<usize> {
    let (datatype, count) = records.layout()?;
    // Rust has aligned the fields, unless `repr(packed)` said not to.
    let items = datatype.borrow().items(count).allow_misaligned();
    // SAFETY: `Located` vouches for the typed side.
    unsafe { items.pack_raw(records.base(), offset, packed, limit) }
}

/// # Safety
///
/// `packed` is valid for writing `room` bytes.
#[inline]
unsafe fn pack_whole(records: &(impl Located + ?Sized), packed: *mut u8, room: usize) -> Result<usize> {
    let size = records.size()?;
    if room < size {
        return Err(Error::PackedTooShort { needed: size, found: room });
    }
    // SAFETY: there is room for `size` bytes.
    unsafe { if records.pack_direct(packed) { Ok(size) } else { pack_raw(records, 0, packed, size) } }
}

#[inline]
pub(super) fn pack(records: &(impl Located + ?Sized), packed: &mut [u8]) -> Result<usize> {
    // SAFETY: the pointer and the length are a slice's.
    unsafe { pack_whole(records, packed.as_mut_ptr(), packed.len()) }
}

#[inline]
pub(super) fn pack_uninit<'p>(
    records: &(impl Located + ?Sized),
    packed: &'p mut [MaybeUninit<u8>],
) -> Result<&'p mut [u8]> {
    // SAFETY: the pointer and the length are a slice's, and packing initialises the bytes that it reports.
    unsafe {
        let size = pack_whole(records, packed.as_mut_ptr().cast(), packed.len())?;
        Ok(packed[..size].assume_init_mut())
    }
}

#[inline]
pub(super) fn pack_to_vec(records: &(impl Located + ?Sized)) -> Result<Vec<u8>> {
    let (mut packed, length) = (Vec::new(), records.size()?);
    packed.try_reserve_exact(length).map_err(|_| Error::OutOfMemory { length })?;
    let size = pack_uninit(records, packed.spare_capacity_mut())?.len();
    // SAFETY: those bytes have just been written.
    unsafe { packed.set_len(size) };
    Ok(packed)
}

#[inline]
pub(super) fn pack_at(records: &(impl Located + ?Sized), offset: usize, packed: &mut [u8]) -> Result<usize> {
    // SAFETY: the pointer and the length are a slice's.
    unsafe { pack_raw(records, offset, packed.as_mut_ptr(), packed.len()) }
}

#[inline]
pub(super) fn unpack(packed: &[u8], records: &mut (impl LocatedMut + ?Sized)) -> Result<()> {
    let (size, found) = (records.size()?, packed.len());
    if found < size {
        return Err(Error::PackedTooShort { needed: size, found });
    } else if found > size {
        return Err(Error::PackedTooLong { room: size, found });
    }
    // SAFETY: the slice has `size` bytes.
    if unsafe { records.unpack_direct(packed.as_ptr()) } {
        Ok(())
    } else {
        unpack_at(packed, 0, records).map(drop)
    }
}

#[inline]
pub(super) fn unpack_at(
    packed: &[u8],
    offset: usize,
    records: &mut (impl LocatedMut + ?Sized),
) -> Result<usize> {
    let (datatype, count) = records.layout()?;
    let items = datatype.borrow().items(count).allow_misaligned();
    // SAFETY: `LocatedMut` vouches for the typed side, where `Record` allows any bits.
    unsafe { items.unpack_raw(packed.as_ptr(), packed.len(), records.base_mut(), offset) }
}

pub(super) fn pack_to(records: &(impl Located + ?Sized), mut writer: impl io::Write) -> io::Result<()> {
    let size = records.size()?;
    let mut piece = vec![0; size.min(PIECE)];
    (0..size).step_by(PIECE).try_for_each(|offset| {
        let length = pack_at(records, offset, &mut piece)?;
        writer.write_all(&piece[..length])
    })
}

pub(super) fn unpack_from(
    mut reader: impl io::Read,
    records: &mut (impl LocatedMut + ?Sized),
) -> io::Result<()> {
    let size = records.size()?;
    let mut piece = vec![0; size.min(PIECE)];
    for offset in (0..size).step_by(PIECE) {
        piece.truncate(size - offset);
        reader.read_exact(&mut piece)?;
        unpack_at(&piece, offset, records)?;
    }
    Ok(())
}
