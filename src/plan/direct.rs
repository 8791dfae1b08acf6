//! Whole transfers of the simplest types, straight from the tree. For a type that is used once, these cost
//! less than its normal form would.

use super::choose::{Effort, is_scattered};
use crate::kernel::{Axis, Kernel, Target};
use crate::tree::{Blocks, Loop, Member, Node, Placement};

/// Visiting a member costs less than planning it. Over several items, that holds up to this many visits.
const MOST_MEMBERS: usize = 64;

/// Moves all of `count` items and returns `true`, or does nothing. `typed` is the first byte of the first.
///
/// # Safety
/// Both sides must be valid for the items, which have data.
pub(super) unsafe fn run(
    tree: &Node,
    count: usize,
    target: Target,
    effort: Effort,
    typed: *mut u8,
    mut packed: *mut u8,
) -> bool {
    let nest_of = |node: &Node, count: u64| {
        let nest = Nest::of(node, count)?;
        (effort == Effort::Loops || nest.is_scattered()).then_some(nest)
    };
    let Some(members) = members(tree) else {
        // SAFETY: the caller's promise; the nest is the items.
        return nest_of(tree, count as u64).map(|nest| unsafe { nest.run(target, typed, packed) }).is_some();
    };
    let filled = || members.iter().filter(|member| member.block > 0 && member.child.size() > 0);
    if (count > 1 && members.len().saturating_mul(count) > MOST_MEMBERS)
        || !filled().all(|m| nest_of(&m.child, m.block).is_some())
    {
        return false;
    }
    for item in 0..count as i64 {
        let origin = (item * tree.extent()).wrapping_sub(tree.summary.ends.start);
        for Member { block, offset, child, .. } in filled() {
            let start = origin.wrapping_add(*offset).wrapping_add(child.summary.ends.start);
            let nest = nest_of(child, *block).expect("every member is a nest");
            // SAFETY: the caller's promise; this is one member of one of the items.
            unsafe { nest.run(target, typed.wrapping_offset(start as isize), packed) };
            packed = packed.wrapping_add((block * child.size()) as usize);
        }
    }
    true
}

/// At most two loops over a run, outermost first. An unused loop has a count of one.
pub(super) struct Nest {
    pub loops: [Axis; 2],
    pub width: usize,
}

impl Nest {
    /// `count` items of `node`, if they are such a nest.
    pub fn of(mut node: &Node, count: u64) -> Option<Self> {
        let unused = || Axis::strided(1, 0, 0);
        let mut nest = Self { loops: [unused(), unused()], width: 0 };
        // The innermost loop so far, which a dense loop inside it may still continue.
        let mut open = Loop { count, stride: node.extent() };
        while node.summary.segments > 1 {
            node = match &node.placement {
                Placement::Grid { loops, child, .. } => {
                    loops.iter().rev().try_for_each(|&inner| nest.descend(&mut open, inner))?;
                    child
                }
                Placement::List { list, child } => {
                    let Blocks::Same(block) = list.blocks else { return None };
                    nest.close(std::mem::replace(&mut open, Loop { count: block, stride: child.extent() }))?;
                    if list.len() > 1 {
                        let offsets = Some(list.distances.clone());
                        nest.push(Axis { count: list.len(), offsets, ..Axis::default() })?;
                    }
                    child
                }
                Placement::Element(_) | Placement::Struct(_) => return None,
            };
        }
        nest.width = node.size() as usize;
        match open.stride == nest.width as i64 {
            true => nest.width *= open.count as usize,
            false => nest.close(open)?,
        }
        Some(nest)
    }

    fn descend(&mut self, open: &mut Loop, inner: Loop) -> Option<()> {
        if inner.stride.checked_mul(inner.count as i64) == Some(open.stride) {
            *open = Loop { count: open.count * inner.count, ..inner };
        } else if inner.count > 1 {
            self.close(std::mem::replace(open, inner))?;
        }
        Some(())
    }

    fn close(&mut self, level: Loop) -> Option<()> {
        if level.count == 1 {
            Some(())
        } else {
            self.push(Axis::strided(level.count as usize, level.stride as isize, 0))
        }
    }

    fn push(&mut self, axis: Axis) -> Option<()> {
        (self.loops[0].count == 1 && axis.is_narrow()).then_some(())?;
        self.loops[0] = std::mem::replace(&mut self.loops[1], axis);
        Some(())
    }

    fn is_scattered(&self) -> bool {
        self.loops.iter().all(|axis| axis.count == 1 || is_scattered(axis))
    }

    /// # Safety
    /// Both sides must be valid for the nest.
    unsafe fn run(self, target: Target, typed: *mut u8, packed: *mut u8) {
        let Self { loops: [outer, inner], width } = self;
        let inner = Axis { packed_step: width, ..inner };
        let kernel = match (outer.count, inner.count) {
            // SAFETY: the caller's promise.
            (1, 1) if width <= 128 => return unsafe { target.direction.copy(typed, packed, width) },
            (1, 1) => Kernel::contig(target, width),
            (1, _) => Kernel::single(target, inner),
            (_, row) => Kernel::double(target, Axis { packed_step: row * width, ..outer }, inner),
        };
        // SAFETY: the caller's promise.
        unsafe { kernel.run(typed, packed, 0, kernel.iterations()) }
    }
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
