//! Cursors for pipelines, which are also the adapters for `std::io`.

use std::io;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

use bytemuck::{NoUninit, Pod};

use super::Items;
use crate::{Error, Result};

/// No element is longer than this in any stream.
const LONGEST_ELEMENT: usize = 32;

/// A place in the stream of a buffer that is borrowed for `'a`.
#[derive(Clone, Copy, Debug)]
struct Cursor<'a> {
    items: Items<'a>,
    /// Its exposed address. Records may have padding, so it is no slice of bytes.
    base: usize,
    position: usize,
    size: usize,
}

/// Packs a buffer piece by piece. As an [`io::Read`] it streams to a file or socket in constant memory.
///
/// ```
/// use dtpack::Datatype;
///
/// let evens = Datatype::vector(5, 1, 2, &Datatype::of::<u8>())?;
/// let mut packer = evens.items(1).packer(b"a-b-c-d-e")?;
/// let (mut piece, mut file) = ([0; 2], Vec::new());
/// packer.pack(&mut piece)?;
/// std::io::copy(&mut packer, &mut file)?;
/// assert_eq!((&piece, &file[..]), (b"ab", &b"cde"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Packer<'a> {
    cursor: Cursor<'a>,
}

/// Unpacks into a buffer piece by piece. As an [`io::Write`] it takes bytes until the items are complete.
///
/// ```
/// use dtpack::Datatype;
///
/// let (evens, mut text) = (Datatype::vector(3, 1, 2, &Datatype::of::<u8>())?, *b".....");
/// let mut unpacker = evens.items(1).unpacker(&mut text)?;
/// unpacker.unpack(b"a")?;
/// std::io::copy(&mut &b"bc"[..], &mut unpacker)?;
/// assert_eq!(unpacker.remaining(), 0);
/// assert_eq!(&text, b"a.b.c");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Unpacker<'a> {
    cursor: Cursor<'a>,
    /// The start of an element that a piece has cut in two, where only whole ones can be moved.
    carry: [u8; LONGEST_ELEMENT],
    carried: usize,
}

/// An element that a piece starts or ends inside.
struct SplitElement {
    /// Its place in the stream.
    place: Range<usize>,
    bytes: [u8; LONGEST_ELEMENT],
}

impl<'t> Items<'t> {
    /// A cursor at the start of the stream of `typed`.
    ///
    /// # Errors
    /// Those of [every transfer](Self#errors).
    pub fn packer<T: NoUninit>(&self, typed: &'t [T]) -> Result<Packer<'t>> {
        self.check_inside(typed)?;
        // SAFETY: the items lie in `typed`, which has no uninitialised byte.
        unsafe { self.packer_raw(typed.as_ptr().cast()) }
    }

    /// A cursor at the start of the stream into `typed`.
    ///
    /// # Errors
    /// Those of [every transfer](Self#errors).
    pub fn unpacker<T: Pod>(&self, typed: &'t mut [T]) -> Result<Unpacker<'t>> {
        self.check_inside(typed)?;
        // SAFETY: the items lie in `typed`, where any bytes are valid.
        unsafe { self.unpacker_raw(typed.as_mut_ptr().cast()) }
    }

    /// # Safety
    /// The data bytes at `base` must be initialised, and borrowed for `'t`.
    pub(crate) unsafe fn packer_raw(&self, base: *const u8) -> Result<Packer<'t>> {
        let cursor =
            Cursor { items: *self, base: base.expose_provenance(), position: 0, size: self.packed_size()? };
        // An empty piece makes every check, so that a bad buffer is refused before the pipeline starts.
        cursor.pack_at(0, &mut []).map(|_| Packer { cursor })
    }

    /// # Safety
    /// The same, and they must take any values and be borrowed exclusively.
    pub(crate) unsafe fn unpacker_raw(&self, base: *mut u8) -> Result<Unpacker<'t>> {
        // SAFETY: the caller's promise.
        let Packer { cursor } = unsafe { self.packer_raw(base) }?;
        Ok(Unpacker { cursor, carry: [0; LONGEST_ELEMENT], carried: 0 })
    }
}

impl Cursor<'_> {
    fn pack_at(&self, offset: usize, packed: &mut [u8]) -> Result<usize> {
        // SAFETY: the typed side is borrowed, so `packed` is elsewhere.
        unsafe {
            self.items.pack_raw(
                with_exposed_provenance_mut(self.base),
                offset,
                packed.as_mut_ptr(),
                packed.len(),
            )
        }
    }
}

