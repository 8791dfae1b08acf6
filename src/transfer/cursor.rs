//! Cursors for pipelines, which are also the adapters for `std::io`.

use std::io;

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
    /// An element that `std::io` has cut in two, where only whole ones can be moved.
    carry: [u8; LONGEST_ELEMENT],
    carried: usize,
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
        Ok(Unpacker { cursor: self.cursor(typed)?, typed })
    }

    fn cursor(&self, typed: &[u8]) -> Result<Cursor<'t>> {
        // An empty piece makes every check, so that a bad buffer is refused before the pipeline starts.
        self.pack_at(typed, 0, &mut [])?;
        Ok(Cursor {
            items: *self,
            position: 0,
            size: self.packed_size()?,
            carry: [0; LONGEST_ELEMENT],
            carried: 0,
        })
    }
}

impl Packer<'_> {
    /// Packs the next bytes, until the stream ends or `packed` is full. Returns their number.
    pub fn pack(&mut self, packed: &mut [u8]) -> Result<usize> {
        let cursor = &mut self.cursor;
        let length = cursor.items.pack_at(self.typed, cursor.position, packed)?;
        cursor.position += length;
        Ok(length)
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
    /// Unpacks the next bytes of the stream. Returns how many were used.
    pub fn unpack(&mut self, packed: &[u8]) -> Result<usize> {
        let cursor = &mut self.cursor;
        let length = cursor.items.unpack_at(packed, cursor.position, self.typed)?;
        cursor.position += length;
        Ok(length)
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
        if self.cursor.carried == 0 {
            let length = self.pack(buffer)?;
            if length > 0 || buffer.is_empty() || self.remaining() == 0 {
                return Ok(length);
            }
        }
        // The buffer is shorter than the next element, which is handed out in parts.
        let Cursor { items, position, carry, carried, .. } = &mut self.cursor;
        let start = *position - *carried;
        let mut element = 0;
        for room in *carried + 1..=LONGEST_ELEMENT {
            element = items.pack_at(self.typed, start, &mut carry[..room])?;
            if element > 0 {
                break;
            }
        }
        let length = (&carry[*carried..element]).read(buffer)?;
        (*position, *carried) = (*position + length, (*carried + length) % element);
        Ok(length)
    }
}

impl io::Write for Unpacker<'_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let buffer = &buffer[..buffer.len().min(self.remaining())];
        if self.cursor.carried == 0 {
            let length = self.unpack(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
        }
        // The buffer holds part of an element, which waits for the rest.
        let Cursor { items, position, carry, carried, .. } = &mut self.cursor;
        let filled = *carried + (&mut carry[*carried..]).write(buffer)?;
        let used = items.unpack_at(&carry[..filled], *position - *carried, self.typed)?;
        let length = if used > 0 { used } else { filled } - *carried;
        (*position, *carried) = (*position + length, if used > 0 { 0 } else { filled });
        Ok(length)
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
