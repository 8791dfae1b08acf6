//! Layouts whose unit is a whole record.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, io};

use num_traits::PrimInt;

use super::Record;
use super::cache::datatype_of;
use super::located::{self, Located, LocatedMut};
use crate::{Datatype, Error, Order, Result};

/// Some of the records in a slice of `T`, in some order.
///
/// Any [`struct@Datatype`] could name a byte of padding, so its safe transfers need slices that have none. A selection
/// counts in whole records, and so serves every [`Record`]. Keep one that is used again: it holds its plan.
///
/// ```
/// use dtpack::Selection;
///
/// let points = [[0u8, 1], [10, 11], [20, 21], [30, 31]];
/// let packed = Selection::indices(&[3, 1])?.pack_to_vec(&points)?;
/// assert_eq!(packed, [30, 31, 10, 11]);
///
/// let mut copy = [[0u8; 2]; 4];
/// Selection::vector(2, 1, 2)?.unpack(&packed, &mut copy)?;
/// assert_eq!(copy, [[30, 31], [0, 0], [10, 11], [0, 0]]);
/// # Ok::<(), dtpack::Error>(())
/// ```
pub struct Selection<T> {
    /// Copies of `T`'s datatype, at multiples of its size only.
    datatype: Datatype,
    record: PhantomData<fn(T) -> T>,
}

impl<T: Record> Selection<T> {
    fn new(build: impl FnOnce(&Datatype) -> Result<Datatype>) -> Result<Self> {
        Ok(Self { datatype: build(datatype_of::<T>()?)?, record: PhantomData })
    }

    /// The records at `indices`.
    pub fn indices(indices: &[impl PrimInt]) -> Result<Self> {
        Self::new(|record| Datatype::indexed_block(1, indices, record))
    }

    /// Blocks of `blocks[i]` records from index `starts[i]`.
    pub fn indexed(blocks: &[impl PrimInt], starts: &[impl PrimInt]) -> Result<Self> {
        Self::new(|record| Datatype::indexed(blocks, starts, record))
    }

    /// `count` blocks of `block` records, whose starts are `stride` records apart.
    pub fn vector(count: impl PrimInt, block: impl PrimInt, stride: impl PrimInt) -> Result<Self> {
        Self::new(|record| Datatype::vector(count, block, stride, record))
    }

    /// The box of `subsizes` at `starts` in an array of `sizes`.
    pub fn subarray(
        order: Order,
        sizes: &[impl PrimInt],
        subsizes: &[impl PrimInt],
        starts: &[impl PrimInt],
    ) -> Result<Self> {
        Self::new(|record| Datatype::subarray(order, sizes, subsizes, starts, record))
    }

    /// The layout in bytes.
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }

    /// The bytes of the whole packed stream.
    pub fn packed_size(&self) -> usize {
        self.datatype.size() as usize
    }

    /// Packs the selected records into the start of `packed`, and returns the number of bytes.
    pub fn pack(&self, records: &[T], packed: &mut [u8]) -> Result<usize> {
        located::pack(&self.within(records)?, packed)
    }

    /// Packs the selected records into a new vector.
    pub fn pack_to_vec(&self, records: &[T]) -> Result<Vec<u8>> {
        located::pack_to_vec(&self.within(records)?)
    }

    /// Packs as much of the stream from byte `offset` as fits in `packed`, and returns the number of bytes.
    pub fn pack_at(&self, records: &[T], offset: usize, packed: &mut [u8]) -> Result<usize> {
        located::pack_at(&self.within(records)?, offset, packed)
    }

    /// Unpacks a whole stream, which must have exactly [`packed_size`](Self::packed_size) bytes.
    pub fn unpack(&self, packed: &[u8], records: &mut [T]) -> Result<()> {
        located::unpack(packed, &mut self.within(records)?)
    }

    /// Unpacks the piece of the stream that starts at byte `offset`, and returns the number of bytes.
    pub fn unpack_at(&self, packed: &[u8], offset: usize, records: &mut [T]) -> Result<usize> {
        located::unpack_at(packed, offset, &mut self.within(records)?)
    }

    /// Writes the whole stream to a file or socket, in constant memory.
    pub fn pack_to(&self, records: &[T], writer: impl io::Write) -> io::Result<()> {
        located::pack_to(&self.within(records)?, writer)
    }

    /// Reads exactly the whole stream, in constant memory. If reading fails, some records may have changed.
    pub fn unpack_from(&self, reader: impl io::Read, records: &mut [T]) -> io::Result<()> {
        located::unpack_from(reader, &mut self.within(records)?)
    }

    fn within<R: Deref<Target = [T]>>(&self, records: R) -> Result<Selected<'_, R>> {
        let (start, length) = (self.datatype.true_lb(), size_of_val(&*records));
        let end = start + self.datatype.true_extent();
        if self.datatype.size() > 0 && (start < 0 || end > length as i64) {
            return Err(Error::OutOfBounds { start, end, length });
        }
        Ok(Selected { datatype: &self.datatype, records })
    }
}

impl<T> Clone for Selection<T> {
    fn clone(&self) -> Self {
        Self { datatype: self.datatype.clone(), record: PhantomData }
    }
}

impl<T> fmt::Debug for Selection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selection").field(&self.datatype).finish()
    }
}

/// A selection, and a reference to a slice that holds all of it.
struct Selected<'a, R> {
    datatype: &'a Datatype,
    records: R,
}

// SAFETY: each copy of the record's datatype lies on a record, and `within` has found them all in the slice.
unsafe impl<'a, T: Record, R: Deref<Target = [T]>> Located for Selected<'a, R> {
    type Layout = &'a Datatype;

    fn size(&self) -> Result<usize> {
        Ok(self.datatype.size() as usize)
    }

    fn base(&self) -> *const u8 {
        self.records.as_ptr().cast()
    }

    fn layout(&self) -> Result<(Self::Layout, usize)> {
        Ok((self.datatype, 1))
    }
}

// SAFETY: as above.
unsafe impl<T: Record, R: DerefMut<Target = [T]>> LocatedMut for Selected<'_, R> {
    fn base_mut(&mut self) -> *mut u8 {
        self.records.as_mut_ptr().cast()
    }
}
