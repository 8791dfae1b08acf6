//! From one layout straight to another.

use std::mem::MaybeUninit;

use bytemuck::{NoUninit, Pod};

use super::Items;
use crate::kernel::cache::Stage;
use crate::plan::BandStage;
use crate::{Direction, Error, Result};

/// The stream passes through this much of the stack at a time, so it stays in the first-level cache.
const STAGE: usize = 16 << 10;

/// A stream up to this length takes the shortest way, through a stage of its own.
const SHORT_STREAM: usize = 1024;

/// Segments this long on average are worth a call each, which saves the stage.
const LONG_SEGMENT: usize = 2048;

impl Items<'_> {
    /// Does what packing these items of `source` and unpacking them as `to` in `target` would, without a
    /// buffer for the stream. Returns its length, which may be less than `to` holds. A reduction set on `to`
    /// applies, and so does external32 on either side.
    ///
    /// ```
    /// use dtpack::Datatype;
    ///
    /// let byte = Datatype::of::<u8>();
    /// let (evens, backwards) = (Datatype::vector(3, 1, 2, &byte)?, Datatype::vector(3, 1, -1, &byte)?);
    /// let mut target = [0u8; 3];
    /// evens.items(1).copy_to(b"a-b-c", &backwards.items(1).origin(2), &mut target)?;
    /// assert_eq!(&target, b"cba");
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    #[inline]
    pub fn copy_to<T: NoUninit, U: Pod>(&self, source: &[T], to: &Items, target: &mut [U]) -> Result<usize> {
        self.check_inside(source)?;
        to.check_inside(target)?;
        // SAFETY: both sets of items lie in their slices, any bytes are valid in `target`, and the borrows
        // cannot overlap.
        unsafe { self.copy_raw(source.as_ptr().cast(), to, target.as_mut_ptr().cast()) }
    }

    /// [`Self::copy_to`] through raw pointers, either of which may be null for absolute addresses.
    ///
    /// # Safety
    /// The data bytes of these items at `source` must be readable, and those of `to` at `target` writable.
    /// The two must not overlap, and no other thread may write either or read the target meanwhile. A reduction
    /// also reads the target. With it or external32, every number that is read must be initialised.
    #[inline]
    pub unsafe fn copy_raw(&self, source: *const u8, to: &Items, target: *mut u8) -> Result<usize> {
        self.check_overwrites()?;
        let size = self.packed_size()?;
        // SAFETY: the caller's promise, and the stage holds the stream. Only the unpack writes to the target.
        unsafe {
            if size > SHORT_STREAM || to.whole_elements {
                return self.copy_checked(source, to, target, size);
            }
            let mut stage = [MaybeUninit::<u8>::uninit(); SHORT_STREAM];
            self.pack_raw(source, 0, stage.as_mut_ptr().cast(), size)?;
            to.unpack_raw(stage.as_ptr().cast(), size, target, 0)
        }
    }

    /// The contract is that of [`Self::copy_raw`].
    unsafe fn copy_checked(
        &self,
        source: *const u8,
        to: &Items,
        target: *mut u8,
        size: usize,
    ) -> Result<usize> {
        let whole = to.piece(Direction::Unpack, 0, size)?;
        if whole.end < size {
            return Err(Error::InsideElement { offset: size, start: whole.end });
        }
        for (items, address) in [(self, source.addr()), (to, target.addr())] {
            if items.checks_alignment {
                items.check_alignment(address)?;
            }
        }
        let from = Items { whole_elements: self.is_external, ..self.allow_misaligned() };
        let to = to.allow_misaligned();
        from.check_task()?;
        to.check_task()?;
        // SAFETY: the caller's promise. Everything that could refuse a later piece is checked before the copy.
        unsafe {
            if from.may_not_fit() || to.may_not_fit() {
                through_stage(from, source, size, None, |stage, length, done| to.scan(stage, length, done))?;
            }
            copy(from, source, to, target, size).map(|()| size)
        }
    }
}

/// Moves the `size` bytes of `from`'s stream. The contract is that of [`Items::copy_raw`].
unsafe fn copy(from: Items, source: *const u8, to: Items, target: *mut u8, size: usize) -> Result<()> {
    let (from_segments, to_segments) = (from.segment_count()?, to.segment_count()?);
    let is_long = |segments: usize, items: &Items| {
        let bytes = items.tree().size() as usize * items.count;
        size > STAGE && !to.whole_elements && !from.whole_elements && bytes / segments >= LONG_SEGMENT
    };
    let address = |base: *const u8, offset| {
        std::ptr::with_exposed_provenance_mut::<u8>(base.expose_provenance().wrapping_add_signed(offset))
    };
    // SAFETY: a segment of a side that only copies is valid memory that holds exactly its part of the stream,
    // so it can be the packed side of the other. So can the stage, for the bytes that were packed into it.
    unsafe {
        if from_segments == 1 && from.only_copies() {
            return to.unpack_raw(from.first_byte(source.cast_mut()), size, target, 0).map(drop);
        } else if to_segments == 1 && to.only_copies() {
            return from.pack_raw(source, 0, to.first_byte(target), size).map(drop);
        } else if size > STAGE {
            // Planning between two pieces could fail after the first had been written.
            from.plan(Direction::Pack)?;
            to.plan(Direction::Unpack)?;
        }
        let mut done = 0;
        if from_segments <= to_segments && is_long(from_segments, &from) {
            for segment in from.segments(0)? {
                done += to.unpack_raw(address(source, segment.offset), segment.len, target, done)?;
            }
        } else if is_long(to_segments, &to) {
            for segment in to.segments(0)? {
                done += from.pack_raw(source, done, address(target, segment.offset), segment.len)?;
                if done == size {
                    break;
                }
            }
        } else {
            let mut band = if size > STAGE { band_stage(from, to)? } else { None };
            let unpack = |stage, length, done| to.unpack_raw(stage, length, target, done);
            through_stage(from, source, size, band.as_deref_mut().map(|band| &mut **band), unpack)?;
        }
    }
    Ok(())
}

/// A transpose is slow in pieces of less than a band of rows. This is room for the larger band of the two sides.
fn band_stage<'t>(from: Items<'t>, to: Items<'t>) -> Result<Option<BandStage<'t>>> {
    let of = |items: Items<'t>, direction| match items.only_copies() {
        true => items.datatype.plans.band_stage(items.tree(), direction, items.count),
        false => Ok(None),
    };
    Ok(of(from, Direction::Pack)?.into_iter().chain(of(to, Direction::Unpack)?).max_by_key(|band| band.len()))
}

/// Hands `take` pieces of the stream, each with its length and offset. What it does not use starts the next.
unsafe fn through_stage(
    from: Items,
    source: *const u8,
    size: usize,
    larger_stage: Option<&mut [MaybeUninit<u8>]>,
    take: impl Fn(*const u8, usize, usize) -> Result<usize>,
) -> Result<()> {
    let mut stack = Stage::<STAGE>::EMPTY;
    let stage = larger_stage.filter(|stage| stage.len() > STAGE).unwrap_or(&mut stack.0);
    let (room, stage) = (stage.len(), stage.as_mut_ptr().cast::<u8>());
    let (mut done, mut held) = (0, 0);
    // SAFETY: the caller vouches for `source`, and the stage never holds more than `room` bytes.
    unsafe {
        while done < size {
            held += from.pack_raw(source, done + held, stage.add(held), room - held)?;
            let used = take(stage, held, done)?;
            (done, held) = (done + used, held - used);
            if held > 0 {
                stage.copy_from(stage.add(used), held);
            }
        }
    }
    Ok(())
}
