//! Records that are borrowed for a transfer, with its options.

use std::io::{self, IoSlice, IoSliceMut};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use super::fields::Invariant;
use super::places::{Built, Consecutive, Index, Listed, Places};
use super::selection::Selected;
use super::{Fields, Record, Selection, direct};
use crate::heap::with_room;
use crate::{Direction, Items, Op, Packer, Result, Unpacker};

/// The buffer of a transfer through `std::io`. It holds enough rows of a large transpose to fill cache lines.
const PIECE: usize = 256 << 10;

/// Records that are borrowed for a transfer: what [`Items`] is, together with its buffer.
///
/// [`Pack::records`](crate::Pack::records) and [`records_mut`](crate::Pack::records_mut) make one. `B` is the borrow,
/// `P` says where the records lie, and `R` which fields move. Each option and transfer is that of [`Items`] with the
/// same name.
///
/// ```
/// use dtpack::{Datatype, Op, Pack, fields};
///
/// #[derive(Datatype, Clone, Default)]
/// struct Atom {
///     position: [f64; 3],
///     force: [f64; 3],
/// }
///
/// let (force, mut atoms) = (fields!(Atom: force), vec![Atom { position: [0.0; 3], force: [1.0; 3] }; 10]);
/// let from_ghosts = atoms[8..].records().only(force).pack_to_vec()?;
/// atoms.records_mut().at(&[5, 5])?.only(force).reduce(Op::Sum).unpack(&from_ghosts)?;
/// assert_eq!(atoms[5].force, [3.0; 3]);
/// # Ok::<(), dtpack::Error>(())
/// ```
#[must_use]
pub struct Records<B, P, R> {
    /// The place of index 0. Every place holds a record of `B`, which has the fields of `R` and its size.
    base: *mut u8,
    places: P,
    options: Options,
    built: Built,
    borrow: PhantomData<(B, Invariant<R>)>,
}

#[derive(Clone, Copy, Default)]
struct Options {
    op: Option<Op>,
    is_external: bool,
    whole_elements: bool,
    is_parallel: bool,
}

/// # Choosing
impl<T: Record, B: Deref<Target = [T]>, R: Record> Records<B, Consecutive, R> {
    /// The records at `indices`, which may be new for each transfer. A copy or a sum of all of them allocates nothing.
    ///
    /// # Errors
    /// An index can be [outside the slice](crate::Error::OutsideSlice).
    #[inline(always)]
    pub fn at<I: Index>(self, indices: &[I]) -> Result<Records<B, Listed<'_, I>, R>> {
        let places = Listed::new(indices, self.places.0)?;
        Ok(Records { options: self.options, ..Records::with_base(self.base, places) })
    }

    /// The records of a selection, which keeps its plans. A transfer refuses one that reaches outside the slice.
    #[inline(always)]
    pub fn select(self, selection: &Selection<T>) -> Records<B, Selected<'_, T>, R> {
        Records {
            options: self.options,
            ..Records::with_base(self.base, Selected { selection, length: self.places.0 })
        }
    }
}

impl<B, P, R> Records<B, P, R> {
    /// This module's callers vouch for what the fields' comments say.
    #[inline(always)]
    pub(super) fn with_base(base: *mut u8, places: P) -> Self {
        Self { base, places, options: Options::default(), built: Built::new(), borrow: PhantomData }
    }
}

/// # Options
impl<T: Record, B: Deref<Target = [T]>, P: Places, R: Record> Records<B, P, R> {
    /// Moves only the fields that [`fields!`](crate::fields) has named, in that order.
    #[inline(always)]
    pub fn only<C: Record>(self, _fields: Fields<T, C>) -> Records<B, P, C> {
        Records { options: self.options, ..Records::with_base(self.base, self.places) }
    }

    /// See [`Items::reduce`].
    #[inline(always)]
    pub fn reduce(mut self, op: Op) -> Self {
        self.options.op = Some(op);
        self
    }

    /// See [`Items::external32`].
    #[inline(always)]
    pub fn external32(mut self) -> Self {
        self.options.is_external = true;
        self
    }

    /// See [`Items::whole_elements`].
    #[inline(always)]
    pub fn whole_elements(mut self) -> Self {
        self.options.whole_elements = true;
        self
    }

