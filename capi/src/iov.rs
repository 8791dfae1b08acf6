//! Segment lists. MPICH divides by the number of segments, so a type of size 0 gets one that is empty.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::slice;

use dtpack::{Datatype, Error, Segment};

use crate::arguments::{Out, array_start};
use crate::fault::{Outcome, status};
use crate::pairs::PaddedPairs;
use crate::types::Type;

#[inline(always)]
fn segment_count(datatype: &Datatype, count: usize) -> Outcome<usize> {
    Ok(match PaddedPairs::of(datatype) {
        _ if datatype.size() == 0 => 1,
        Some(pairs) => pairs.segments_within(datatype.items(count).packed_size()?),
        None => datatype.items(count).segment_count()?,
    })
}

/// MPICH asks about two items of every type that it makes, even one that fills most of the address range.
fn segments_of_two(datatype: &Datatype) -> Outcome<usize> {
    segment_count(datatype, 2).or_else(|_| {
        let of_one = segment_count(datatype, 1)?;
        Ok(if of_one == 1 && datatype.extent() == datatype.size() as i64 { 1 } else { 2 * of_one })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_iov_len(count: usize, datatype: Type, segments: Out<usize>) -> c_int {
    status("yaksa_iov_len", || {
        let (datatype, segments) = (datatype.get()?, segments.required("segments")?);
        segments.set(if count == 2 { segments_of_two(datatype) } else { segment_count(datatype, count) }?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_iov_len_max(
    count: usize,
    datatype: Type,
    max_bytes: usize,
    segments: Out<usize>,
    bytes: Out<usize>,
) -> c_int {
    status("yaksa_iov_len_max", || {
        let (datatype, segments, bytes) =
            (datatype.get()?, segments.required("segments")?, bytes.required("bytes")?);
        let fitting = match PaddedPairs::of(datatype) {
            _ if datatype.size() == 0 => (1, 0),
            Some(pairs) => {
                let fitting = pairs.segments_within(max_bytes.min(datatype.items(count).packed_size()?));
                (fitting, pairs.start_of(fitting))
            }
            None => datatype.items(count).segments_within(max_bytes)?,
        };
        segments.set(fitting.0)?;
        bytes.set(fitting.1)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_iov(
    typed: *const c_char,
    count: usize,
    datatype: Type,
    first: usize,
    iov: *mut Segment,
    capacity: usize,
    listed: Out<usize>,
) -> c_int {
    status("yaksa_iov", || {
        let (datatype, listed, base) =
            (datatype.get()?, listed.required("listed")?, typed.expose_provenance());
        let (pairs, items) = (PaddedPairs::of(datatype), datatype.items(count));
        // Past the end there is nothing to list. MPICH would make an error fatal to a caller of `MPIX_Type_iov`.
        let length = segment_count(datatype, count)?.saturating_sub(first).min(capacity);
        if length == 0 {
            return listed.set(0);
        }
        std::alloc::Layout::array::<Segment>(length)
            .map_err(|_| Error::Overflow { what: "the segment list" })?;
        let start = array_start("iov", iov)?.cast::<MaybeUninit<Segment>>();
        // SAFETY: by the C contract the array has `capacity` entries, and `Segment` is laid out as they are.
        let entries = unsafe { slice::from_raw_parts_mut(start.as_ptr(), length) };
        if datatype.size() == 0 {
            entries[0].write(Segment { offset: base as isize, len: 0 });
            return listed.set(1);
        }
        listed.set(match pairs {
            Some(pairs) => pairs.fill(items, first, base, entries).map(|()| length),
            None => items.fill_segments(first, base, entries),
        }?)
    })
}
