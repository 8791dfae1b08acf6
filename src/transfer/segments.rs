//! Segment lists, for vectored I/O and for networks that gather by themselves.

use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use bytemuck::{NoUninit, Pod};

use super::Items;
use crate::form::segments::Segment;
use crate::heap::try_collect;
use crate::plan::Job;
use crate::{Direction, Error, Result};

const BATCH: usize = 64;

/// The segments of some items, in packing order. [`Iterator::nth`] seeks without walking.
#[derive(Clone)]
pub struct Segments<'t> {
    list: SegmentList<'t>,
    /// The segments that are not yet in `batch`, and where the first of them starts in the stream, if that is known.
    rest: Range<usize>,
    position: Option<usize>,
    /// Where the last of them ends in the stream.
    end: usize,
    batch: [MaybeUninit<Segment>; BATCH],
    unread: Range<usize>,
}

#[derive(Clone, Copy)]
struct SegmentList<'t> {
    job: Job<'t>,
    first_byte: isize,
    count: usize,
    size: usize,
}

/// # Segments
///
/// A segment is a longest stretch of bytes that are adjacent both in memory and in the stream. Segments name typed
/// memory as it is, so each of these calls refuses [`Items::reduce`] and [`Items::external32`].
///
/// ```
/// use dtpack::{Datatype, Segment};
///
/// let rows = Datatype::vector(4, 2, 3, &Datatype::of::<i32>())?;
/// let items = rows.items(1);
/// assert_eq!(items.segment_count()?, 4);
/// assert_eq!(items.segments(3)?.collect::<Vec<_>>(), [Segment { offset: 36, len: 8 }]);
/// assert_eq!(items.segments_within(20)?, (2, 16));
/// # Ok::<(), dtpack::Error>(())
/// ```
impl<'t> Items<'t> {
    /// The number of segments, in constant time.
    ///
    /// # Errors
    /// The items can be too large for this machine, or have an option that [has no segments](Error::NoSegments).
    #[inline(always)]
    pub fn segment_count(&self) -> Result<usize> {
        let tree = self.tree();
        if !self.only_copies() {
            return Err(Error::NoSegments {
                option: if self.is_external { "external32" } else { "a reduction" },
            });
        } else if self.packed_size()? == 0 {
            return Ok(0);
        }
        let joins = if tree.summary.joins_at(tree.extent()) { self.count - 1 } else { 0 };
        Ok(tree.summary.segments as usize * self.count - joins)
    }