    /// See [`Items::parallel`].
    #[cfg(feature = "rayon")]
    #[inline(always)]
    pub fn parallel(mut self) -> Self {
        self.options.is_parallel = true;
        self
    }

    /// The layout with its options, to prepare it, explain it or list its segments. Offsets count from index 0.
    ///
    /// # Errors
    /// A selection can reach [outside the slice](crate::Error::OutsideSlice), and a type that must be built can fail.
    #[inline(always)]
    pub fn items(&self) -> Result<Items<'_>> {
        // Rust has aligned the fields, unless `repr(packed)` said not to.
        let (items, options) = (self.places.items::<R>(&self.built)?.allow_misaligned(), self.options);
        let items = options.op.map_or(items, |op| items.reduce(op));
        let items = if options.is_external { items.external32() } else { items };
        #[cfg(feature = "rayon")]
        let items = if options.is_parallel { items.parallel() } else { items };
        Ok(if options.whole_elements { items.whole_elements() } else { items })
    }
}

/// # Reading the records
impl<T: Record, B: Deref<Target = [T]>, P: Places, R: Record> Records<B, P, R> {
    /// The bytes of the whole packed stream.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::packed_size`].
    #[inline(always)]
    pub fn packed_size(&self) -> Result<usize> {
        self.size_for_loop().map_or_else(|| self.items()?.packed_size(), Ok)
    }

    /// Packs everything into the start of `packed`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::pack`].
    #[inline(always)]
    pub fn pack(&self, packed: &mut [u8]) -> Result<usize> {
        // SAFETY: the pointer and the length are a slice's.
        unsafe { self.whole(Direction::Pack, packed.as_mut_ptr(), packed.len()) }
    }

    /// Packs everything into the start of uninitialised space, and returns the bytes written.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::pack_uninit`].
    #[inline(always)]
    pub fn pack_uninit<'p>(&self, packed: &'p mut [MaybeUninit<u8>]) -> Result<&'p mut [u8]> {
        self.options.op.is_none().ok_or(crate::Error::NothingToCombine)?;
        // SAFETY: the pointer and the length are a slice's, and packing initialises the bytes that it reports.
        unsafe {
            let size = self.whole(Direction::Pack, packed.as_mut_ptr().cast(), packed.len())?;
            Ok(packed[..size].assume_init_mut())
        }
    }

    /// Packs everything into a new vector.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::pack_to_vec`].
    #[inline(always)]
    pub fn pack_to_vec(&self) -> Result<Vec<u8>> {
        let mut packed = with_room(self.packed_size()?)?;
        let size = self.pack_uninit(packed.spare_capacity_mut())?.len();
        // SAFETY: those bytes have just been written.
        unsafe { packed.set_len(size) };
        Ok(packed)
    }

    /// Packs as much of the stream from byte `offset` as fits in `packed`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::pack_at`].
    #[inline]
    pub fn pack_at(&self, offset: usize, packed: &mut [u8]) -> Result<usize> {
        // SAFETY: the items are fields of the borrowed records.
        unsafe { self.items()?.pack_raw(self.base, offset, packed.as_mut_ptr(), packed.len()) }
    }

    /// A cursor at the start of the stream.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::packer`].
    pub fn packer(&self) -> Result<Packer<'_>> {
        // SAFETY: the items are fields of the borrowed records. They are numbers, which any thread may read.
        unsafe { self.items()?.packer_raw(self.base) }
    }

    /// Writes the whole stream to a file or socket, in constant memory.
    ///
    /// # Errors
    /// The writer's, and those of [`Self::packer`].
    pub fn pack_to(&self, mut writer: impl io::Write) -> io::Result<()> {
        let mut packer = self.packer()?;
        let mut piece = vec![0; packer.remaining().min(PIECE)];
        while let length @ 1.. = io::Read::read(&mut packer, &mut piece)? {
            writer.write_all(&piece[..length])?;
        }
        Ok(())
    }

    /// The fields' own memory, for a vectored write.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::io_slices`].
    pub fn io_slices(&self) -> Result<impl ExactSizeIterator<Item = IoSlice<'_>>> {
        // SAFETY: the items are fields of the borrowed records.
        unsafe { self.items()?.io_slices_raw(self.base) }
    }

    /// Does what packing these records and unpacking them into `to` would, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::copy_to`].
    #[inline]
    pub fn copy_to<U: Record>(&self, to: &mut Records<&mut [U], impl Places, impl Record>) -> Result<usize> {
        // SAFETY: each side is fields of its own records, which take any values, and the borrows cannot overlap.
        unsafe { self.items()?.copy_raw(self.base, &to.items()?, to.base) }
    }

    /// The stream's length, if a plain loop is to move it.
    #[inline(always)]
    fn size_for_loop(&self) -> Option<usize> {
        let Options { op, is_external, is_parallel, .. } = self.options;
        let is_plain =
            !is_external && !is_parallel && op.is_none_or(|op| op == Op::Sum && direct::can_add::<R>());
        let size = self.places.count_for_loop::<R>().filter(|_| is_plain)?.checked_mul(R::PACKED_SIZE)?;
        (size <= isize::MAX as usize).then_some(size)
    }

    /// # Safety
    /// `packed` must be valid for `length` bytes, outside the records. An unpack needs those borrowed exclusively.
    #[inline(always)]
    unsafe fn whole(&self, direction: Direction, mut packed: *mut u8, length: usize) -> Result<usize> {
        let fits = |&size: &usize| length == size || (direction == Direction::Pack && length > size);
        let Some(size) = self.size_for_loop().filter(fits) else {
            let items = self.items()?;
            items.check_room(length)?;
            // SAFETY: the caller's promise, and the items are fields that take any values.
            return unsafe { items.transfer(direction, self.base, 0, packed, length) };
        };
        let (base, adds) = (self.base, self.options.op.is_some());
        if R::PACKED_SIZE > 0 {
            // SAFETY: each run is records of the buffer, and the stream has room for all.
            self.places.each(
                #[inline(always)]
                |index, count| unsafe {
                    let typed = base.cast::<R>().wrapping_offset(index).cast();
                    packed = match adds {
                        true => direct::add::<R>(direction, typed, count, packed),
                        false => direct::copy::<R>(direction, typed, count, packed),
                    }
                },
            );
        }
        Ok(size)
    }
}

