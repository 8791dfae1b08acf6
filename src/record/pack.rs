//! Packing a record or a slice of them.

use std::mem::MaybeUninit;
use std::{io, ptr};

use super::places::{Consecutive, Places};
use super::{Record, Records};
use crate::Result;

/// Packs and unpacks a [`Record`], a slice of them, or, with the `ndarray` feature, an array or view of them.
///
/// The layout is known from the Rust type, and [`records`](Self::records) leads to every option. Padding and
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
pub trait Pack: Located {
    /// The records, for a choice among them, an option or another kind of transfer. See [`Records`] for an example.
    #[inline(always)]
    fn records(&self) -> Records<&[Self::Record], Self::Places<'_>, Self::Record> {
        let (base, places) = self.locate();
        Records::with_base(base.cast_mut().cast(), places)
    }

    /// The same, for unpacking.
    #[inline(always)]
    fn records_mut(&mut self) -> Records<&mut [Self::Record], Self::Places<'_>, Self::Record> {
        let (base, places) = self.locate_mut();
        Records::with_base(base.cast(), places)
    }

    /// The bytes of the whole packed stream.
    ///
    /// # Errors
    /// Those of [`Records::packed_size`].
    #[inline]
    fn packed_size(&self) -> Result<usize> {
        self.records().packed_size()
    }

    /// Packs everything into the start of `packed`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Records::pack`].
    #[inline]
    fn pack(&self, packed: &mut [u8]) -> Result<usize> {
        self.records().pack(packed)
    }

    /// Packs everything into the start of uninitialised space, and returns the bytes written.
    ///
    /// # Errors
    /// Those of [`Records::pack_uninit`].
    #[inline]
    fn pack_uninit<'p>(&self, packed: &'p mut [MaybeUninit<u8>]) -> Result<&'p mut [u8]> {
        self.records().pack_uninit(packed)
    }

    /// Packs everything into a new vector.
    ///
    /// # Errors
    /// Those of [`Records::pack_to_vec`].
    #[inline]
    fn pack_to_vec(&self) -> Result<Vec<u8>> {
        self.records().pack_to_vec()
    }

    /// Packs as much of the stream from byte `offset` as fits in `packed`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Records::pack_at`].
    #[inline]
    fn pack_at(&self, offset: usize, packed: &mut [u8]) -> Result<usize> {
        self.records().pack_at(offset, packed)
    }

    /// Unpacks a whole stream, which must have exactly [`packed_size`](Self::packed_size) bytes.
    ///
    /// # Errors
    /// Those of [`Records::unpack`].
    #[inline]
    fn unpack(&mut self, packed: &[u8]) -> Result<()> {
        self.records_mut().unpack(packed)
    }

    /// Unpacks the piece of the stream that starts at byte `offset`, and returns the number of bytes.
    ///
    /// # Errors
    /// Those of [`Records::unpack_at`].
    #[inline]
    fn unpack_at(&mut self, packed: &[u8], offset: usize) -> Result<usize> {
        self.records_mut().unpack_at(packed, offset)
    }

    /// Writes the whole stream to a file or socket, in constant memory.
    ///
    /// # Errors
    /// Those of [`Records::pack_to`].
    fn pack_to(&self, writer: impl io::Write) -> io::Result<()> {
        self.records().pack_to(writer)
    }

    /// Reads exactly the whole stream, in constant memory. If reading fails, some records may have changed.
    ///
    /// # Errors
    /// Those of [`Records::unpack_from`].
    fn unpack_from(&mut self, reader: impl io::Read) -> io::Result<()> {
        self.records_mut().unpack_from(reader)
    }
}

impl<T: Record> Pack for T {}

impl<T: Record> Pack for [T] {}

/// Records in memory. It is `pub` only to seal [`Pack`].
///
/// # Safety
/// From the pointer, every place must hold a record that is borrowed as `self` is.
pub unsafe trait Located {
    type Record: Record;
    type Places<'a>: Places
    where
        Self: 'a;

    fn locate(&self) -> (*const Self::Record, Self::Places<'_>);

    fn locate_mut(&mut self) -> (*mut Self::Record, Self::Places<'_>);
}

// SAFETY: these are the slice's.
unsafe impl<T: Record> Located for [T] {
    type Record = T;
    type Places<'a>
        = Consecutive
    where
        T: 'a;

    #[inline(always)]
    fn locate(&self) -> (*const T, Consecutive) {
        (self.as_ptr(), Consecutive(self.len()))
    }

    #[inline(always)]
    fn locate_mut(&mut self) -> (*mut T, Consecutive) {
        (self.as_mut_ptr(), Consecutive(self.len()))
    }
}

// SAFETY: it is a slice of one.
unsafe impl<T: Record> Located for T {
    type Record = T;
    type Places<'a>
        = Consecutive
    where
        T: 'a;

    #[inline(always)]
    fn locate(&self) -> (*const T, Consecutive) {
        (ptr::from_ref(self), Consecutive(1))
    }

    #[inline(always)]
    fn locate_mut(&mut self) -> (*mut T, Consecutive) {
        (ptr::from_mut(self), Consecutive(1))
    }
}
