//! Transfers that combine or convert elements instead of copying them.

use super::Items;
use crate::kernel::Direction;
use crate::kernel::element::{Conversion, Op};
use crate::plan::elementwise::{External, Task};
use crate::{Datatype, Error, Result, check};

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
        Task::Reduce(op).check(&self.tree).is_ok()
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
    pub(super) fn check_overwrites(&self) -> Result<()> {
        if self.op.is_none() { Ok(()) } else { Err(Error::NothingToCombine) }
    }

    /// For a transfer that does not only copy.
    #[inline]
    pub(super) fn task(&self) -> Result<Task> {
        match self.op {
            Some(_) if self.is_external => Err(Error::ReducingExternal32),
            Some(op) => Ok(Task::Reduce(op)),
            None => Ok(Task::External32),
        }
    }

    /// Refuses options that do not suit the type.
    #[inline]
    pub(super) fn check_task(&self) -> Result<()> {
        if self.only_copies() { Ok(()) } else { self.task()?.check(self.tree()) }
    }

    /// Whether some values could be refused.
    #[inline]
    pub(super) fn may_not_fit(&self) -> bool {
        let abi = self.tree().dialect.abi;
        self.is_external && !self.datatype.elements().all(|element| Conversion::only_reorders(element, abi))
    }

    /// Makes the lasting plan, after which no piece can run out of memory. The items have data, and their
    /// task has been checked.
    pub(super) fn plan(&self, direction: Direction) -> Result<()> {
        let (plans, tree) = (&self.datatype.plans, self.tree());
        match self.only_copies() || self.is_native_external()? {
            true => plans.lasting(tree, direction, self.count).map(drop),
            false => plans.lasting_for(tree, self.task()?, direction, self.count).map(drop),
        }
    }

    /// Whether external32 is asked for, and changes no byte.
    fn is_native_external(&self) -> Result<bool> {
        Ok(self.is_external && self.external()?.is_some_and(|external| external.is_native))
    }

    /// Gives the result that [`Self::unpack_raw`] would, and writes nothing. The task has been checked.
    ///
    /// # Safety
    /// `packed` must be readable for `length` bytes.
    pub(super) unsafe fn scan(&self, packed: *const u8, length: usize, offset: usize) -> Result<usize> {
        let bytes = self.piece(Direction::Unpack, offset, length)?;
        if self.may_not_fit() && !bytes.is_empty() {
            let plan = self.datatype.plans.lasting_for(
                self.tree(),
                Task::External32,
                Direction::Unpack,
                self.count,
            )?;
            // SAFETY: the bytes are whole elements, and an unpack's scan reads only the stream.
            unsafe { plan.scan(std::ptr::null_mut(), packed.cast_mut(), bytes.clone()) }?;
        }
        Ok(bytes.len())
    }

    /// The items' stream in external32, unless it is empty.
    fn external(&self) -> Result<Option<&'t External>> {
        match check::stream_size(self.tree(), self.tree().size(), self.count)? {
            0 => Ok(None),
            _ => self.datatype.plans.external(self.tree()).map(Some),
        }
    }

    #[inline(never)]
    pub(super) fn external_size(self) -> Result<usize> {
        let item_size = self.external()?.map_or(0, |external| external.item_size(self.tree()));
        check::stream_size(self.tree(), item_size, self.count)
    }

    /// The greatest element boundary at or before `offset`, which is inside the stream.
    #[inline]
    pub(super) fn element_start(&self, offset: usize) -> Result<usize> {
        Ok(match self.is_external {
            true => self.datatype.plans.external(self.tree())?.element_start(self.tree(), offset),
            false => self.tree().element_start(offset),
        })
    }

    /// A transfer with either option. The alignment has been checked.
    ///
    /// # Safety
    /// As [`Self::pack_raw`] or [`Self::unpack_raw`].
    #[inline(never)]
    pub(super) unsafe fn transfer_elements(
        self,
        direction: Direction,
        base: *mut u8,
        offset: usize,
        packed: *mut u8,
        limit: usize,
    ) -> Result<usize> {
        let (plans, tree, task) = (&self.datatype.plans, self.tree(), self.task()?);
        let ready = plans.ready_for(task, direction, self.count);
        if ready.is_none() {
            task.check(tree)?;
            if self.is_native_external()? {
                let native = Self { is_external: false, ..self };
                // SAFETY: the caller's promise, for the same bytes.
                return unsafe { native.transfer_piece(direction, base, offset, packed, limit) };
            }
        }
        let bytes = match ready.and_then(|plan| plan.counts.stream_size(self.count)) {
            Some(size) if offset == 0 && limit == size => 0..size,
            _ => self.piece(direction, offset, limit)?,
        };
        let (typed, length) = (self.first_byte(base), bytes.len());
        // SAFETY: the bytes are whole elements within the items, and the caller vouches for both sides.
        unsafe {
            match ready {
                _ if length == 0 => {}
                Some(plan) => plan.run(typed, packed, bytes)?,
                None => plans.run_task(tree, task, direction, self.count, (typed, packed), bytes)?,
            }
        }
        Ok(length)
    }
}
