//! A count of a type, with the options for moving it.

use super::struct_pairs::pair_for;
use crate::kernel::Direction;
use crate::kernel::element::Op;
use crate::plan::{Explanation, Job};
use crate::tree::Node;
use crate::{Datatype, Result, check};

/// Some number of items of a type, one extent apart: the typed side of a transfer.
///
/// ```
/// use dtpack::Datatype;
///
/// let backwards = Datatype::vector(2, 1, -1, &Datatype::of::<u8>())?;
/// assert_eq!(backwards.items(2).origin(1).pack_to_vec(b"abcd")?, b"badc");
/// # Ok::<(), dtpack::Error>(())
/// ```
///
/// # Errors
/// Every transfer makes these checks before it writes anything:
///
/// - The items must lie [in the typed buffer](crate::Error::OutOfBounds), and be [aligned](crate::Error::Misaligned) there.
/// - Their size must [fit this machine](crate::Error::Overflow).
/// - A reduction must [apply to each element](crate::Error::Unsupported), and cannot go with external32. Neither is done
///   for a machine of the other byte order.
/// - Each value must [fit its destination](crate::Error::DoesNotFit), to or from external32.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Items<'t> {
    pub(super) datatype: &'t Datatype,
    pub(super) count: usize,
    pub(super) origin: usize,
    pub(super) checks_alignment: bool,
    pub(super) whole_elements: bool,
    pub(super) op: Option<Op>,
    pub(super) is_external: bool,
    #[cfg(feature = "rayon")]
    pub(super) is_parallel: bool,
}

impl Datatype {
    /// `count` items of this type.
    #[inline]
    pub fn items(&self, count: usize) -> Items<'_> {
        Items {
            datatype: self,
            count,
            origin: 0,
            checks_alignment: true,
            whole_elements: false,
            op: None,
            is_external: false,
            #[cfg(feature = "rayon")]
            is_parallel: false,
        }
    }
}

impl<'t> Items<'t> {
    /// Puts displacement 0 at this byte of the typed buffer, which makes room for negative displacements.
    #[inline]
    pub fn origin(self, byte: usize) -> Self {
        Self { origin: byte, ..self }
    }

    /// Accepts a typed buffer whose elements are not aligned. The kernels move it correctly.
    ///
    /// ```
    /// use dtpack::{Datatype, Error};
    ///
    /// let (int, buffer) = (Datatype::of::<i32>(), [0i32; 2]);
    /// let shifted = int.items(1).origin(2);
    /// assert!(matches!(shifted.pack_to_vec(&buffer), Err(Error::Misaligned { found: 2, needed: 4, .. })));
    /// assert!(shifted.allow_misaligned().pack_to_vec(&buffer).is_ok());
    /// ```
    #[inline]
    pub fn allow_misaligned(self) -> Self {
        Self { checks_alignment: false, ..self }
    }

    /// Ends each piece with a whole element, and refuses a piece that starts inside one.
    ///
    /// ```
    /// use dtpack::Datatype;
    ///
    /// let int = Datatype::of::<i32>();
    /// assert_eq!(int.items(3).whole_elements().pack_at(&[1, 2, 3], 0, &mut [0; 7])?, 4);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    #[inline]
    pub fn whole_elements(self) -> Self {
        Self { whole_elements: true, ..self }
    }

    /// The length of the packed stream.
    ///
    /// # Errors
    /// The stream or the span of the items can [overflow](crate::Error::Overflow).
    #[inline(always)]
    pub fn packed_size(&self) -> Result<usize> {
        let summary = &self.tree().summary;
        let native = check::stream_size(self.tree(), summary.size, self.count)?;
        if self.is_external {
            check::stream_size(self.tree(), summary.external_size, self.count)
        } else {
            Ok(native)
        }
    }

    /// Accepts a typed buffer at `address` exactly when every element of every item is aligned there.
    ///
    /// ```
    /// use dtpack::{Abi, Datatype, Dialect, Element};
    ///
    /// for (abi, is_aligned) in [(Abi::I686, true), (Abi::X86_64, false)] {
    ///     let long_double = Dialect { abi, ..Dialect::NATIVE }.basic(Element::LongDouble);
    ///     let two = Datatype::hvector(2, 1, 20, &long_double)?;
    ///     assert_eq!(two.items(1).check_alignment(4096).is_ok(), is_aligned);
    /// }
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// It names the first [misaligned](crate::Error::Misaligned) element.
    #[inline(always)]
    pub fn check_alignment(&self, address: usize) -> Result<()> {
        check::alignment(self.tree(), self.count, address.wrapping_add(self.origin))
    }

    /// Plans now for transfers of these items in `direction`, with their options, as `MPI_Type_commit` would. Those
    /// transfers then allocate nothing. Without this, a type is planned once its transfers have repaid that.
    ///
    /// ```
    /// use dtpack::{Datatype, Direction, Op};
    ///
    /// let column = Datatype::vector(2, 1, 3, &Datatype::of::<i32>())?;
    /// let (sums, mut matrix) = (column.items(1).reduce(Op::Sum), [1; 4]);
    /// sums.prepare(Direction::Unpack)?;
    /// sums.unpack(bytemuck::cast_slice(&[10, 20]), &mut matrix)?;
    /// assert_eq!(matrix, [11, 1, 1, 21]);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// The options may not suit the type, the items can be too large, and memory can run out.
    pub fn prepare(&self, direction: Direction) -> Result<()> {
        let job = self.job(direction)?;
        if self.packed_size()? == 0 {
            return Ok(());
        } else if direction == Direction::Unpack && pair_for(self.op, self.tree()).is_some() {
            // These are also read, and need the proof, which is then kept.
            Job { direction: Direction::Pack, ..job }.prepare()?;
            job.is_disjoint();
        }
        job.prepare().map(drop)
    }

    /// The normal form of these items, and the kernels of the plan that leads so far. It [prepares](Self::prepare) them.
    ///
    /// ```
    /// use dtpack::{Datatype, Direction};
    ///
    /// let disguised = Datatype::indexed_block(1, &[0, 50, 100, 150, 200], &Datatype::of::<f64>())?;
    /// let plan = disguised.items(1).explain(Direction::Pack)?;
    /// assert_eq!(plan.normal_form, "5 at stride 400 of 8 bytes");
    /// assert_eq!(plan.kernels, ["pack_hvector_8"]);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Self::prepare`].
    pub fn explain(&self, direction: Direction) -> Result<Explanation> {
        let job = self.job(direction)?;
        match self.packed_size()? {
            0 => Ok(Explanation { normal_form: "0 bytes".into(), ..Explanation::default() }),
            _ => job.explain(),
        }
    }

    #[inline(always)]
    pub(super) fn tree(&self) -> &'t Node {
        &self.datatype.tree
    }
}
