//! Sizes and spans.

use crate::tree::Node;
use crate::{Error, Result};

const MOST_BYTES: usize = isize::MAX as usize;

/// The greatest distance between data bytes. Absolute addresses can be 4 GiB apart on a 32-bit machine.
const LONGEST_SPAN: u64 = if usize::BITS < 64 { usize::MAX as u64 } else { i64::MAX as u64 };

/// The bytes in the stream of `count` items of `item_size` each, if this machine can address the items.
#[inline(always)]
pub(crate) fn stream_size(tree: &Node, item_size: u64, count: usize) -> Result<usize> {
    // One item of a type for this machine is the commonest case, and needs no product.
    if count == 1 && item_size <= MOST_BYTES as u64 && tree.summary.data.length() as u64 <= LONGEST_SPAN {
        return Ok(item_size as usize);
    }
    if count == 0 || item_size == 0 {
        return Ok(0);
    }
    let size = item_size.checked_mul(count as u64).filter(|&size| size <= MOST_BYTES as u64);
    let reach = tree.extent().unsigned_abs().saturating_mul(count as u64 - 1);
    match size {
        None => Err(Error::Overflow { what: "count times the type's size" }),
        Some(_) if reach.saturating_add(tree.summary.data.length() as u64) > LONGEST_SPAN => {
            Err(Error::Overflow { what: "the span of the items" })
        }
        Some(size) => Ok(size as usize),
    }
}

/// The greatest count that [`stream_size`] accepts, given that it accepts one.
pub(crate) fn most_items(tree: &Node, item_size: usize) -> usize {
    let room = LONGEST_SPAN - tree.summary.data.length() as u64;
    let by_span = room.checked_div(tree.extent().unsigned_abs()).map_or(u64::MAX, |steps| steps + 1);
    by_span.min((MOST_BYTES / item_size) as u64) as usize
}

/// Whether the data of `count` items, placed from byte `origin`, lies in a buffer of `length` bytes.
#[inline(always)]
pub(crate) fn inside(tree: &Node, count: usize, origin: usize, length: usize) -> Result<()> {
    match is_plainly_inside(tree, count, origin, length) {
        Some(true) => Ok(()),
        _ => exactly_inside(tree, count, origin, length),
    }
}

/// The common case in the machine's own integers: the extent is not negative, and nothing overflows.
#[inline(always)]
pub(crate) fn is_plainly_inside(tree: &Node, count: usize, origin: usize, length: usize) -> Option<bool> {
    let data = tree.summary.data;
    let reach = if count == 1 {
        0
    } else {
        usize::try_from(tree.extent()).ok()?.checked_mul(count.checked_sub(1)?)?
    };
    origin.checked_add_signed(data.start.try_into().ok()?)?;
    Some(origin.checked_add_signed(data.end.try_into().ok()?)?.checked_add(reach)? <= length)
}

#[inline(never)]
fn exactly_inside(tree: &Node, count: usize, origin: usize, length: usize) -> Result<()> {
    if count == 0 || tree.size() == 0 {
        return Ok(());
    }
    let (data, reach) = (tree.summary.data, i128::from(tree.extent()) * (count - 1) as i128);
    let start = (origin as i128 + i128::from(data.start)).saturating_add(reach.min(0));
    let end = (origin as i128 + i128::from(data.end)).saturating_add(reach.max(0));
    if start >= 0 && end <= length as i128 { Ok(()) } else { Err(outside(start, end, length)) }
}

#[cold]
fn outside(start: i128, end: i128, length: usize) -> Error {
    match (start.try_into(), end.try_into()) {
        (Ok(start), Ok(end)) => Error::OutOfBounds { start, end, length },
        _ => Error::Overflow { what: "the span of the items" },
    }
}
