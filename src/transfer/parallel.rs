//! Large transfers, split across Rayon's threads.

use std::sync::atomic::{AtomicPtr, Ordering};

use rayon::prelude::*;

use super::Items;
use crate::{Direction, Result};

/// A smaller share of the stream does not repay waking a thread.
const SMALLEST_SHARE: usize = 1 << 20;

impl Items<'_> {
    /// Splits a transfer of 2 MiB or more across the threads of the current Rayon pool.
    ///
    /// The result is the same as on one thread. So an unpack stays on one unless its runs are proven not to
    /// overlap, and so does an external32 transfer in which a value might not fit.
    ///
    /// ```
    /// use dtpack::Datatype;
    ///
    /// let evens = Datatype::vector(1 << 20, 1, 2, &Datatype::of::<u32>())?;
    /// let packed = evens.items(1).parallel().pack_to_vec(&vec![7u32; 1 << 21])?;
    /// assert_eq!(packed.len(), 4 << 20);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    #[inline]
    pub fn parallel(self) -> Self {
        Self { is_parallel: true, ..self }
    }

    #[inline(always)]
    pub(super) fn may_split(&self, bytes: usize) -> bool {
        self.is_parallel && bytes >= 2 * SMALLEST_SHARE
    }

    /// # Safety
    /// As [`Self::pack_raw`] or [`Self::unpack_raw`].
    #[inline(never)]
    pub(super) unsafe fn transfer_in_shares(
        self,
        direction: Direction,
        base: *mut u8,
        offset: usize,
        packed: *mut u8,
        limit: usize,
    ) -> Result<usize> {
        let (serial, plans) = (Self { is_parallel: false, ..self }, &self.datatype.plans);
        self.check_task()?;
        let bytes = self.piece(direction, offset, limit)?;
        let shares = rayon::current_num_threads().min(bytes.len() / SMALLEST_SHARE);
        let may_race = || {
            Result::<_>::Ok(direction == Direction::Unpack && !plans.is_disjoint(self.tree(), self.count)?)
        };
        if shares < 2 || self.may_not_fit() || may_race()? {
            // SAFETY: the caller's promise.
            return unsafe { serial.transfer(direction, base, offset, packed, limit) };
        }

        // Plans before the threads start, so that they share the plan and none can fail alone.
        self.plan(direction)?;
        let boundary = |share: usize| match share == shares {
            true => Ok(bytes.end),
            false => self.piece(direction, offset, bytes.len() / shares * share).map(|before| before.end),
        };
        // An `AtomicPtr` is only the way to show other threads a pointer.
        let pointers = [base, packed].map(AtomicPtr::new);
        (0..shares).into_par_iter().try_for_each(|share| {
            let [base, packed] = pointers.each_ref().map(|pointer| pointer.load(Ordering::Relaxed));
            let (start, end) = (boundary(share)?, boundary(share + 1)?);
            // SAFETY: the caller's promise. Shares of the stream are disjoint, and so is any typed memory
            // that they write.
            unsafe { serial.transfer(direction, base, start, packed.add(start - offset), end - start) }
                .map(drop)
        })?;
        Ok(bytes.len())
    }
}
