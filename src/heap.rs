//! Allocations that report a lack of memory instead of ending the process.

use std::alloc::{Layout, handle_alloc_error};

use smallvec::SmallVec;
pub(crate) use triomphe::{Arc, UniqueArc};

use crate::{Error, Result};

/// An empty vector with room for exactly `length` entries.
pub(crate) fn with_room<T>(length: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(length).map_err(|_| Error::OutOfMemory { length })?;
    Ok(list)
}

/// There must be at most `length` of `values`.
pub(crate) fn try_collect<T>(length: usize, values: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut list = with_room(length)?;
    list.extend(values);
    Ok(list)
}

#[inline]
pub(crate) fn try_push<T>(list: &mut Vec<T>, value: T) -> Result<()> {
    list.try_reserve(1).map_err(|_| Error::OutOfMemory { length: list.len() + 1 })?;
    list.push(value);
    Ok(())
}

/// Makes room for `more` entries, so that pushing them cannot fail.
#[inline]
pub(crate) fn try_grow<T, const N: usize>(list: &mut SmallVec<T, N>, more: usize) -> Result<()> {
    list.try_reserve(more).map_err(|_| Error::OutOfMemory { length: list.len().saturating_add(more) })
}

#[inline]
pub(crate) fn try_share<T>(value: T) -> Result<Arc<T>> {
    Arc::try_new(value).map_err(|_| Error::OutOfMemory { length: 1 })
}

/// Ends the process as `Vec` would, for a public function that has no way to report a lack of memory.
pub(crate) fn or_abort<T>(allocated: Result<T>) -> T {
    allocated.unwrap_or_else(|_| handle_alloc_error(Layout::new::<T>()))
}
