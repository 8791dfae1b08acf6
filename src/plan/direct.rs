//! Moves the runs of a walk. Over a tree, this is the direct tier. Over a form, it joins the kernels of a plan.

use std::ops::Range;

use super::Task;
use crate::abi::Abi;
use crate::form::walk::{Flow, Layout, Places, Repeat, Shape, Visitor, each_iteration, walk};
use crate::form::{Leaf, TermId};
use crate::ints::Ints;
use crate::kernel::{Action, Axis, Kernel, Nest, Target};

/// The kernels that a plan has for the terms of its form.
#[derive(Clone, Copy, Default)]
pub(super) struct Kernels<'p> {
    pub root: Option<(TermId, &'p Kernel)>,
    pub parts: &'p [Option<Kernel>],
}

impl<'p> Kernels<'p> {
    #[inline(always)]
    pub fn of(&self, id: Option<TermId>) -> Option<&'p Kernel> {
        match self.root {
            Some((root, kernel)) if root == id? => Some(kernel),
            _ => self.parts.get(id? as usize)?.as_ref(),
        }
    }
}

/// Does `task` on `bytes` of the stream of `layout`, which are not empty. `typed` is the layout's origin, and `packed`
/// is the place of the first of the bytes.
///
/// # Safety
/// The layout must be in the task's view, and any kernels must have been chosen for it. Both sides must be valid for
/// the bytes, which are whole leaves, and must not overlap. A reduction also reads its destination.
#[inline(always)]
pub(super) unsafe fn transfer<'a>(
    layout: &impl Layout<'a>,
    (task, abi, target): (Task, &Abi, Target),
    kernels: Kernels,
    (typed, packed): (*mut u8, *mut u8),
    bytes: Range<usize>,
) {
    let mut mover = Mover {
        task,
        abi,
        target,
        kernels,
        typed,
        packed,
        leaf: None,
        action: Action::Copy(target),
        last_nest: None,
    };
    walk(&mut mover, layout, 0, bytes);
}

/// Only [`transfer`] makes one, and its contract covers every run that the walk then gives.
struct Mover<'p> {
    task: Task,
    abi: &'p Abi,
    target: Target,
    kernels: Kernels<'p>,
    typed: *mut u8,
    /// The place of the next run.
    packed: *mut u8,
    /// The last leaf that was met, and what is done to it.
    leaf: Option<Leaf>,
    action: Action,
    last_nest: Option<KnownNest>,
}

/// The nest of some items of a node. The members of a struct often repeat one node, and differ only in their counts.
struct KnownNest {
    node: usize,
    is_one_item: bool,
    iterations_per_item: usize,
    nest: Nest,
}

impl Mover<'_> {
    #[inline(always)]
    fn meet(&mut self, leaf: Leaf) {
        if self.task != Task::Copy && self.leaf != Some(leaf) {
            (self.leaf, self.action) = (Some(leaf), self.task.action(leaf, self.abi, self.target));
            self.last_nest = None;
        }
    }

    /// Some whole iterations of a loop that is no nest. If its body is one, that is worked out once.
    #[inline(never)]
    fn rows<'a, L: Layout<'a>>(&mut self, repeat: &Repeat<'a, L>, origin: i64, range: Range<usize>) -> Flow {
        let (None, Shape::Loop(row)) = (self.kernels.of(repeat.body.id()), repeat.body.shape()) else {
            return each_iteration(self, repeat, origin, range);
        };
        let Some((leaf, nest)) = nest_of(&row, repeat.body.size()) else {
            return each_iteration(self, repeat, origin, range);
        };
        self.meet(leaf);
        let per_unit = if repeat.lengths.is_some() { repeat.unit / row.unit } else { row.count };
        for index in range {
            let units = repeat.lengths.map_or(1, |lengths| lengths.get(index) as usize);
            let origin = origin.wrapping_add(repeat.offset(index)).wrapping_add(row.shift);
            let (typed, packed) = self.advance(origin, units * repeat.unit);
            // SAFETY: see the struct. These iterations of the nest are one of the loop's.
            unsafe { self.action.on_nest(&nest, typed, packed, 0, units * per_unit) };
        }
        Some(())
    }

    /// Both sides of the next so many `bytes`, whose layout is at `offset`.
    #[inline(always)]
    fn advance(&mut self, offset: i64, bytes: usize) -> (*mut u8, *mut u8) {
        let next = self.packed.wrapping_add(bytes);
        (self.typed.wrapping_offset(offset as isize), std::mem::replace(&mut self.packed, next))
    }
}