impl Packer<'_> {
    /// Packs the next bytes, until the stream ends or `packed` is full. Returns their number, which is zero
    /// only if there is no room or nothing remains.
    ///
    /// A piece may end inside an element, also in external32. A copy with [`Items::whole_elements`] instead
    /// stops after the last element that fits, if one does. A reduction needs all of an element's old bytes
    /// at once, so it refuses such a piece with [`Error::InsideElement`].
    ///
    /// # Errors
    /// A value may not fit external32, and a reduction's piece may not end inside an element.
    pub fn pack(&mut self, packed: &mut [u8]) -> Result<usize> {
        let Cursor { items, position: start, size, .. } = self.cursor;
        let mut end = start + packed.len().min(size - start);
        let (head, mut tail) = (self.split_at(start)?, self.split_at(end)?);
        if let Some(unwanted) = tail.take_if(|tail| items.only_copies() && tail.place.start > start) {
            end = unwanted.place.start;
        }
        let whole = head.as_ref().map_or(start, |head| head.place.end)
            ..tail.as_ref().map_or(end, |tail| tail.place.start);
        if !whole.is_empty() {
            self.cursor.pack_at(whole.start, &mut packed[whole.start - start..whole.end - start])?;
        }
        for SplitElement { place, bytes } in [head, tail].iter().flatten() {
            let (from, to) = (place.start.max(start), place.end.min(end));
            packed[from - start..to - start].copy_from_slice(&bytes[from - place.start..to - place.start]);
        }
        self.cursor.position = end;
        Ok(end - start)
    }

    /// Packs the element that a cut at `offset` would split, if only whole ones can be moved.
    fn split_at(&self, offset: usize) -> Result<Option<SplitElement>> {
        let items = self.cursor.items;
        if items.only_copies() && !items.whole_elements {
            return Ok(None);
        }
        let start = match self.cursor.pack_at(offset, &mut []) {
            Err(Error::InsideElement { start, .. }) if items.check_overwrites().is_ok() => start,
            outcome => return outcome.map(|_| None),
        };
        // The room grows by bytes, so that no later element is met, which might not fit external32.
        let (mut bytes, mut room, mut length) = ([0; LONGEST_ELEMENT], offset - start, 0);
        while length == 0 {
            room += 1;
            length = self.cursor.pack_at(start, &mut bytes[..room])?;
        }
        Ok(Some(SplitElement { place: start..start + length, bytes }))
    }

    /// The bytes packed so far.
    pub fn position(&self) -> usize {
        self.cursor.position
    }

    /// The bytes still to be packed.
    pub fn remaining(&self) -> usize {
        self.cursor.size - self.cursor.position
    }
}

impl Unpacker<'_> {
    /// Takes all of `packed` as the next bytes of the stream, and returns their number.
    ///
    /// Where only whole elements can be moved, one that is cut short waits in the cursor for its other bytes.
    ///
    /// # Errors
    /// There can be more bytes than remain, and a value of external32 may not fit.
    pub fn unpack(&mut self, packed: &[u8]) -> Result<usize> {
        let (room, found) = (self.remaining(), packed.len());
        (found <= room).ok_or(Error::PackedTooLong { room, found })?;
        let (items, mut start, mut rest) = (self.cursor.items, self.cursor.position - self.carried, packed);
        let mut joined = self.carry;
        if self.carried > 0 {
            let filled = LONGEST_ELEMENT.min(self.carried + found);
            joined[self.carried..filled].copy_from_slice(&packed[..filled - self.carried]);
            // SAFETY: the pointer and the length are a slice's.
            let usable = |bytes: &[u8], offset| unsafe { items.scan(bytes.as_ptr(), bytes.len(), offset) };
            match usable(&joined[..filled], start)? {
                0 => rest = &joined[..filled],
                used => {
                    // Both parts are checked before either is written, so that a refusal changes nothing.
                    rest = &packed[used - self.carried..];
                    usable(rest, start + used)?;
                    start += self.unpack_at(&joined[..used], start)?;
                }
            }
        }
        let left = &rest[self.unpack_at(rest, start)?..];
        self.carry[..left.len()].copy_from_slice(left);
        self.carried = left.len();
        self.cursor.position += found;
        Ok(found)
    }

    fn unpack_at(&mut self, packed: &[u8], offset: usize) -> Result<usize> {
        let Cursor { items, base, .. } = self.cursor;
        // SAFETY: an unpacker's typed side is borrowed exclusively, and takes any values.
        unsafe { items.unpack_raw(packed.as_ptr(), packed.len(), with_exposed_provenance_mut(base), offset) }
    }

    /// The bytes taken so far.
    pub fn position(&self) -> usize {
        self.cursor.position
    }

    /// The bytes still to come.
    pub fn remaining(&self) -> usize {
        self.cursor.size - self.cursor.position
    }
}

impl io::Read for Packer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A reader may not look at the buffer that it fills.
        self.cursor.items.check_overwrites()?;
        Ok(self.pack(buffer)?)
    }
}

impl io::Write for Unpacker<'_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        Ok(self.unpack(&buffer[..buffer.len().min(self.remaining())])?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(io::ErrorKind::InvalidInput, error)
    }
}
