//! Whether items name a byte twice, and copies between two layouts in one buffer.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::Items;
use crate::heap::try_collect;
use crate::tree::{Node, Placement};
use crate::{Direction, Error, Result};

/// So many segments are compared first. A short description can name one byte very often, so the rest follow in steps.
const FIRST_SEGMENTS: usize = 4096;
const MOST_SORTED: usize = 1 << 24;

/// A stream up to this length goes through the stack whole, which is quicker than a proof.
const SHORT_STREAM: usize = 8 << 10;

/// The strides that are tried as proof that two layouts are apart.
const MOST_STRIDES: usize = 8;

impl Items<'_> {
    /// The offset of a byte that these items name twice, if there is one. MPI forbids that in a receive.
    ///
    /// Regular layouts are answered from their description. Others need their segments sorted.
    ///
    /// ```
    /// use dtpack::Datatype;
    ///
    /// let int = Datatype::of::<i32>();
    /// assert_eq!(Datatype::vector(2, 3, 2, &int)?.items(1).overlap()?, Some(8));
    /// assert_eq!(Datatype::vector(2, 3, 3, &int)?.items(1).overlap()?, None);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// The items can be too large for this machine, and memory can run out. No more than 2^24 segments
    /// [are sorted](Error::TooManySegments).
    pub fn overlap(&self) -> Result<Option<isize>> {
        self.overlap_among(MOST_SORTED)
    }

    pub(super) fn overlap_among(&self, limit: usize) -> Result<Option<isize>> {
        let items = self.datatype.items(self.count).origin(self.origin);
        let (count, mut checked) = (items.segment_count()?, 0);
        if count <= 1 || items.job(Direction::Pack)?.is_disjoint() {
            return Ok(None);
        }
        while checked < count {
            checked = count.min(checked.saturating_mul(8).max(FIRST_SEGMENTS));
            (checked == FIRST_SEGMENTS || count <= limit).ok_or(Error::TooManySegments { count, limit })?;
            let mut sorted = try_collect(checked, items.segments(0)?.take(checked))?;
            sorted.sort_unstable_by_key(|segment| segment.offset);
            if let Some([_, second]) =
                sorted.array_windows().find(|[a, b]| b.offset.abs_diff(a.offset) < a.len)
            {
                return Ok(Some(second.offset));
            }
        }
        Ok(None)
    }

    /// [`Self::copy_to`] with both layouts in one buffer, as for the halos of a periodic grid.
    ///
    /// The result is always that of packing everything first. That takes no memory if the layouts lie apart, or are
    /// different boxes of one array.
    ///
    /// ```
    /// use dtpack::Datatype;
    ///
    /// let (column, mut rows) = (Datatype::vector(2, 1, 3, &Datatype::of::<u8>())?, *b"ab.cd.");
    /// column.items(1).copy_within(&column.items(1).origin(2), &mut rows)?;
    /// assert_eq!(&rows, b"abacdc");
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Self::copy_to`], and a lack of memory.
    pub fn copy_within<T: Pod>(&self, to: &Items, buffer: &mut [T]) -> Result<usize> {
        self.check_inside(buffer)?;
        to.check_inside(buffer)?;
        if self.packed_size()? <= SHORT_STREAM {
            let mut stage = [MaybeUninit::uninit(); SHORT_STREAM];
            return to.unpack_all_of(self.pack_uninit(buffer, &mut stage)?, buffer);
        } else if self.is_apart_from(to) {
            let base = buffer.as_mut_ptr().cast();
            // SAFETY: both sets of items lie in the buffer, where any bytes are valid, and they share none.
            return unsafe { self.copy_raw(base, to, base) };
        }
        to.unpack_all_of(&self.pack_to_vec(buffer)?, buffer)
    }

    #[inline]
    fn unpack_all_of<T: Pod>(&self, packed: &[u8], buffer: &mut [T]) -> Result<usize> {
        if self.whole_elements {
            self.check_ends_whole(packed.len())?;
        }
        self.unpack_at(packed, 0, buffer)
    }

    /// Two layouts are apart if their bytes are, or if their remainders by some stride are.
    fn is_apart_from(&self, other: &Items) -> bool {
        let strides = grids(self.tree()).flat_map(|(_, strides)| strides).chain(self.outermost_stride());
        let is_proof = |modulus: i128| {
            let ((start, length), (other_start, other_length)) =
                (self.within(modulus), other.within(modulus));
            let distance = (other_start - start).rem_euclid(modulus);
            length <= distance && distance + other_length <= modulus
        };
        // No buffer reaches the first modulus.
        [1 << 100]
            .into_iter()
            .chain(strides.map(|(_, stride)| stride.abs()))
            .filter(|&stride| stride > 0)
            .take(MOST_STRIDES)
            .any(is_proof)
    }

    fn outermost_stride(&self) -> Option<(i128, i128)> {
        (self.count > 1).then(|| (self.count as i128, self.tree().extent().into()))
    }

    /// The start and the length of a range that has every data byte, once multiples of `modulus` are dropped.
    fn within(&self, modulus: i128) -> (i128, i128) {
        let (mut start, mut length, mut innermost) = (self.origin as i128, 0, self.tree());
        let mut widen = |start: &mut i128, (count, stride): (i128, i128)| {
            let reach = if stride % modulus == 0 { 0 } else { (count - 1) * stride };
            (*start, length) = (*start + reach.min(0), length + reach.abs());
        };
        self.outermost_stride().into_iter().for_each(|level| widen(&mut start, level));
        for ((offset, child), levels) in grids(self.tree()) {
            (start, innermost) = (start + offset, child);
            levels.for_each(|level| widen(&mut start, level));
        }
        let data = innermost.summary.data;
        (start + i128::from(data.start), length + i128::from(data.length()))
    }
}

/// The nest of strided constructors at the top of a type with data: each one's offset and child, and its counts and strides.
fn grids(tree: &Node) -> impl Iterator<Item = ((i128, &Node), impl Iterator<Item = (i128, i128)>)> {
    let mut node = tree;
    std::iter::from_fn(move || {
        let Placement::Grid { offset, loops, child } = &node.placement else { return None };
        (node.size() > 0).then_some(())?;
        node = child;
        let levels = loops.iter().rev().filter(|level| level.count > 1);
        Some((((*offset).into(), node), levels.map(|level| (level.count.into(), level.stride.into()))))
    })
}
