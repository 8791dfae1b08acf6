//! Safe transfers between slices.

use std::mem::MaybeUninit;

use bytemuck::{NoUninit, Pod};

use super::Items;
use crate::heap::try_collect;
use crate::{Datatype, Direction, Error, Result, check};

type Buffer = (*mut u8, usize);

/// # Slices
///
/// The typed buffer is a slice of any plain type, which is read as bytes: it need not be the type's element.
///
/// ```
/// use dtpack::Datatype;
///
/// let evens = Datatype::resized(0, 2, &Datatype::of::<u8>())?;
/// let (items, mut packed, mut text) = (evens.items(3), [0; 3], *b"......");
/// items.pack(b"a-b-c-", &mut packed)?;
/// items.unpack_at(&packed[2..], 2, &mut text)?;
/// assert_eq!(&text, b"....c.");
/// items.unpack(&packed, &mut text)?;
/// assert_eq!(&text, b"a.b.c.");
/// # Ok::<(), dtpack::Error>(())
/// ```
impl Items<'_> {
    /// Packs all items into the start of `packed`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [every transfer](Items#errors), and too little room.
    #[inline(always)]
    pub fn pack<T: NoUninit>(&self, typed: &[T], packed: &mut [u8]) -> Result<usize> {
        let (typed, packed) =
            ((typed.as_ptr().cast_mut().cast(), size_of_val(typed)), (packed.as_mut_ptr(), packed.len()));
        // SAFETY: these are the slices, which cannot overlap.
        unsafe { self.whole(Direction::Pack, typed, packed) }
    }

    /// Packs all items into space that need not be initialised, and returns the part that it filled.
    ///
    /// # Errors
    /// Those of [`Self::pack`], and a reduction, which has nothing to combine with.
    #[inline]
    pub fn pack_uninit<'p, T: NoUninit>(
        &self,
        typed: &[T],
        packed: &'p mut [MaybeUninit<u8>],
    ) -> Result<&'p mut [u8]> {
        self.check_overwrites()?;
        self.check_room(packed.len())?;
        self.check_inside(typed)?;
        // SAFETY: the items lie in `typed`, the limit is `packed`'s length, and the borrows cannot overlap.
        let size =
            unsafe { self.pack_raw(typed.as_ptr().cast(), 0, packed.as_mut_ptr().cast(), packed.len())? };
        // SAFETY: that many bytes were made from `typed`, which has none uninitialised.
        Ok(unsafe { packed[..size].assume_init_mut() })
    }

    /// Packs all items into a new vector.
    ///
    /// # Errors
    /// Those of [`Items::pack_uninit`], and a lack of memory.
    pub fn pack_to_vec<T: NoUninit>(&self, typed: &[T]) -> Result<Vec<u8>> {
        self.check_inside(typed)?;
        let mut packed = try_collect(self.packed_size()?, std::iter::empty())?;
        let size = self.pack_uninit(typed, packed.spare_capacity_mut())?.len();
        // SAFETY: that many bytes were initialised.
        unsafe { packed.set_len(size) };
        Ok(packed)
    }

    /// Packs the stream from byte `offset`, until it ends or `packed` is full. Returns the number of bytes.
    ///
    /// # Errors
    /// Those of [every transfer](Self#errors), and an offset past the end or inside an element that must stay whole.
    #[inline(always)]
    pub fn pack_at<T: NoUninit>(&self, typed: &[T], offset: usize, packed: &mut [u8]) -> Result<usize> {
        self.check_inside(typed)?;
        // SAFETY: the items lie in `typed`, the limit is `packed`'s length, and the borrows cannot overlap.
        unsafe { self.pack_raw(typed.as_ptr().cast(), offset, packed.as_mut_ptr(), packed.len()) }
    }

    /// Unpacks all items from `packed`, which must be exactly their stream. Holes keep their contents.
    ///
    /// # Errors
    /// Those of [every transfer](Items#errors), and too few or too many bytes.
    #[inline(always)]
    pub fn unpack<T: Pod>(&self, packed: &[u8], typed: &mut [T]) -> Result<()> {
        let (typed, packed) =
            ((typed.as_mut_ptr().cast(), size_of_val(typed)), (packed.as_ptr().cast_mut(), packed.len()));
        // SAFETY: these are the slices, which cannot overlap, and any bytes are valid in `typed`.
        unsafe { self.whole(Direction::Unpack, typed, packed) }.map(drop)
    }

    /// Unpacks `packed`, which is the stream from byte `offset`. Returns the number of bytes used.
    ///
    /// # Errors
    /// Those of [`Self::pack_at`], and more bytes than the stream has from there.
    #[inline(always)]
    pub fn unpack_at<T: Pod>(&self, packed: &[u8], offset: usize, typed: &mut [T]) -> Result<usize> {
        self.check_inside(typed)?;
        // SAFETY: the items lie in `typed`, where any bytes are valid, and the borrows cannot overlap.
        unsafe { self.unpack_raw(packed.as_ptr(), packed.len(), typed.as_mut_ptr().cast(), offset) }
    }

    /// Checks and moves all items. A plan knows their size, so the common case need not work it out.
    ///
    /// # Safety
    /// Each buffer, a start with a length, must be valid in this direction, and they must not overlap.
    #[inline(always)]
    unsafe fn whole(&self, direction: Direction, typed: Buffer, packed: Buffer) -> Result<usize> {
        // SAFETY: the caller's promise, and the items lie in `typed`.
        unsafe {
            if check::is_plainly_inside(self.tree(), self.count, self.origin, typed.1) == Some(true)
                && let Some(size) = self.try_raw(direction, typed.0, packed.0, packed.1)
            {
                return Ok(size);
            }
            Self::whole_in_full(*self, direction, typed, packed)
        }
    }

    /// The contract is that of [`Self::whole`].
    #[cold]
    unsafe fn whole_in_full(self, direction: Direction, typed: Buffer, packed: Buffer) -> Result<usize> {
        self.check_room(packed.1)?;
        check::inside(self.tree(), self.count, self.origin, typed.1)?;
        // SAFETY: the caller's promise, and the items lie in `typed`.
        unsafe { self.transfer(direction, typed.0, 0, packed.0, packed.1) }
    }

    #[inline(always)]
    pub(super) fn check_inside<T>(&self, typed: &[T]) -> Result<()> {
        check::inside(self.tree(), self.count, self.origin, size_of_val(typed))
    }

    #[inline(always)]
    pub(crate) fn check_room(&self, found: usize) -> Result<()> {
        let needed = self.packed_size()?;
        if found >= needed { Ok(()) } else { Err(Error::PackedTooShort { needed, found }) }
    }
}