impl<'a, L: Layout<'a>> Visitor<'a, L> for Mover<'_> {
    #[inline(always)]
    fn run(&mut self, leaf: Leaf, offset: i64, bytes: usize) -> Flow {
        self.meet(leaf);
        let (typed, packed) = self.advance(offset, bytes);
        // SAFETY: see the struct.
        unsafe { self.action.on_run(typed, packed, bytes) };
        Some(())
    }

    #[inline(always)]
    fn takes(&mut self, layout: &L, origin: i64, bytes: Range<usize>) -> bool {
        if let Some(known) = &self.last_nest
            && let Some((node, count)) = layout.as_items()
            && (node, count == 1, bytes.len()) == (known.node, known.is_one_item, layout.size())
        {
            let typed = self.typed.wrapping_offset(origin as isize);
            // SAFETY: see the struct. The nest's first iterations are these items.
            unsafe {
                self.action.on_nest(&known.nest, typed, self.packed, 0, count * known.iterations_per_item)
            };
            self.packed = self.packed.wrapping_add(bytes.len());
            return true;
        }
        let Some(kernel) = self.kernels.of(layout.id()) else { return false };
        let (first, count) = match kernel.grain {
            _ if bytes.len() == layout.size() => (0, kernel.iterations),
            0 => return false,
            grain if !bytes.start.is_multiple_of(grain) || !bytes.len().is_multiple_of(grain) => {
                return false;
            }
            grain => (bytes.start / grain, bytes.len() / grain),
        };
        let (typed, packed) = self.advance(origin, bytes.len());
        // SAFETY: see the struct. These iterations are the bytes.
        unsafe { kernel.run(typed, packed, first, count) };
        true
    }

    #[inline(always)]
    fn iterations(
        &mut self,
        layout: &L,
        repeat: &Repeat<'a, L>,
        origin: i64,
        range: Range<usize>,
        bytes: Range<usize>,
    ) -> Flow {
        if let Some(kernel) = self.kernels.of(layout.id()).filter(|kernel| kernel.grain == 0) {
            let (typed, packed) = self.advance(origin, bytes.len());
            // SAFETY: see the struct. The kernel's iterations are the loop's.
            unsafe { kernel.run(typed, packed, range.start, range.len()) };
        } else if layout.id().is_some() && self.takes(layout, origin, bytes.clone()) {
        } else if let Some((leaf, nest)) = nest_of(repeat, layout.size()) {
            self.meet(leaf);
            let (typed, packed) = self.advance(origin.wrapping_add(repeat.shift), bytes.len());
            // SAFETY: see the struct. The nest's iterations are the loop's.
            unsafe { self.action.on_nest(&nest, typed, packed, range.start, range.len()) };
            if let (Some((node, count)), true) = (layout.as_items(), origin != 0 && repeat.shift == 0) {
                let iterations_per_item = if count == 1 { repeat.count } else { repeat.count / count };
                self.last_nest = Some(KnownNest { node, is_one_item: count == 1, iterations_per_item, nest });
            }
        } else {
            return self.rows(&{ *repeat }, origin, range);
        }
        Some(())
    }
}

/// The loop as kernels take it, unless a list needs 64 bits.
#[inline(always)]
pub(super) fn axis_of<L>(repeat: &Repeat<L>) -> Option<Axis> {
    match (repeat.places, repeat.lengths) {
        (Places::Stride(stride), _) => Some(Axis::strided(repeat.count, stride as isize, repeat.unit)),
        (Places::List(Ints::Narrow(offsets)), None) => Some(Axis::listed(offsets, repeat.unit)),
        (Places::List(Ints::Narrow(offsets)), Some(Ints::Narrow(lengths))) => {
            Some(Axis::ragged(offsets, lengths, repeat.unit))
        }
        _ => None,
    }
}

/// The loop, which has `size` bytes, as one or two loops over runs.
#[inline(always)]
pub(crate) fn nest_of<'a, L: Layout<'a>>(repeat: &Repeat<'a, L>, size: usize) -> Option<(Leaf, Nest)> {
    let outer = axis_of(repeat)?;
    let single =
        |leaf| Some((leaf, if outer.is_ragged() { Nest::ragged(outer, size) } else { Nest::single(outer) }));
    if let Some(leaf) = repeat.body.as_run() {
        return single(leaf);
    }
    match repeat.body.shape() {
        Shape::Run(leaf) => single(leaf),
        Shape::Loop(row) if !outer.is_ragged() && row.lengths.is_none() => {
            Some((row.body.as_run()?, Nest::double(outer, axis_of(&row)?)))
        }
        _ => None,
    }
}
