//! MINLOC and MAXLOC on structs of a value and an index. The typed side is copied to a stage, and combined there.

use std::cmp::Ordering;
use std::ops::Range;

use super::Items;
use crate::abi::Scalar;
use crate::kernel::cache::Stage;
use crate::kernel::element::struct_pairs::locate;
use crate::plan::Job;
use crate::tree::Node;
use crate::{Direction, Op};

const STAGE: usize = 4096;

/// The value and the index, if `op` is to treat `tree` as such structs.
#[inline]
pub(super) fn pair_for(op: Option<Op>, tree: &Node) -> Option<[Scalar; 2]> {
    matches!(op, Some(Op::MinLoc | Op::MaxLoc)).then(|| tree.struct_pair())?
}

impl Items<'_> {
    /// The greatest place at or before `offset` where a piece of whole elements can end. There must be data.
    #[inline]
    pub(super) fn whole_up_to(&self, offset: usize) -> usize {
        match pair_for(self.op, self.tree()) {
            Some([value, index]) => offset - offset % (value.size() + index.size()),
            None => self.tree().element_start(offset, self.is_external),
        }
    }

    /// Does `job`, which is these items' own. The contract is that of [`Job::transfer`].
    #[inline(always)]
    pub(super) unsafe fn run(&self, job: Job, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe {
            match pair_for(self.op, self.tree()) {
                Some(pair) => self.locate_in_stages(pair, job, typed, packed, bytes),
                None => job.transfer(typed, packed, bytes),
            }
        }
    }

    /// Here `job` only copies.
    #[inline(never)]
    unsafe fn locate_in_stages(
        &self,
        pair: [Scalar; 2],
        job: Job,
        typed: *mut u8,
        packed: *mut u8,
        bytes: Range<usize>,
    ) {
        let better = if self.op == Some(Op::MaxLoc) { Ordering::Greater } else { Ordering::Less };
        let (size, mut stage) = (pair[0].size() + pair[1].size(), Stage::<STAGE>::EMPTY);
        // A pair that overlaps an earlier one must see its result.
        let step =
            if job.direction == Direction::Pack || job.is_disjoint() { STAGE / size * size } else { size };
        let stage = stage.0.as_mut_ptr().cast();
        for start in bytes.clone().step_by(step) {
            let piece = start..bytes.end.min(start + step);
            // SAFETY: the caller's promise, and the stage has room for the piece, which is whole pairs.
            unsafe {
                Job { direction: Direction::Pack, ..job }.transfer(typed, stage, piece.clone());
                let (source, target) = job.direction.orient(stage, packed.add(start - bytes.start));
                locate(pair, better, source, target, piece.len());
                if job.direction == Direction::Unpack {
                    job.transfer(typed, stage, piece);
                }
            }
        }
    }
}
