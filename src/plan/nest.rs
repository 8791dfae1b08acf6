//! A few loops over a run, read straight from the tree without an allocation.

use super::effort::Effort;
use crate::ints::Ints;
use crate::kernel::{Axis, Kernel, Target};
use crate::tree::{BlockLengths, Loop, Node, Placement};

const MOST_LOOPS: usize = 4;

/// So few runs do not repay making a kernel.
const MOST_RUNS_WITHOUT_KERNEL: usize = 12;

/// One loop of a nest. It is an [`Axis`] that borrows its lists, and so costs nothing to make.
#[derive(Clone, Copy, Default)]
pub(super) struct Level<'t> {
    pub count: usize,
    pub stride: isize,
    pub offsets: Option<&'t Ints>,
}

/// A few loops over a run.
#[derive(Default)]
pub(super) struct Nest<'t> {
    /// The first `depth` are in use, outermost first.
    levels: [Level<'t>; MOST_LOOPS],
    depth: usize,
    pub width: usize,
    /// If the runs of the innermost loop differ, their lengths in units of `width`.
    blocks: Option<&'t Ints>,
    size: usize,
}

impl Level<'_> {
    pub const ONCE: Self = Self { count: 1, stride: 0, offsets: None };

    #[inline]
    fn place(&self, typed: *mut u8, index: usize) -> *mut u8 {
        let offset =
            self.offsets.map_or(self.stride.wrapping_mul(index as isize), |list| list.get(index) as isize);
        typed.wrapping_offset(offset)
    }

    #[inline]
    fn axis(&self, packed_step: usize) -> Axis {
        Axis { offsets: self.offsets.cloned(), ..Axis::strided(self.count, self.stride, packed_step) }
    }
}

impl<'t> Nest<'t> {
    /// Becomes `count` items of `node`, if they are such a nest. It fuses loops as the normal form does.
    pub fn describe(&mut self, mut node: &'t Node, count: u64) -> Option<()> {
        (self.depth, self.blocks, self.size) = (0, None, (count * node.size()) as usize);
        // The innermost loop so far, which a dense loop inside it may still continue.
        let mut open = Loop { count, stride: node.extent() };
        while node.summary.segments > 1 {
            node = match &node.placement {
                Placement::Grid { loops, child, .. } => {
                    loops.iter().rev().try_for_each(|&inner| self.descend(&mut open, inner))?;
                    child
                }
                Placement::List { list, child } => {
                    let count = match &list.blocks {
                        BlockLengths::Same(block) | BlockLengths::Repeated(block) => *block,
                        BlockLengths::Each(lengths) => {
                            // Empty blocks would be visited again for each outer iteration.
                            (is_dense(child, 2) && lengths.is_narrow() && lengths.extremes().0 > 0)
                                .then_some(())?;
                            self.blocks = Some(lengths);
                            1
                        }
                    };
                    self.close(std::mem::replace(&mut open, Loop { count, stride: child.extent() }))?;
                    if list.len() > 1 {
                        let offsets = Some(&list.distances).filter(|offsets| offsets.is_narrow())?;
                        self.push(Level { count: list.len(), stride: 0, offsets: Some(offsets) })?;
                    }
                    child
                }
                Placement::Element(_) | Placement::Struct(_) => return None,
            };
        }
        self.width = node.size() as usize;
        if open.stride != self.width as i64 {
            return self.close(open);
        }
        self.width *= open.count as usize;
        Some(())
    }

    pub fn levels(&self) -> &[Level<'t>] {
        &self.levels[..self.depth]
    }

    fn descend(&mut self, open: &mut Loop, inner: Loop) -> Option<()> {
        if inner.stride.checked_mul(inner.count as i64) == Some(open.stride) {
            *open = Loop { count: open.count * inner.count, ..inner };
        } else if inner.count > 1 {
            self.close(std::mem::replace(open, inner))?;
        }
        Some(())
    }

    fn close(&mut self, Loop { count, stride }: Loop) -> Option<()> {
        if count == 1 {
            Some(())
        } else {
            self.push(Level { count: count as usize, stride: stride as isize, offsets: None })
        }
    }

    fn push(&mut self, level: Level<'t>) -> Option<()> {
        *self.levels.get_mut(self.depth)? = level;
        self.depth += 1;
        Some(())
    }

    pub fn is_scattered(&self) -> bool {
        self.levels().iter().all(|level| level.offsets.is_some() || Effort::is_scattering(level.stride))
    }

    /// Copies the nest.
    ///
    /// # Safety
    /// Both sides must be valid for it.
    #[inline]
    pub unsafe fn run(&self, target: Target, typed: *mut u8, packed: *mut u8) {
        let (levels, width) = (self.levels(), self.width);
        let is_short = self.blocks.is_none() && width <= 128 && self.size <= MOST_RUNS_WITHOUT_KERNEL * width;
        // SAFETY: the caller's promise; each call gets one of the places that the outer loops give.
        unsafe {
            if is_short {
                each_place(levels, typed, packed, width, &|typed, packed| {
                    target.direction.copy(typed, packed, width)
                });
            } else {
                self.run_kernel(target, typed, packed);
            }
        }
    }

    /// The contract is that of [`Self::run`].
    #[inline(never)]
    unsafe fn run_kernel(&self, target: Target, typed: *mut u8, packed: *mut u8) {
        let width = self.width;
        let (outer, kernel) = match (self.levels(), self.blocks) {
            ([], _) => (&[][..], Kernel::contig(target, width)),
            ([outer @ .., list], Some(blocks)) => {
                (outer, Kernel::hindexed(target, Axis { blocks: Some(blocks.clone()), ..list.axis(width) }))
            }
            ([only], None) => (&[][..], Kernel::single(target, only.axis(width))),
            ([outer @ .., rows, row], None) => {
                (outer, Kernel::double(target, rows.axis(row.count * width), row.axis(width)))
            }
        };
        let bytes = outer.iter().fold(self.size, |bytes, level| bytes / level.count);
        // SAFETY: the caller's promise; the kernel is the inner loops.
        each_place(outer, typed, packed, bytes, &|typed, packed| unsafe {
            kernel.run(typed, packed, 0, kernel.iterations())
        });
    }
}

/// Calls `visit` at each place of `levels`, with `bytes` of the stream for each.
#[inline(always)]
fn each_place(
    levels: &[Level],
    typed: *mut u8,
    mut packed: *mut u8,
    bytes: usize,
    visit: &impl Fn(*mut u8, *mut u8),
) {
    let (row, outer) = levels.split_last().unwrap_or((&Level::ONCE, &[]));
    let mut indices = [0; MOST_LOOPS];
    loop {
        let start = outer.iter().zip(indices).fold(typed, |typed, (level, index)| level.place(typed, index));
        for index in 0..row.count {
            visit(row.place(start, index), packed);
            packed = packed.wrapping_add(bytes);
        }
        let Some(turning) = (0..outer.len()).rfind(|&level| indices[level] + 1 < outer[level].count) else {
            return;
        };
        indices[turning] += 1;
        indices[turning + 1..].fill(0);
    }
}

/// Whether so many `copies` of `node` are one run.
pub(super) fn is_dense(node: &Node, copies: u64) -> bool {
    node.summary.segments == 1 && (copies == 1 || node.extent() == node.size() as i64)
}
