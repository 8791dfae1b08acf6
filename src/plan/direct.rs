//! Whole transfers of the simplest types, straight from the tree. For a type that is used once, these cost
//! less than its normal form would.

use std::ops::Range;

use super::effort::Effort;
use super::items::ItemLoop;
use crate::ints::Ints;
use crate::kernel::{Axis, Kernel, Run, Target};
use crate::tree::{Blocks, Loop, Member, Node, Placement};

/// Visiting a member costs less than planning it. Over several items, that holds up to this many visits.
const MOST_MEMBERS: usize = 64;

/// Fewer records do not repay a bundle, and more repay a search for something better.
const BUNDLED_ITEMS: Range<usize> = 4..16_000;

const MOST_LOOPS: usize = 4;

/// So few runs do not repay making a kernel.
const MOST_RUNS_WITHOUT_KERNEL: usize = 12;

/// Moves all of `count` items and returns `true`, or does nothing. `typed` is the first byte of the first.
///
/// # Safety
/// Both sides must be valid for the items, which have data.
pub(super) unsafe fn run(
    tree: &Node,
    count: usize,
    target: Target,
    typed: *mut u8,
    mut packed: *mut u8,
) -> bool {
    let mut nest = Nest::default();
    let mut describes = |node, count| {
        nest.describe(node, count).is_some()
            && (nest.is_scattered() || Effort::of_first(node, count * node.size(), target) == Effort::Loops)
    };
    let Some(members) = members(tree) else {
        let is_simple = describes(tree, count as u64);
        // SAFETY: the caller's promise; the nest is the items.
        return is_simple.then(|| unsafe { nest.run(target, typed, packed) }).is_some();
    };
    let filled = || members.iter().filter(|member| member.block > 0 && member.child.size() > 0);
    // Distances are from the item's first byte.
    let start_of = |member: &Member| {
        member.offset.wrapping_add(member.child.summary.ends.start).wrapping_sub(tree.summary.ends.start)
    };
    if BUNDLED_ITEMS.contains(&count)
        && tree.summary.segments <= 4
        && filled().all(|member| is_dense(&member.child, member.block))
    {
        let items = Axis::strided(count, tree.extent() as isize, tree.size() as usize);
        let runs = filled().map(|member| Run {
            offset: start_of(member),
            length: (member.block * member.child.size()) as usize,
        });
        if let Some(kernel) = ItemLoop::of_joined_runs(target, &items, runs).bundled() {
            // SAFETY: the caller's promise; the bundle is an item.
            unsafe { kernel.run(typed, packed, 0, count) };
            return true;
        }
    }
    if (count > 1 && members.len().saturating_mul(count) > MOST_MEMBERS)
        || !filled()
            .all(|member| member.child.summary.segments == 1 || describes(&member.child, member.block))
    {
        return false;
    }
    for item in 0..count as i64 {
        for member @ Member { block, child, .. } in filled() {
            let start = (item * tree.extent()).wrapping_add(start_of(member));
            nest.describe(child, *block).expect("every member is a nest");
            // SAFETY: the caller's promise; this is one member of one of the items.
            unsafe { nest.run(target, typed.wrapping_offset(start as isize), packed) };
            packed = packed.wrapping_add((block * child.size()) as usize);
        }
    }
    true
}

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
                        Blocks::Same(block) | Blocks::Repeated(block) => *block,
                        Blocks::Each(lengths) => {
                            // The first block is the origin, so it must have data.
                            (is_dense(child, 2) && lengths.is_narrow() && lengths.get(0) > 0).then_some(())?;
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

    fn is_scattered(&self) -> bool {
        self.levels().iter().all(|level| level.offsets.is_some() || Effort::is_scattering(level.stride))
    }

    /// # Safety
    /// Both sides must be valid for the nest.
    #[inline]
    unsafe fn run(&self, target: Target, typed: *mut u8, packed: *mut u8) {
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
fn is_dense(node: &Node, copies: u64) -> bool {
    node.summary.segments == 1 && (copies == 1 || node.extent() == node.size() as i64)
}

/// The members of `node`, if it is a struct under nothing but new bounds.
fn members(mut node: &Node) -> Option<&[Member]> {
    loop {
        node = match &node.placement {
            Placement::Grid { offset: 0, loops, child } if loops.is_empty() => child,
            Placement::Struct(members) => return Some(members),
            _ => return None,
        };
    }
}
