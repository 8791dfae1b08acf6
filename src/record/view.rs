//! `ndarray`'s arrays and views, which all dereference to `ArrayRef`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use ndarray::{ArrayRef, Dimension};

use super::cache::datatype_of;
use super::pack::Located;
use super::places::{Built, Consecutive, Places, kept};
use super::{Pack, Record};
use crate::{Datatype, Items, Result};

/// A strided view is moved by plain loops up to this many elements. Above, tiles and vector kernels repay finding a type.
const FEW_ELEMENTS: usize = 4096;

/// Each thread keeps the types of so many shapes of view, with their plans.
const KEPT_SHAPES: usize = 64;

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

// SAFETY: these are the view's own axes, from its first element. `&mut ArrayRef` shares its elements with no other array.
unsafe impl<T: Record, D: Dimension> Located for ArrayRef<T, D> {
    type Record = T;
    type Places<'a>
        = Strided<'a>
    where
        Self: 'a;

    #[inline(always)]
    fn locate(&self) -> (*const T, Strided<'_>) {
        (self.as_ptr(), Strided { shape: self.shape(), strides: self.strides() })
    }

    #[inline(always)]
    fn locate_mut(&mut self) -> (*mut T, Strided<'_>) {
        (self.as_mut_ptr(), self.locate().1)
    }
}

/// The elements of a view, in logical order.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    shape: &'a [usize],
    strides: &'a [isize],
}

impl Strided<'_> {
    /// The length and the stride of each axis, innermost first.
    #[inline(always)]
    fn axes(&self) -> impl Iterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).rev()
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    #[inline(always)]
    fn as_slice(&self) -> Option<Consecutive> {
        let extend = |count: usize, (length, stride)| {
            (stride == count as isize || length == 1).then_some(count * length)
        };
        self.axes().try_fold(1, extend).or((self.count() == 0).then_some(0)).map(Consecutive)
    }

    /// Calls `row` with the first index of each row of the innermost axis.
    #[inline(always)]
    fn each_row(&self, mut row: impl FnMut(isize)) {
        let axis = |depth| self.axes().nth(depth).unwrap_or((1, 0));
        let ((rows, row_stride), (planes, plane_stride)) = (axis(1), axis(2));
        for block in 0..self.axes().skip(3).map(|(length, _)| length).product() {
            let (mut plane, _) =
                self.axes().skip(3).fold((0, block), |(index, rest): (isize, usize), (length, stride)| {
                    (index + (rest % length) as isize * stride, rest / length)
                });
            for _ in 0..planes {
                let mut index = plane;
                for _ in 0..rows {
                    row(index);
                    index = index.wrapping_add(row_stride);
                }
                plane = plane.wrapping_add(plane_stride);
            }
        }
    }

    fn build(&self, record: &Datatype) -> Result<Datatype> {
        // An axis of one element may have any stride. The others' fit the allocation.
        self.axes().filter(|&(length, _)| length > 1).try_fold(record.clone(), |inner, (length, stride)| {
            Datatype::hvector(length, 1, stride as i64 * record.extent(), &inner)
        })
    }

    /// A view is made anew for each transfer, so its type has to be kept elsewhere.
    fn recent_or_new(self, record: &'static Datatype) -> Result<Rc<Datatype>> {
        type Recent = (&'static Datatype, Vec<(usize, isize)>, Rc<Datatype>);
        thread_local!(static RECENT: RefCell<VecDeque<Recent>> = const { RefCell::new(VecDeque::new()) });
        let find_or_add = |recent: &RefCell<VecDeque<Recent>>| {
            let mut recent = recent.borrow_mut();
            let is_same =
                |(of, axes, _): &&Recent| std::ptr::eq(*of, record) && self.axes().eq(axes.iter().copied());
            if let Some((.., datatype)) = recent.iter().find(is_same) {
                return Ok(datatype.clone());
            }
            let datatype = Rc::new(self.build(record)?);
            recent.truncate(KEPT_SHAPES - 1);
            recent.push_front((record, self.axes().collect(), datatype.clone()));
            Ok(datatype)
        };
        RECENT.try_with(find_or_add).unwrap_or_else(|_| self.build(record).map(Rc::new))
    }
}

// SAFETY: the loops and the type both follow the axes.
unsafe impl Places for Strided<'_> {
    #[inline(always)]
    fn count_for_loop<R: Record>(&self) -> Option<usize> {
        match self.as_slice() {
            Some(slice) => slice.count_for_loop::<R>(),
            None => Some(self.count()).filter(|&count| count <= FEW_ELEMENTS),
        }
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(isize, usize)) {
        // The width of a halo becomes a constant, as it is in a loop by hand.
        macro_rules! rows {
            (|$index:ident| $body:expr) => {
                self.each_row(
                    #[inline(always)]
                    |$index| $body,
                )
            };
        }
        match (self.as_slice(), self.axes().next().unwrap_or((1, 0))) {
            (Some(Consecutive(count)), _) => visit(0, count),
            (_, (1, _)) => rows!(|index| visit(index, 1)),
            (_, (2, 1)) => rows!(|index| visit(index, 2)),
            (_, (3, 1)) => rows!(|index| visit(index, 3)),
            (_, (4, 1)) => rows!(|index| visit(index, 4)),
            (_, (length, 1)) => rows!(|index| visit(index, length)),
            (_, (length, stride)) => rows!(|index| for step in 0..length as isize {
                visit(index + step * stride, 1)
            }),
        }
    }

    #[inline(always)]
    fn items<'s, R: Record>(&'s self, built: &'s Built) -> Result<Items<'s>> {
        let (record, this) = (datatype_of::<R>()?, *self);
        match self.as_slice() {
            Some(Consecutive(count)) => Ok(record.items(count)),
            None => kept(built, move || this.recent_or_new(record)),
        }
    }
}
