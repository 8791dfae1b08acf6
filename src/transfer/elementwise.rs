//! Transfers that combine or convert elements instead of copying them.

use super::Items;
use super::struct_pairs::pair_for;
use crate::abi::ByteOrder;
use crate::kernel::Direction;
use crate::kernel::element::{Conversion, Op};
use crate::plan::{Job, Task};
use crate::{Datatype, Error, Result};

impl Datatype {
    /// Whether [`Items::reduce`] can apply `op` to every element of this type.
    ///
    /// ```
    /// use dtpack::{Datatype, Element, Op};
    ///
    /// assert!(Datatype::basic(Element::DoubleInt).supports(Op::MaxLoc));
    /// assert!(!Datatype::basic(Element::C128).supports(Op::Max));
    /// ```
    pub fn supports(&self, op: Op) -> bool {
        self.items(1).reduce(op).task().is_ok()
    }
}

impl<'t> Items<'t> {
    /// Combines instead of overwriting: `destination = op(source, destination)`, for pack as for unpack.
    ///
    /// Elements are visited in typemap order, so repeated indices add every term. Pieces hold whole elements.
    ///
    /// ```
    /// use dtpack::{Datatype, Op};
    ///
    /// let bins = Datatype::indexed_block(1, &[2, 0, 2], &Datatype::of::<u8>())?;
    /// let mut sums = [10u8; 3];
    /// bins.items(1).reduce(Op::Sum).unpack(&[1, 2, 4], &mut sums)?;
    /// assert_eq!(sums, [12, 10, 15]);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    #[inline]
    pub fn reduce(self, op: Op) -> Self {
        Self { op: Some(op), ..self.whole_elements() }
    }

    /// Makes the packed side external32, MPI's portable representation.
    ///
    /// Sizes and offsets then count its bytes, and pieces hold whole elements. A value that does not fit is
    /// refused before anything is written.
    ///
    /// ```
    /// use dtpack::{Datatype, Element};
    ///
    /// let long = Datatype::basic(Element::Long);
    /// let packed = long.items(2).external32().pack_to_vec::<std::ffi::c_long>(&[1, -2])?;
    /// assert_eq!(packed, [0, 0, 0, 1, 0xff, 0xff, 0xff, 0xfe]);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    #[inline]
    pub fn external32(self) -> Self {
        Self { is_external: true, ..self.whole_elements() }
    }

    /// Whether a transfer only moves bytes.
    #[inline(always)]
    pub(super) fn only_copies(&self) -> bool {
        self.op.is_none() && !self.is_external
    }

    /// Refuses a reduction, for a destination that has no old values.
    #[inline(always)]
    pub(crate) fn check_overwrites(&self) -> Result<()> {
        if self.op.is_none() { Ok(()) } else { Err(Error::NothingToCombine) }
    }

    /// The work that the options ask for, unless they do not suit the type.
    #[inline(always)]
    pub(super) fn job(&self, direction: Direction) -> Result<Job<'t>> {
        let task = if self.only_copies() { Task::Copy } else { self.task()? };
        Ok(Job { plans: &self.datatype.plans, tree: self.tree(), count: self.count, task, direction })
    }

    #[inline(never)]
    fn task(&self) -> Result<Task> {
        let task = match self.op {
            Some(_) if self.is_external => return Err(Error::ReducingExternal32),
            // Any number can be compared, so this asks only about the byte order.
            Some(_) if pair_for(self.op, self.tree()).is_some() => {
                return Task::External32.check(self.tree()).map(|()| Task::Copy);
            }
            Some(op) => Task::Reduce(op),
            None => Task::External32,
        };
        task.check(self.tree())?;
        let abi = self.tree().dialect.abi;
        let is_big_endian = |element| abi.byte_order() == ByteOrder::Big || abi.size_of(element) == 1;
        // external32 may be the native stream.
        let is_native =
            self.is_external && self.datatype.elements().all(is_big_endian) && !self.may_not_fit();
        Ok(if is_native { Task::Copy } else { task })
    }

    /// Whether external32 does more than reorder bytes, so that some values could be refused.
    #[inline]
    pub(super) fn may_not_fit(&self) -> bool {
        let abi = self.tree().dialect.abi;
        self.is_external && !self.datatype.elements().all(|element| Conversion::only_reorders(element, abi))
    }

    /// Gives the result that [`Self::unpack_raw`] would, and writes nothing.
    ///
    /// # Safety
    /// `packed` must be readable for `length` bytes.
    pub(super) unsafe fn scan(&self, packed: *const u8, length: usize, offset: usize) -> Result<usize> {
        let (job, bytes) = (self.job(Direction::Unpack)?, self.piece(Direction::Unpack, offset, length)?);
        if self.may_not_fit() && !bytes.is_empty() {
            // SAFETY: the bytes are whole elements, and an unpack's scan reads only the stream.
            unsafe { job.scan(std::ptr::null_mut(), packed.cast_mut(), bytes.clone()) }?;
        }
        Ok(bytes.len())
    }
}
