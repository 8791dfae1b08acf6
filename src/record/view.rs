//! `ndarray`'s arrays and views, which all dereference to `ArrayRef`.

use std::borrow::Cow;

use ndarray::{ArrayRef, Dimension};

use super::cache::datatype_of;
use super::located::{Located, LocatedMut};
use super::pack::packed_size;
use super::{Pack, Record, direct};
use crate::{Datatype, Result};

/// A strided view is iterated up to this many elements, which would not repay building and planning a type.
const DIRECT_ELEMENTS: usize = 4096;

/// ```
/// use dtpack::Pack;
/// use ndarray::{array, s};
///
/// let mut matrix = array![[1u8, 2, 3], [4, 5, 6]];
/// assert_eq!(matrix.t().pack_to_vec()?, [1, 4, 2, 5, 3, 6]);
///
/// matrix.slice_mut(s![..;-1, 0]).unpack(&[40, 10])?;
/// assert_eq!(matrix, array![[10, 2, 3], [40, 5, 6]]);
/// # Ok::<(), dtpack::Error>(())
/// ```
impl<T: Record, D: Dimension> Pack for ArrayRef<T, D> {}

// SAFETY: the loops are the view's own axes, from its first element, over a record's datatype.
unsafe impl<T: Record, D: Dimension> Located for ArrayRef<T, D> {
    type Layout = Cow<'static, Datatype>;

    #[inline]
    fn size(&self) -> Result<usize> {
        packed_size::<T>(self.len())
    }

    fn base(&self) -> *const u8 {
        self.as_ptr().cast()
    }

    fn layout(&self) -> Result<(Self::Layout, usize)> {
        let mut datatype = Cow::Borrowed(datatype_of::<T>()?);
        if self.is_empty() || self.is_standard_layout() {
            return Ok((datatype, self.len()));
        }
        for (&length, &stride) in self.shape().iter().zip(self.strides()).rev() {
            // An axis of one element may have any stride. The others' fit the allocation.
            if length > 1 {
                let stride = stride * size_of::<T>() as isize;
                datatype = Cow::Owned(Datatype::hvector(length, 1, stride, &datatype)?);
            }
        }
        Ok((datatype, 1))
    }

    #[inline]
    unsafe fn pack_direct(&self, packed: *mut u8) -> bool {
        if let Some(records) = self.as_slice() {
            // SAFETY: the contract is the same.
            return unsafe { records.pack_direct(packed) };
        }
        let small = self.len() <= DIRECT_ELEMENTS;
        if small {
            // SAFETY: the caller gives room for every record.
            self.iter().fold(packed, |packed, record| unsafe { direct::pack(record, packed) });
        }
        small
    }
}

// SAFETY: as above, and `&mut ArrayRef` shares its elements with no other array.
unsafe impl<T: Record, D: Dimension> LocatedMut for ArrayRef<T, D> {
    fn base_mut(&mut self) -> *mut u8 {
        self.as_mut_ptr().cast()
    }

    #[inline]
    unsafe fn unpack_direct(&mut self, packed: *const u8) -> bool {
        if let Some(records) = self.as_slice_mut() {
            // SAFETY: the contract is the same.
            return unsafe { records.unpack_direct(packed) };
        }
        let small = self.len() <= DIRECT_ELEMENTS;
        if small {
            // SAFETY: the caller gives bytes for every record.
            self.iter_mut().fold(packed, |packed, record| unsafe { direct::unpack(packed, record) });
        }
        small
    }
}
