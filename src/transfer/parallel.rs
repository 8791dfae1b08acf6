//! Large transfers, split across Rayon's threads.

use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};

use rayon::prelude::*;

use super::Items;
use crate::plan::Job;
use crate::{Direction, Result};

/// A smaller share of the stream does not repay waking a thread.
const SMALLEST_SHARE: usize = 1 << 20;

impl Items<'_> {
    /// Splits a transfer of 2 MiB or more across the threads of the current Rayon pool.
    ///
    /// The result is the same as on one thread. So an unpack stays on one unless its runs are proven not to
    /// overlap.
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

    /// Calls `transfer` with both `buffers` and each share of `bytes`, which are whole elements of `job`. Shares run at
    /// the same time only if they write different bytes.
    #[inline(never)]
    pub(super) fn in_shares(
        &self,
        job: Job,
        buffers: [*mut u8; 2],
        bytes: Range<usize>,
        transfer: impl Fn([*mut u8; 2], Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let shares = rayon::current_num_threads().min(bytes.len() / SMALLEST_SHARE);
        if shares < 2 || (job.direction == Direction::Unpack && !job.is_disjoint()) {
            return transfer(buffers, bytes);
        }
        // The threads share one plan. Without memory for it, they run directly.
        job.plan_now();
        let boundary = |share: usize| match share {
            0 => bytes.start,
            _ if share == shares => bytes.end,
            _ => self.whole_up_to(bytes.start + bytes.len() / shares * share),
        };
        // An `AtomicPtr` is only the way to show other threads a pointer.
        let pointers = buffers.map(AtomicPtr::new);
        (0..shares).into_par_iter().try_for_each(|share| {
            transfer(
                pointers.each_ref().map(|pointer| pointer.load(Ordering::Relaxed)),
                boundary(share)..boundary(share + 1),
            )
        })
    }
}
