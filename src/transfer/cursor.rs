//! Cursors for pipelines, which are also the adapters for `std::io`.

use std::io;
use std::ops::Range;

use bytemuck::{NoUninit, Pod};

use super::Items;
use crate::{Error, Result};

/// No element is longer than this in any stream.
const LONGEST_ELEMENT: usize = 32;

/// A place in a stream.
#[derive(Debug)]
struct Cursor<'a> {
    items: Items<'a>,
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
    typed: &'a [u8],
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
    typed: &'a mut [u8],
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
    pub fn packer<T: NoUninit>(&self, typed: &'t [T]) -> Result<Packer<'t>> {
        let typed = bytemuck::cast_slice(typed);
        Ok(Packer { cursor: self.cursor(typed)?, typed })
    }

    /// A cursor at the start of the stream into `typed`.
    pub fn unpacker<T: Pod>(&self, typed: &'t mut [T]) -> Result<Unpacker<'t>> {
        let typed = bytemuck::cast_slice_mut(typed);
        Ok(Unpacker { cursor: self.cursor(typed)?, typed, carry: [0; LONGEST_ELEMENT], carried: 0 })
    }

    fn cursor(&self, typed: &[u8]) -> Result<Cursor<'t>> {
        // An empty piece makes every check, so that a bad buffer is refused before the pipeline starts.
        self.pack_at(typed, 0, &mut [])?;
        Ok(Cursor { items: *self, position: 0, size: self.packed_size()? })
    }
}

impl Packer<'_> {
    /// Packs the next bytes, until the stream ends or `packed` is full. Returns their number, which is zero
    /// only if there is no room or nothing remains.
    ///
    /// A piece may end inside an element, also in external32. A copy with [`Items::whole_elements`] instead
    /// stops after the last element that fits, if one does. A reduction needs all of an element's old bytes
    /// at once, so it refuses such a piece with [`Error::InsideElement`].
    pub fn pack(&mut self, packed: &mut [u8]) -> Result<usize> {
        let Cursor { items, position: start, size } = self.cursor;
        let mut end = start + packed.len().min(size - start);
        let (head, mut tail) = (self.split_at(start)?, self.split_at(end)?);
        if let Some(unwanted) = tail.take_if(|tail| items.only_copies() && tail.place.start > start) {
            end = unwanted.place.start;
        }
        let whole = head.as_ref().map_or(start, |head| head.place.end)
            ..tail.as_ref().map_or(end, |tail| tail.place.start);
        if !whole.is_empty() {
            items.pack_at(self.typed, whole.start, &mut packed[whole.start - start..whole.end - start])?;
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
        let start = match items.pack_at(self.typed, offset, &mut []) {
            Err(Error::InsideElement { start, .. }) if items.check_overwrites().is_ok() => start,
            outcome => return outcome.map(|_| None),
        };
        // The room grows by bytes, so that no later element is met, which might not fit external32.
        let (mut bytes, mut room, mut length) = ([0; LONGEST_ELEMENT], offset - start, 0);
        while length == 0 {
            room += 1;
            length = items.pack_at(self.typed, start, &mut bytes[..room])?;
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
                    start += items.unpack_at(&joined[..used], start, self.typed)?;
                }
            }
        }
        let left = &rest[items.unpack_at(rest, start, self.typed)?..];
        self.carry[..left.len()].copy_from_slice(left);
        self.carried = left.len();
        self.cursor.position += found;
        Ok(found)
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