    /// The segments from number `first` on. Reaching it takes time logarithmic in the description, once
    /// the type has an index. That is made when it is repaid.
    ///
    /// # Errors
    /// Those of [`Self::segment_count`], and a start or an end [past the end](Error::PastEnd).
    pub fn segments(&self, first: usize) -> Result<Segments<'t>> {
        let list = self.list()?;
        Ok(Segments::new(list, list.from(first)?, None, list.size))
    }

    /// The segments in `bytes` of the stream, of which the first and the last may be cut short. For a file view, these
    /// are the parts of the file that an access touches.
    ///
    /// ```
    /// use dtpack::{Datatype, Segment};
    ///
    /// let rows = Datatype::vector(4, 2, 3, &Datatype::of::<i32>())?;
    /// let parts: Vec<_> = rows.items(1).segments_in(4..10)?.collect();
    /// assert_eq!(parts, [Segment { offset: 4, len: 4 }, Segment { offset: 12, len: 2 }]);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Self::segment_count`], and a start or an end [past the end](Error::PastEnd).
    pub fn segments_in(&self, bytes: Range<usize>) -> Result<Segments<'t>> {
        let list = self.list_with(&bytes)?;
        let numbers = if bytes.is_empty() {
            0..0
        } else {
            list.number_at(bytes.start)..list.number_at(bytes.end - 1) + 1
        };
        Ok(Segments::new(list, numbers, Some(bytes.start), if bytes.is_empty() { 0 } else { bytes.end }))
    }

    /// Writes as many segments from number `first` on as fit `out`, and returns how many. `base` is added to
    /// each offset, so that the entries can be the `struct iovec`s of a buffer at that address.
    ///
    /// # Errors
    /// Those of [`Self::segment_count`], and a start or an end [past the end](Error::PastEnd).
    #[inline]
    pub fn fill_segments(
        &self,
        first: usize,
        base: usize,
        out: &mut [MaybeUninit<Segment>],
    ) -> Result<usize> {
        let list = self.list()?;
        let length = list.from(first)?.len().min(out.len());
        Ok(list.fill(list.start_of(first)..list.size, base, &mut out[..length]).len())
    }

    /// The same for the segments in `bytes` of the stream, of which the first and the last may be cut short.
    ///
    /// ```
    /// use dtpack::{Datatype, Segment};
    ///
    /// let rows = Datatype::vector(4, 2, 3, &Datatype::of::<i32>())?;
    /// let mut out = [std::mem::MaybeUninit::uninit(); 4];
    /// let listed = rows.items(1).fill_segments_in(4..10, 0, &mut out)?;
    /// assert_eq!(listed, [Segment { offset: 4, len: 4 }, Segment { offset: 12, len: 2 }]);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Self::segment_count`], and a start or an end [past the end](Error::PastEnd).
    pub fn fill_segments_in<'o>(
        &self,
        bytes: Range<usize>,
        base: usize,
        out: &'o mut [MaybeUninit<Segment>],
    ) -> Result<&'o mut [Segment]> {
        Ok(self.list_with(&bytes)?.fill(bytes, base, out))
    }

    /// How many whole segments from the first fit in `bytes`, and their total length.
    ///
    /// # Errors
    /// Those of [`Self::segment_count`].
    pub fn segments_within(&self, bytes: usize) -> Result<(usize, usize)> {
        let list = self.list()?;
        let fitting = list.number_at(bytes);
        Ok((fitting, list.start_of(fitting)))
    }

    /// The segments of `typed`, for a vectored write.
    ///
    /// ```
    /// use std::io::{Read, Write};
    ///
    /// let ends = dtpack::Datatype::indexed_block(2, &[3, 0], &dtpack::Datatype::of::<u8>())?;
    /// let (mut file, mut text) = (Vec::new(), *b".....");
    /// let written = file.write_vectored(&ends.items(1).io_slices(b"ab-cd")?.collect::<Vec<_>>())?;
    /// let read = (&file[..]).read_vectored(&mut ends.items(1).io_slices_mut(&mut text)?)?;
    /// assert_eq!((written, &file[..], read, &text), (4, &b"cdab"[..], 4, b"ab.cd"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Self::segment_count`], and a buffer that is too short or misaligned.
    pub fn io_slices<'b, T: NoUninit>(
        &self,
        typed: &'b [T],
    ) -> Result<impl ExactSizeIterator<Item = IoSlice<'b>> + use<'t, 'b, T>> {
        self.check_buffer(typed)?;
        // SAFETY: the items lie in `typed`, which has no uninitialised byte.
        unsafe { self.io_slices_raw(typed.as_ptr().cast()) }
    }

    /// # Safety
    /// The data bytes at `base` must be initialised, and borrowed for `'b`.
    pub(crate) unsafe fn io_slices_raw<'b>(
        &self,
        base: *const u8,
    ) -> Result<impl ExactSizeIterator<Item = IoSlice<'b>> + use<'t, 'b>> {
        let base = base.expose_provenance();
        // SAFETY: the caller's promise.
        Ok(self.segments(0)?.map(move |segment| IoSlice::new(unsafe { &*bytes_of(segment, base) })))
    }

    /// The segments of `typed`, for a vectored read. They must not overlap.
    ///
    /// # Errors
    /// Those of [`Self::io_slices`], an [overlap](Error::Overlap), and a lack of memory.
    pub fn io_slices_mut<'b, T: Pod>(&self, typed: &'b mut [T]) -> Result<Vec<IoSliceMut<'b>>> {
        self.check_buffer(typed)?;
        // SAFETY: the items lie in `typed`, where any bytes are valid.
        unsafe { self.io_slices_mut_raw(typed.as_mut_ptr().cast()) }
    }

    /// # Safety
    /// The data bytes at `base` must be initialised, take any values, and be borrowed exclusively for `'b`.
    pub(crate) unsafe fn io_slices_mut_raw<'b>(&self, base: *mut u8) -> Result<Vec<IoSliceMut<'b>>> {
        let (segments, base) = (self.segments(0)?, base.expose_provenance());
        self.overlap_among(usize::MAX)?
            .map_or(Ok(()), |offset| Err(Error::Overlap { offset: offset as usize }))?;
        // SAFETY: the caller's promise, and no two segments share a byte.
        try_collect(
            segments.len(),
            segments.map(|segment| IoSliceMut::new(unsafe { &mut *bytes_of(segment, base) })),
        )
    }

    fn check_buffer<T>(&self, typed: &[T]) -> Result<()> {
        self.check_inside(typed)?;
        if self.checks_alignment { self.check_alignment(typed.as_ptr().addr()) } else { Ok(()) }
    }

    fn list_with(&self, bytes: &Range<usize>) -> Result<SegmentList<'t>> {
        let (list, last) = (self.list()?, bytes.start.max(bytes.end));
        (last <= list.size).ok_or(Error::PastEnd { offset: last, end: list.size }).map(|()| list)
    }

    #[inline(always)]
    fn list(&self) -> Result<SegmentList<'t>> {
        let (tree, count) = (self.tree(), self.segment_count()?);
        let first_byte = (tree.summary.ends.start as isize).wrapping_add_unsigned(self.origin);
        Ok(SegmentList {
            job: self.job(Direction::Pack)?,
            first_byte,
            count,
            size: tree.size() as usize * self.count,
        })
    }
}

