//! Transfers through raw pointers. Every other entry point checks its slices and comes here.

use std::ops::Range;

use super::Items;
use crate::kernel::Direction;
use crate::{Error, Result, check};

/// # Raw pointers
///
/// For MPI implementations. A null `base` makes the type's displacements absolute addresses, which may lie
/// in different allocations; their provenance must have been exposed.
///
/// ```
/// use dtpack::Datatype;
///
/// let (x, y) = (Box::new(*b"ab"), Box::new(*b"cd"));
/// let addresses = [y.as_ptr().expose_provenance(), x.as_ptr().expose_provenance()];
/// let both = Datatype::hindexed_block(2, &addresses, &Datatype::of::<u8>())?;
/// let mut packed = [0u8; 4];
/// // SAFETY: the type names two live arrays, and `packed` has the room that is claimed.
/// unsafe { both.items(1).pack_raw(std::ptr::null(), 0, packed.as_mut_ptr(), 4)? };
/// assert_eq!(&packed, b"cdab");
/// # Ok::<(), dtpack::Error>(())
/// ```
impl Items<'_> {
    /// Packs the stream from byte `offset`, until it ends or `limit` bytes are written. Returns their number.
    ///
    /// # Safety
    /// The data bytes of all items at `base` must be readable. `packed` must be writable for as many bytes
    /// as are packed, and must not overlap them. No other thread may write either meanwhile. A reduction
    /// also reads `packed`. With it or external32, every number that is read must be initialised.
    ///
    /// # Errors
    /// Those of [`Self::pack_at`], except that bounds are not checked.
    #[inline(always)]
    pub unsafe fn pack_raw(
        &self,
        base: *const u8,
        offset: usize,
        packed: *mut u8,
        limit: usize,
    ) -> Result<usize> {
        // SAFETY: the caller's promise; a pack does not write typed memory.
        unsafe { self.transfer(Direction::Pack, base.cast_mut(), offset, packed, limit) }
    }

    /// Unpacks `length` bytes, which are the stream's from byte `offset`. Returns how many were used.
    ///
    /// # Safety
    /// `packed` must be readable for `length` bytes. The data bytes of all items at `base` must be writable,
    /// and must not overlap those. No other thread may use the bytes that are written meanwhile. A reduction
    /// also reads those. With it or external32, every number that is read must be initialised.
    ///
    /// # Errors
    /// Those of [`Self::unpack_at`], except that bounds are not checked.
    #[inline(always)]
    pub unsafe fn unpack_raw(
        &self,
        packed: *const u8,
        length: usize,
        base: *mut u8,
        offset: usize,
    ) -> Result<usize> {
        // SAFETY: the caller's promise; an unpack does not write the stream.
        unsafe { self.transfer(Direction::Unpack, base, offset, packed.cast_mut(), length) }
    }

    /// Copies all items if their plan is final, and otherwise does nothing and returns `None`. It gives what
    /// [`Self::pack_raw`] or [`Self::unpack_raw`] would from offset 0, and suits a wrapper with a slow path of its own.
    ///
    /// ```
    /// use dtpack::{Datatype, Direction};
    ///
    /// let (short, mut typed, mut packed) = (Datatype::of::<u16>(), *b"ab", [0; 2]);
    /// // SAFETY: both arrays have two bytes.
    /// let mut attempt = || unsafe { short.items(1).try_raw(Direction::Pack, typed.as_mut_ptr(), packed.as_mut_ptr(), 2) };
    /// assert_eq!(attempt(), None);
    /// short.items(1).prepare(Direction::Pack)?;
    /// assert_eq!(attempt(), Some(2));
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Safety
    /// As for those two.
    #[inline(always)]
    pub unsafe fn try_raw(
        &self,
        direction: Direction,
        base: *mut u8,
        packed: *mut u8,
        limit: usize,
    ) -> Option<usize> {
        let plan = self.datatype.plans.ready(direction, self.count)?;
        let size = plan.stream_size(self.count)?;
        let is_plain = (limit == size || (direction == Direction::Pack && limit > size))
            && self.only_copies()
            && !self.may_split(size)
            && (!self.checks_alignment || check::is_aligned(self.tree(), self.count, self.address(base)));
        // SAFETY: the plan is for this count, and the caller vouches for both sides.
        is_plain.then(|| unsafe { plan.transfer_items(self.first_byte(base), packed, self.count) })?;
        Some(size)
    }

    #[inline(always)]
    pub(crate) unsafe fn transfer(
        &self,
        direction: Direction,
        base: *mut u8,
        offset: usize,
        packed: *mut u8,
        limit: usize,
    ) -> Result<usize> {
        // SAFETY: the caller's promise.
        unsafe {
            if offset == 0
                && let Some(size) = self.try_raw(direction, base, packed, limit)
            {
                return Ok(size);
            }
            std::hint::cold_path();
            Self::transfer_any(*self, direction, base, offset, packed, limit)
        }
    }

    #[cfg(not(feature = "rayon"))]
    #[inline(always)]
    fn may_split(&self, _: usize) -> bool {
        false
    }

    #[inline(never)]
    unsafe fn transfer_any(
        self,
        direction: Direction,
        base: *mut u8,
        offset: usize,
        packed: *mut u8,
        limit: usize,
    ) -> Result<usize> {
        if self.checks_alignment {
            self.check_alignment(base.addr())?;
        }
        let (job, bytes) = (self.job(direction)?, self.piece(direction, offset, limit)?);
        if bytes.is_empty() {
            return Ok(0);
        }
        // SAFETY: the bytes lie within the items, and the caller vouches for both sides.
        unsafe {
            let (typed, length) = (self.first_byte(base), bytes.len());
            if self.may_not_fit() {
                job.scan(typed, packed, bytes.clone())?;
            }
            #[cfg(feature = "rayon")]
            if self.may_split(length) {
                let one = |[typed, packed]: [*mut u8; 2], share: Range<usize>| {
                    self.run(job, typed, packed.add(share.start - offset), share);
                    Ok(())
                };
                return self.in_shares(job, [typed, packed], bytes, one).map(|()| length);
            }
            self.run(job, typed, packed, bytes);
            Ok(length)
        }
    }

    /// The bytes of the stream that a call with this offset and limit moves.
    #[inline(always)]
    pub(super) fn piece(&self, direction: Direction, offset: usize, limit: usize) -> Result<Range<usize>> {
        let size = self.packed_size()?;
        let room = size.checked_sub(offset).ok_or(Error::PastEnd { offset, end: size })?;
        if direction == Direction::Unpack && limit > room {
            return Err(Error::PackedTooLong { room, found: limit });
        }
        let end = offset + limit.min(room);
        if !self.whole_elements {
            return Ok(offset..end);
        }
        let round = |byte| {
            if byte == 0 || byte == size { byte } else { self.whole_up_to(byte) }
        };
        match round(offset) {
            start if start == offset => Ok(offset..round(end)),
            start => Err(Error::InsideElement { offset, start }),
        }
    }

    /// The address of displacement 0.
    #[inline(always)]
    fn address(&self, base: *mut u8) -> usize {
        base.addr().wrapping_add(self.origin)
    }

    /// The origin of the plan's form. `base` may be null, so the pointer comes from exposed provenance.
    #[inline(always)]
    pub(super) fn first_byte(&self, base: *mut u8) -> *mut u8 {
        let address = base.expose_provenance().wrapping_add(self.origin);
        std::ptr::with_exposed_provenance_mut(
            address.wrapping_add_signed(self.tree().summary.ends.start as isize),
        )
    }
}
