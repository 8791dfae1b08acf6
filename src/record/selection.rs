//! Layouts whose unit is a whole record.

use std::marker::PhantomData;
use std::{fmt, io};

use num_traits::PrimInt;

use super::cache::{NextEntry, datatype_of, find_or_insert};
use super::places::{Built, Places};
use super::{Pack, Record};
use crate::{Datatype, Dialect, Error, Items, Order, Result};

/// Some of the records in a slice of `T`, in some order.
///
/// Any [`struct@Datatype`] could name a byte of padding, so its safe transfers need slices that have none. A selection
/// counts in whole records, and so serves every [`Record`]. It holds its plans, so it is for a layout that is used again.
/// [`Records::at`](crate::Records::at) is for indices that change, and [`Records::select`](crate::Records::select) leads to
/// every option.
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
    /// The same for each choice of fields that has been used.
    of_fields: NextEntry,
    record: PhantomData<fn(T) -> T>,
}

impl<T: Record> Selection<T> {
    fn new(build: impl FnOnce(&Datatype) -> Result<Datatype>) -> Result<Self> {
        Ok(Self { datatype: build(datatype_of::<T>()?)?, of_fields: NextEntry::new(), record: PhantomData })
    }

    /// The records at `indices`.
    ///
    /// # Errors
    /// Those of [`Datatype::indexed_block`].
    pub fn indices(indices: &[impl PrimInt]) -> Result<Self> {
        Self::new(|record| Datatype::indexed_block(1, indices, record))
    }

    /// Blocks of `blocks[i]` records from index `starts[i]`.
    ///
    /// # Errors
    /// Those of [`Datatype::indexed`].
    pub fn indexed(blocks: &[impl PrimInt], starts: &[impl PrimInt]) -> Result<Self> {
        Self::new(|record| Datatype::indexed(blocks, starts, record))
    }

    /// `count` blocks of `block` records, whose starts are `stride` records apart.
    ///
    /// # Errors
    /// Those of [`Datatype::vector`].
    pub fn vector(count: impl PrimInt, block: impl PrimInt, stride: impl PrimInt) -> Result<Self> {
        Self::new(|record| Datatype::vector(count, block, stride, record))
    }

    /// The box of `subsizes` at `starts` in an array of `sizes`.
    ///
    /// # Errors
    /// Those of [`Datatype::subarray`].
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
    ///
    /// # Errors
    /// Those of [`Records::pack`](crate::Records::pack).
    pub fn pack(&self, records: &[T], packed: &mut [u8]) -> Result<usize> {
        records.records().select(self).pack(packed)
    }

    /// Packs the selected records into a new vector.
    ///
    /// # Errors
    /// Those of [`Records::pack_to_vec`](crate::Records::pack_to_vec).
    pub fn pack_to_vec(&self, records: &[T]) -> Result<Vec<u8>> {
        records.records().select(self).pack_to_vec()
    }

    /// Packs as much of the stream from byte `offset` as fits in `packed`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Records::pack_at`](crate::Records::pack_at).
    pub fn pack_at(&self, records: &[T], offset: usize, packed: &mut [u8]) -> Result<usize> {
        records.records().select(self).pack_at(offset, packed)
    }

    /// Unpacks a whole stream, which must have exactly [`packed_size`](Self::packed_size) bytes.
    ///
    /// # Errors
    /// Those of [`Records::unpack`](crate::Records::unpack).
    pub fn unpack(&self, packed: &[u8], records: &mut [T]) -> Result<()> {
        records.records_mut().select(self).unpack(packed)
    }

    /// Unpacks the piece of the stream that starts at byte `offset`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Records::unpack_at`](crate::Records::unpack_at).
    pub fn unpack_at(&self, packed: &[u8], offset: usize, records: &mut [T]) -> Result<usize> {
        records.records_mut().select(self).unpack_at(packed, offset)
    }

    /// Writes the whole stream to a file or socket, in constant memory.
    ///
    /// # Errors
    /// Those of [`Records::pack_to`](crate::Records::pack_to).
    pub fn pack_to(&self, records: &[T], writer: impl io::Write) -> io::Result<()> {
        records.records().select(self).pack_to(writer)
    }

    /// Reads exactly the whole stream, in constant memory. If reading fails, some records may have changed.
    ///
    /// # Errors
    /// Those of [`Records::unpack_from`](crate::Records::unpack_from).
    pub fn unpack_from(&self, reader: impl io::Read, records: &mut [T]) -> io::Result<()> {
        records.records_mut().select(self).unpack_from(reader)
    }
}

impl<T> Clone for Selection<T> {
    fn clone(&self) -> Self {
        Self { datatype: self.datatype.clone(), of_fields: NextEntry::new(), record: PhantomData }
    }
}

impl<T> fmt::Debug for Selection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selection").field(&self.datatype).finish()
    }
}

/// A selection from a slice of so many records.
#[derive(Debug)]
pub struct Selected<'s, T> {
    pub(super) selection: &'s Selection<T>,
    pub(super) length: usize,
}

// SAFETY: each copy of the record's datatype lies on a record, and `items` finds them all in the slice.
unsafe impl<T: Record> Places for Selected<'_, T> {
    #[inline(always)]
    fn count_for_loop<R: Record>(&self) -> Option<usize> {
        None
    }

    fn each(&self, _: impl FnMut(isize, usize)) {
        unreachable!("a selection has a plan");
    }

    #[inline(always)]
    fn items<'s, R: Record>(&'s self, _: &'s Built) -> Result<Items<'s>> {
        let Selection { datatype: whole, of_fields, .. } = self.selection;
        let datatype = match typeid::of::<R>() == typeid::of::<T>() {
            true => whole,
            false => find_or_insert(of_fields, typeid::of::<R>(), &|| {
                let fields = datatype_of::<R>()?;
                Dialect::NATIVE.build(whole.constructor().map(|_| fields.clone()))
            })?,
        };
        let (start, size) = (datatype.true_lb(), size_of::<T>() as i64);
        let end = start + datatype.true_extent();
        if datatype.size() > 0 && (start < 0 || end > self.length as i64 * size) {
            let index = if start < 0 { start } else { end - 1 }.div_euclid(size).into();
            return Err(Error::OutsideSlice { index, length: self.length });
        }
        Ok(datatype.items(1))
    }
}