/// # One item
///
/// [`Datatype::items`] gives other counts, pieces and options.
///
/// ```
/// use dtpack::Datatype;
///
/// let (matrix, mut copy) = ([1.0, 2.0, 3.0, 4.0], [0.0; 4]);
/// let column = Datatype::vector(2, 1, 2, &Datatype::of::<f64>())?;
/// let packed = column.pack_to_vec(&matrix)?;
/// column.unpack(&packed, &mut copy)?;
/// assert_eq!(copy, [1.0, 0.0, 3.0, 0.0]);
/// # Ok::<(), dtpack::Error>(())
/// ```
impl Datatype {
    /// [`Items::pack`] of one item.
    ///
    /// # Errors
    /// Those of [every transfer](Items#errors), and too little room.
    #[inline]
    pub fn pack<T: NoUninit>(&self, typed: &[T], packed: &mut [u8]) -> Result<usize> {
        self.items(1).pack(typed, packed)
    }

    /// [`Items::pack_to_vec`] of one item.
    ///
    /// # Errors
    /// Those of [`Items::pack_uninit`], and a lack of memory.
    pub fn pack_to_vec<T: NoUninit>(&self, typed: &[T]) -> Result<Vec<u8>> {
        self.items(1).pack_to_vec(typed)
    }

    /// [`Items::unpack`] of one item.
    ///
    /// # Errors
    /// Those of [every transfer](Items#errors), and too few or too many bytes.
    #[inline]
    pub fn unpack<T: Pod>(&self, packed: &[u8], typed: &mut [T]) -> Result<()> {
        self.items(1).unpack(packed, typed)
    }
}
