//! From one layout straight to another.

use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::{NoUninit, Pod};

use super::Items;
use crate::form::walk::{Layout, Shape};
use crate::kernel::cache::Stage;
use crate::kernel::{Nest, mirror};
use crate::plan::{Job, nest_of, rows_share_lines};
use crate::{Direction, Error, Result};

/// The stream passes through this much of the stack at a time, so it stays in the first-level cache.
const STAGE: usize = 16 << 10;

/// A transpose needs more, so that each piece holds enough rows to use whole cache lines.
const STAGE_FOR_ROWS: usize = 96 << 10;

/// Vector kernels move narrower runs faster through the stage than a loop moves them directly.
const NARROWEST_MIRRORED_RUN: usize = 4;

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
    ///
    /// # Errors
    /// Those of [every transfer](Self#errors), for each side. The stream can be too long for `to` or end inside one of its
    /// elements, and the source may not reduce.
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
    ///
    /// # Errors
    /// Those of [`Self::copy_to`], except that bounds are not checked.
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

    /// Refuses a stream of so many bytes if these items could not take all of it.
    pub(super) fn check_ends_whole(&self, size: usize) -> Result<()> {
        let start = self.piece(Direction::Unpack, 0, size)?.end;
        (start == size).ok_or(Error::InsideElement { offset: size, start })
    }

    /// The contract is that of [`Self::copy_raw`].
    unsafe fn copy_checked(
        &self,
        source: *const u8,
        to: &Items,
        target: *mut u8,
        size: usize,
    ) -> Result<usize> {
        to.check_ends_whole(size)?;
        for (items, address) in [(self, source.addr()), (to, target.addr())] {
            if items.checks_alignment {
                items.check_alignment(address)?;
            }
        }
        let from = Items { whole_elements: self.is_external, ..self.allow_misaligned() };
        let to = Items { whole_elements: !to.only_copies(), ..to.allow_misaligned() };
        let jobs = [from.job(Direction::Pack)?, to.job(Direction::Unpack)?];
        if size == 0 {
            return Ok(0);
        }
        // SAFETY: the caller's promise. Everything that could refuse a later piece is checked before the copy.
        unsafe {
            if from.may_not_fit() || to.may_not_fit() {
                through_stage::<STAGE>(from, source, 0..size, |stage, length, done| {
                    to.scan(stage, length, done)
                })?;
            }
            #[cfg(feature = "rayon")]
            if (from.may_split(size) || to.may_split(size)) && !from.whole_elements {
                let [from, serial] = [from, to].map(|items| Items { is_parallel: false, ..items });
                let one = |[source, target]: [*mut u8; 2], share| {
                    in_pieces(jobs, from, source, serial, target, share)
                };
                return to.in_shares(jobs[1], [source.cast_mut(), target], 0..size, one).map(|()| size);
            }
            copy(jobs, from, source, to, target, size).map(|()| size)
        }
    }
}

/// Moves the `size` bytes of `from`'s stream. The contract is that of [`Items::copy_raw`].
unsafe fn copy(
    jobs: [Job; 2],
    from: Items,
    source: *const u8,
    to: Items,
    target: *mut u8,
    size: usize,
) -> Result<()> {
    // Only a side that copies has segments.
    let [from_segments, to_segments] = [from, to].map(|items| items.segment_count().unwrap_or(usize::MAX));
    let is_long = |segments: usize, items: &Items| {
        let bytes = items.tree().size() as usize * items.count;
        size > STAGE && from.only_copies() && to.only_copies() && bytes / segments >= LONG_SEGMENT
    };
    let address = |base: *const u8, offset| {
        std::ptr::with_exposed_provenance_mut::<u8>(base.expose_provenance().wrapping_add_signed(offset))
    };
    // SAFETY: a segment of a side that only copies is valid memory that holds exactly its part of the stream,
    // so it can be the packed side of the other. So can the stage, for the bytes that were packed into it.
    unsafe {
        if from_segments == 1 {
            return to.unpack_raw(from.first_byte(source.cast_mut()), size, target, 0).map(drop);
        } else if to_segments == 1 {
            return from.pack_raw(source, 0, to.first_byte(target), size).map(drop);
        } else if let [Some(read), Some(written)] = jobs.map(|job| mirrored(&job))
            && from.only_copies()
            && to.only_copies()
            && mirror::applies(&read, &written)
        {
            mirror::copy(
                jobs[0].target(),
                &read,
                from.first_byte(source.cast_mut()),
                &written,
                to.first_byte(target),
            );
            return Ok(());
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
            in_pieces(jobs, from, source, to, target, 0..size)?;
        }
    }
    Ok(())
}

/// The items as a nest, if a direct copy to another such nest is the fastest way.
fn mirrored(job: &Job) -> Option<Nest> {
    let Shape::Loop(repeat) = job.branch().shape() else { return None };
    let (_, nest) = nest_of(&repeat, job.branch().size())?;
    (repeat.shift == 0 && !rows_share_lines(&repeat) && nest.width() >= NARROWEST_MIRRORED_RUN)
        .then_some(nest)
}

/// Moves `bytes` of the stream through a stage. The contract is that of [`Items::copy_raw`].
unsafe fn in_pieces(
    jobs: [Job; 2],
    from: Items,
    source: *const u8,
    to: Items,
    target: *mut u8,
    bytes: Range<usize>,
) -> Result<()> {
    let has_long_rows = |job: &Job| matches!(job.branch().shape(), Shape::Loop(rows) if rows_share_lines(&rows) && rows.unit > STAGE / 16);
    // SAFETY: the caller's promise, and the stage holds the bytes that were packed into it.
    unsafe {
        let unpack = |stage, length, done| to.unpack_raw(stage, length, target, done);
        match jobs.iter().any(has_long_rows) {
            true => through_stage::<STAGE_FOR_ROWS>(from, source, bytes, unpack),
            false => through_stage::<STAGE>(from, source, bytes, unpack),
        }
    }
}

/// Hands `take` pieces of the stream, each with its length and offset. What it does not use starts the next.
#[inline(never)]
unsafe fn through_stage<const ROOM: usize>(
    from: Items,
    source: *const u8,
    bytes: Range<usize>,
    take: impl Fn(*const u8, usize, usize) -> Result<usize>,
) -> Result<()> {
    let mut stage = Stage::<ROOM>::EMPTY;
    let (stage, mut done, mut held) = (stage.0.as_mut_ptr().cast::<u8>(), bytes.start, 0);
    // SAFETY: the caller vouches for `source`, and the stage never holds more than `ROOM` bytes.
    unsafe {
        while done < bytes.end {
            held += from.pack_raw(source, done + held, stage.add(held), ROOM.min(bytes.end - done) - held)?;
            let used = take(stage, held, done)?;
            (done, held) = (done + used, held - used);
            if held > 0 {
                stage.copy_from(stage.add(used), held);
            }
        }
    }
    Ok(())
}
