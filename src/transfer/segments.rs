//! Segment lists, for vectored I/O and for networks that gather by themselves.

use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::{NoUninit, Pod};

use super::Items;
use crate::heap::try_collect;
use crate::plan::form::Form;
use crate::plan::segments::{self, Segment};
use crate::{Error, Result, check};

const BATCH: usize = 64;

/// The segments of some items, in packing order. [`Iterator::nth`] seeks without walking.
#[derive(Clone)]
pub struct Segments<'t> {
    list: List<'t>,
    /// The segments that are not yet in `batch`.
    rest: Range<usize>,
    batch: [MaybeUninit<Segment>; BATCH],
    unread: Range<usize>,
}

#[derive(Clone, Copy)]
struct List<'t> {
    /// A single segment needs none.
    form: Option<&'t Form>,
    first_byte: isize,
    count: usize,
    size: usize,
}

/// # Segments
///
/// A segment is a longest stretch of bytes that are adjacent both in memory and in the stream.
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
    #[inline(always)]
    pub fn segment_count(&self) -> Result<usize> {
        let tree = self.tree();
        if check::stream_size(tree, tree.size(), self.count)? == 0 {
            return Ok(0);
        }
        let joins = if tree.summary.joins_at(tree.extent()) { self.count - 1 } else { 0 };
        Ok(tree.summary.segments as usize * self.count - joins)
    }

    /// The segments from number `first` on. Reaching it takes time logarithmic in the description.
    pub fn segments(&self, first: usize) -> Result<Segments<'t>> {
        let list = self.list()?;
        Ok(Segments { list, rest: list.from(first)?, batch: [MaybeUninit::uninit(); BATCH], unread: 0..0 })
    }

    /// Writes as many segments from number `first` on as fit `out`, and returns how many. `base` is added to
    /// each offset, so that the entries can be the `struct iovec`s of a buffer at that address.
    #[inline]
    pub fn fill_segments(
        &self,
        first: usize,
        base: usize,
        out: &mut [MaybeUninit<Segment>],
    ) -> Result<usize> {
        let list = self.list()?;
        let length = list.from(first)?.len().min(out.len());
        List { first_byte: list.first_byte.wrapping_add_unsigned(base), ..list }
            .fill(first, &mut out[..length]);
        Ok(length)
    }

    /// How many whole segments from the first fit in `bytes`, and their total length.
    pub fn segments_within(&self, bytes: usize) -> Result<(usize, usize)> {
        let list = self.list()?;
        let (mut fitting, mut too_many) = (0, list.count + 1);
        while too_many - fitting > 1 {
            let middle = fitting.midpoint(too_many);
            *(if list.start_of(middle) <= bytes { &mut fitting } else { &mut too_many }) = middle;
        }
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
    pub fn io_slices<'b, T: NoUninit>(
        &self,
        typed: &'b [T],
    ) -> Result<impl ExactSizeIterator<Item = IoSlice<'b>> + use<'t, 'b, T>> {
        self.check_buffer(typed)?;
        let bytes: &[u8] = bytemuck::cast_slice(typed);
        Ok(self
            .segments(0)?
            .map(move |segment| IoSlice::new(&bytes[segment.offset as usize..][..segment.len])))
    }

    /// The segments of `typed`, for a vectored read. They must not overlap.
    pub fn io_slices_mut<'b, T: Pod>(&self, typed: &'b mut [T]) -> Result<Vec<IoSliceMut<'b>>> {
        self.check_buffer(typed)?;
        let segments = self.segments(0)?;
        let count = segments.len();
        let mut by_address = try_collect(count, segments.enumerate())?;
        by_address.sort_unstable_by_key(|(_, segment)| segment.offset);

        let mut slices = try_collect(count, (0..count).map(|_| IoSliceMut::new(&mut [])))?;
        let (mut rest, mut end) = (bytemuck::cast_slice_mut::<T, u8>(typed), 0);
        for (number, Segment { offset, len }) in by_address {
            let gap = (offset as usize).checked_sub(end).ok_or(Error::Overlap { offset: offset as usize })?;
            let segment;
            (segment, rest) = rest[gap..].split_at_mut(len);
            (slices[number], end) = (IoSliceMut::new(segment), offset as usize + len);
        }
        Ok(slices)
    }

    fn check_buffer<T>(&self, typed: &[T]) -> Result<()> {
        self.check_inside(typed)?;
        if self.checks_alignment { self.check_alignment(typed.as_ptr().addr()) } else { Ok(()) }
    }

    #[inline(always)]
    fn list(&self) -> Result<List<'t>> {
        let (tree, count) = (self.tree(), self.segment_count()?);
        Ok(List {
            form: if count > 1 { Some(&**self.datatype.plans.form(tree, self.count)?) } else { None },
            first_byte: (tree.summary.ends.start as isize).wrapping_add_unsigned(self.origin),
            count,
            size: tree.size() as usize * self.count,
        })
    }
}

impl List<'_> {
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
        match self.form {
            _ if segment == self.count => self.size,
            Some(form) => segments::start_of(form, segment),
            None => 0,
        }
    }

    /// The segments for all of `out` must exist.
    #[inline(always)]
    fn fill(&self, first: usize, out: &mut [MaybeUninit<Segment>]) {
        match self.form {
            _ if out.is_empty() => {}
            Some(form) => segments::list(
                form,
                self.first_byte,
                self.start_of(first)..self.start_of(first + out.len()),
                out,
            ),
            None => _ = out[0].write(Segment { offset: self.first_byte, len: self.size }),
        }
    }
}

impl Iterator for Segments<'_> {
    type Item = Segment;

    #[inline]
    fn next(&mut self) -> Option<Segment> {
        if self.unread.is_empty() {
            self.unread = 0..self.rest.len().min(BATCH);
            self.list.fill(self.rest.start, &mut self.batch[self.unread.clone()]);
            self.rest.start += self.unread.len();
        }
        // SAFETY: `fill` wrote every entry in `unread`.
        self.unread.next().map(|index| unsafe { self.batch[index].assume_init() })
    }

    fn nth(&mut self, skipped: usize) -> Option<Segment> {
        let in_batch = skipped.min(self.unread.len());
        self.unread.start += in_batch;
        self.rest.start += (skipped - in_batch).min(self.rest.len());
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