/// # Writing the records
impl<T: Record, B: DerefMut<Target = [T]>, P: Places, R: Record> Records<B, P, R> {
    /// Unpacks a whole stream, which must have exactly [`packed_size`](Self::packed_size) bytes.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::unpack`].
    #[inline(always)]
    pub fn unpack(&mut self, packed: &[u8]) -> Result<()> {
        // SAFETY: the pointer and the length are a slice's, which an unpack only reads.
        unsafe { self.whole(Direction::Unpack, packed.as_ptr().cast_mut(), packed.len()) }.map(drop)
    }

    /// Unpacks the piece of the stream that starts at byte `offset`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::unpack_at`].
    #[inline]
    pub fn unpack_at(&mut self, packed: &[u8], offset: usize) -> Result<usize> {
        // SAFETY: the items are fields of the borrowed records, which take any values.
        unsafe { self.items()?.unpack_raw(packed.as_ptr(), packed.len(), self.base, offset) }
    }

    /// A cursor at the start of the stream.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::unpacker`].
    pub fn unpacker(&mut self) -> Result<Unpacker<'_>> {
        // SAFETY: as for `unpack_at`.
        unsafe { self.items()?.unpacker_raw(self.base) }
    }

    /// Reads exactly the whole stream, in constant memory.
    ///
    /// # Errors
    /// The reader's, and those of an [`Unpacker`]. Some records may have changed by then.
    pub fn unpack_from(&mut self, mut reader: impl io::Read) -> io::Result<()> {
        let mut unpacker = self.unpacker()?;
        let mut piece = vec![0; unpacker.remaining().min(PIECE)];
        while unpacker.remaining() > 0 {
            piece.truncate(unpacker.remaining());
            reader.read_exact(&mut piece)?;
            unpacker.unpack(&piece)?;
        }
        Ok(())
    }

    /// The fields' own memory, for a vectored read.
    ///
    /// # Errors
    /// Those of [`Self::items`] and of [`Items::io_slices_mut`].
    pub fn io_slices_mut(&mut self) -> Result<Vec<IoSliceMut<'_>>> {
        // SAFETY: as for `unpack_at`.
        unsafe { self.items()?.io_slices_mut_raw(self.base) }
    }
}

impl<B, P, R> std::fmt::Debug for Records<B, P, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Records").finish_non_exhaustive()
    }
}
