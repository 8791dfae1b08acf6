//! A reduction or a conversion of short runs in three steps: copy a chunk into a small buffer, apply the element loop
//! there with whole vectors, and copy it back. The copies are plans of their own.

use super::choose::{Choice, Chooser};
use super::planned::{Plan, Scale};
use super::{Task, cost};
use crate::form::Subform;
use crate::form::walk::{Layout, Shape};
use crate::heap::Arc;
use crate::kernel::cache::Stage;
use crate::kernel::element::Numbers;
use crate::kernel::{Action, Direction, Kernel, Operands, Routine};

/// Small enough that the typed memory behind it stays in the first-level cache.
const CHUNK_BYTES: usize = 4096;

/// Longer runs fill vectors where they are.
const LONGEST_MEAN_RUN: usize = 32;

struct Staged {
    numbers: Numbers,
    /// Needed if typed memory is read.
    gather: Option<Arc<Plan>>,
    /// Needed if it is written.
    scatter: Option<Arc<Plan>>,
    chunk: usize,
}

impl Operands for Staged {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.numbers.callees(visit);
        self.gather.iter().chain(&self.scatter).for_each(|plan| plan.names(visit));
    }
}

/// `root` is the term of `scale`. There is an offer if it costs less than `bound`.
pub(super) fn offer(chooser: &Chooser, scale: &Scale, root: Subform, bound: f32) -> Option<Choice> {
    let Action::Apply(numbers) = chooser.action(root.term.leaf?) else { return None };
    let through_stage = cost::PASS + root.size() as f32 * cost::STAGED_BYTE;
    let is_short =
        root.size() / root.term.runs <= LONGEST_MEAN_RUN && chooser.hoped(2.0 * through_stage) < bound;
    (numbers.loops.has_vectors() && is_short && !chooser.strategy.is_plain()).then_some(())?;

    let way = chooser.target.direction;
    let updates = way == Direction::Unpack && chooser.task != Task::External32;
    let copy = |direction| match updates || direction == way {
        true => Plan::new(scale, Task::Copy, chooser.target.towards(direction), chooser.strategy).map(Some),
        false => Some(None),
    };
    let gather = copy(Direction::Pack)?;
    let cost_of = |plan: &Option<Arc<Plan>>| plan.as_ref().map_or(0.0, |plan| plan.cost);
    (chooser.hoped(through_stage + cost_of(&gather) * if updates { 2.0 } else { 1.0 }) < bound)
        .then_some(())?;
    let scatter = copy(Direction::Unpack)?;
    let cost = chooser.hoped(through_stage + cost_of(&gather) + cost_of(&scatter));
    (cost < bound && (!updates || root.reach()?.is_disjoint)).then_some(())?;

    let chunk = match root.shape() {
        Shape::Loop(repeat) if repeat.unit <= CHUNK_BYTES => CHUNK_BYTES - CHUNK_BYTES % repeat.unit,
        _ => CHUNK_BYTES,
    };
    let (routine, staged) =
        (&Routine { name: "staged", entry: by_chunks }, Staged { numbers, gather, scatter, chunk });
    Choice::of(Kernel::new(routine, staged, numbers.count(root.size()), numbers.size.into()), cost)
}

/// The iterations are numbers.
unsafe fn by_chunks(staged: &Staged, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Staged { numbers, gather, scatter, chunk } = staged;
    let (mut stage, size) = (Stage::<CHUNK_BYTES>::EMPTY, usize::from(numbers.size));
    let (stage, mut start, end) = (stage.0.as_mut_ptr().cast::<u8>(), first * size, (first + count) * size);
    let mut boundary = start - start % chunk;
    while start < end {
        boundary += chunk;
        let (bytes, stream) = (start..boundary.min(end), packed.wrapping_add(start - first * size));
        // SAFETY: the chunk is whole numbers of the caller's, and fits the stage. Whatever reads the stage follows a
        // gather or a loop that filled it.
        unsafe {
            if let Some(gather) = gather {
                gather.transfer(typed, stage, bytes.clone());
            }
            numbers.on_run(stage, stream, bytes.len());
            if let Some(scatter) = scatter {
                scatter.transfer(typed, stage, bytes);
            }
        }
        start = boundary;
    }
}