fn bytes_of(segment: Segment, base: usize) -> *mut [u8] {
    ptr::slice_from_raw_parts_mut(
        ptr::with_exposed_provenance_mut(base.wrapping_add_signed(segment.offset)),
        segment.len,
    )
}

impl SegmentList<'_> {
    /// The segment that has this byte of the stream, or the count if none has.
    fn number_at(&self, byte: usize) -> usize {
        let (mut fitting, mut too_many) = (0, self.count + 1);
        while too_many - fitting > 1 {
            let middle = fitting.midpoint(too_many);
            *(if self.start_of(middle) <= byte { &mut fitting } else { &mut too_many }) = middle;
        }
        fitting
    }

    #[inline]
    fn from(&self, first: usize) -> Result<Range<usize>> {
        if first <= self.count {
            Ok(first..self.count)
        } else {
            Err(Error::PastEnd { offset: first, end: self.count })
        }
    }

    #[inline]
    fn start_of(&self, segment: usize) -> usize {
        match segment {
            0 => 0,
            _ if segment == self.count => self.size,
            _ => self.job.start_of_segment(segment),
        }
    }

    #[inline(always)]
    fn fill<'o>(
        &self,
        bytes: Range<usize>,
        base: usize,
        out: &'o mut [MaybeUninit<Segment>],
    ) -> &'o mut [Segment] {
        let base = self.first_byte.wrapping_add_unsigned(base);
        if bytes.is_empty() || out.is_empty() {
            &mut []
        } else if self.count == 1 {
            let only = Segment { offset: base.wrapping_add_unsigned(bytes.start), len: bytes.len() };
            std::slice::from_mut(out[0].write(only))
        } else {
            self.job.list_segments(base, bytes, out)
        }
    }
}

impl<'t> Segments<'t> {
    fn new(list: SegmentList<'t>, rest: Range<usize>, position: Option<usize>, end: usize) -> Self {
        Self { list, rest, position, end, batch: [MaybeUninit::uninit(); BATCH], unread: 0..0 }
    }

    fn refill(&mut self) {
        let start = self.position.unwrap_or_else(|| self.list.start_of(self.rest.start));
        let batch = self.list.fill(start..self.end, 0, &mut self.batch);
        self.position = Some(start + batch.iter().map(|segment| segment.len).sum::<usize>());
        (self.unread, self.rest.start) = (0..batch.len(), self.rest.start + batch.len());
    }
}

impl Iterator for Segments<'_> {
    type Item = Segment;

    #[inline]
    fn next(&mut self) -> Option<Segment> {
        if self.unread.is_empty() {
            self.refill();
        }
        // SAFETY: `fill` wrote every entry in `unread`.
        self.unread.next().map(|index| unsafe { self.batch[index].assume_init() })
    }

    fn nth(&mut self, skipped: usize) -> Option<Segment> {
        let in_batch = skipped.min(self.unread.len());
        self.unread.start += in_batch;
        self.rest.start += (skipped - in_batch).min(self.rest.len());
        self.position = self.position.filter(|_| skipped == in_batch);
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = self.unread.len() + self.rest.len();
        (length, Some(length))
    }
}

impl ExactSizeIterator for Segments<'_> {}

impl std::fmt::Debug for Segments<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Segments").field("len", &self.len()).finish_non_exhaustive()
    }
}
