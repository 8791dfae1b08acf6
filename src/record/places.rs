//! Where records lie: one after another, or at a list of indices.

use std::cell::OnceCell;
use std::rc::Rc;

use num_traits::{PrimInt, WrappingSub};

use super::Record;
use super::cache::datatype_of;
use crate::{Datatype, Error, Items, Result};

/// A slice within both of these limits is moved by a plain loop.
const FEW_RECORDS: usize = 8;
const FEW_BYTES: usize = 512;

/// Room for a type that had to be built.
pub type Built = OnceCell<Rc<Datatype>>;

/// The places of some records, counted in records from the first of their buffer. It is `pub` only to appear in bounds.
///
/// # Safety
/// Every method must name the same places in the same order, and they must lie in the buffer that this was made for.
pub unsafe trait Places {
    /// Their number, if a plain loop over records of type `R` is the fastest way.
    fn count_for_loop<R: Record>(&self) -> Option<usize>;

    /// Calls `visit` with the first index and the length of each run. It is used only where a loop is the way.
    fn each(&self, visit: impl FnMut(isize, usize));

    /// Their layout. `built` is empty, or holds what this put there for the same `R`.
    fn items<'s, R: Record>(&'s self, built: &'s Built) -> Result<Items<'s>>;
}

/// The type in `built`, which `build` makes if it is not there yet.
pub(super) fn kept(built: &Built, build: impl FnOnce() -> Result<Rc<Datatype>>) -> Result<Items<'_>> {
    Ok(built.get().map_or_else(|| build().map(|new| built.get_or_init(|| new)), Ok)?.items(1))
}

/// So many records, side by side.
#[derive(Clone, Copy, Debug)]
pub struct Consecutive(pub(super) usize);

// SAFETY: a record's datatype has its size as extent.
unsafe impl Places for Consecutive {
    #[inline(always)]
    fn count_for_loop<R: Record>(&self) -> Option<usize> {
        (R::IS_NUMBERS || (self.0 <= FEW_RECORDS && self.0.saturating_mul(R::PACKED_SIZE) <= FEW_BYTES))
            .then_some(self.0)
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(isize, usize)) {
        visit(0, self.0);
    }

    #[inline(always)]
    fn items<'s, R: Record>(&'s self, _: &'s Built) -> Result<Items<'s>> {
        Ok(datatype_of::<R>()?.items(self.0))
    }
}

/// One of Rust's own integers. It is `pub` only to appear in bounds, so nobody can make an index change once checked.
pub trait Index: PrimInt + WrappingSub {
    fn wide(self) -> i128;
}

macro_rules! indices {
    ($($type:ty)*) => {$(
        impl Index for $type {
            #[inline(always)]
            fn wide(self) -> i128 {
                self as i128
            }
        }
    )*};
}

indices!(i16 i32 i64 isize u16 u32 u64 usize);

/// The records at these indices.
#[derive(Clone, Copy, Debug)]
pub struct Listed<'i, I>(&'i [I]);

impl<'i, I: Index> Listed<'i, I> {
    #[inline(always)]
    pub(super) fn new(indices: &'i [I], length: usize) -> Result<Self> {
        // The highest bit of an index or of its distance to the last shows that it may be outside. This has no branch
        // and no comparison, so it becomes vector code on any processor.
        let last = I::from(length).unwrap_or(I::max_value()).wrapping_sub(&I::one());
        let bits = indices.iter().fold(last, |bits, index| bits | *index | last.wrapping_sub(index));
        if bits.leading_zeros() == 0 {
            check_each(indices, length)?;
        }
        Ok(Self(indices))
    }
}

#[cold]
fn check_each(indices: &[impl Index], length: usize) -> Result<()> {
    let outside = indices.iter().map(|index| index.wide()).find(|index| !(0..length as i128).contains(index));
    outside.map_or(Ok(()), |index| Err(Error::OutsideSlice { index, length }))
}

// SAFETY: `new` has found every index in the slice.
unsafe impl<I: Index> Places for Listed<'_, I> {
    #[inline(always)]
    fn count_for_loop<R: Record>(&self) -> Option<usize> {
        Some(self.0.len())
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(isize, usize)) {
        for index in self.0 {
            visit(index.wide() as isize, 1);
        }
    }

    #[inline(always)]
    fn items<'s, R: Record>(&'s self, built: &'s Built) -> Result<Items<'s>> {
        let indices = self.0;
        kept(built, move || Datatype::indexed_block(1, indices, datatype_of::<R>()?).map(Rc::new))
    }
}
