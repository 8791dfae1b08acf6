//! A whole reduction of one kind of number in strided loops, without a plan. One-sided MPI makes a type for each.

use super::Task;
use crate::kernel::element::{Layers, Rows};
use crate::kernel::{Direction, Target};
use crate::plan::nest::{Level, Nest};
use crate::tree::Node;

/// Reduces all of `count` items and returns `true`, or does nothing.
///
/// # Safety
/// As [`super::ElementPlan::run`], for the whole stream.
pub(super) unsafe fn run(
    tree: &Node,
    task: Task,
    count: usize,
    target: Target,
    typed: *mut u8,
    packed: *mut u8,
) -> bool {
    let mut nest = Nest::default();
    let mut loops = || {
        let element = tree.summary.elements.only().filter(|_| task != Task::External32)?;
        let number = task.whole_number(element, tree.dialect.abi, target)?;
        nest.describe(tree, count as u64)?;
        let (outer, inner) = match *nest.levels() {
            [] => (Level::ONCE, Level::ONCE),
            [inner] => (Level::ONCE, inner),
            [outer, inner] => (outer, inner),
            _ => return None,
        };
        (outer.offsets.is_none() && inner.offsets.is_none()).then_some((number, outer, inner, nest.width))
    };
    let Some((number, outer, inner, width)) = loops() else { return false };
    let (memory, stream) =
        ((typed, inner.stride, outer.stride), (packed, width as isize, (inner.count * width) as isize));
    let ((to, target_step, target_pitch), (source, source_step, source_pitch)) =
        if target.direction == Direction::Pack { (stream, memory) } else { (memory, stream) };
    let rows = Rows {
        target: to,
        source,
        target_step,
        source_step,
        count: inner.count,
        width: width / number.leaf.size,
    };
    // SAFETY: the caller's promise; the layers of rows are the items.
    unsafe {
        number.loops.strided(&rows, &Layers { count: outer.count, target_pitch, source_pitch, ..Layers::ONE })
    };
    true
}
