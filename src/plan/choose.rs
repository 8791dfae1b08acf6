//! Chooses a kernel for each level of a form of bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::effort::Effort;
use super::form::{Blocks, Form, Places, Shape};
use super::interchange;
use super::items::ItemLoop;
use super::uncached::beyond_cache;
use crate::ints::Ints;
use crate::kernel::{Axis, Direction, Kernel, Run, Sorter, Target, Windows, cache};

/// A nest of this many equal runs or fewer can stand in for an inner loop, as a list.
const MOST_UNROLLED_RUNS: usize = 256;

/// From this many blocks a table of windows falls out of the cache, so it must be the smaller of the two.
const LARGE_LIST: usize = 1 << 18;

/// Runs that are longer than this on average outweigh a mispredicted branch each. Out of cache, the wait
/// for memory hides all but those between much shorter runs.
const LONGEST_SORTED_RUN: usize = 192;

/// The branches of fewer runs are soon predicted.
const FEWEST_SORTED_RUNS: usize = 65;

pub(super) struct Chooser {
    target: Target,
    effort: Effort,
    shared: BTreeMap<*const Form, Arc<Kernel>>,
}

impl Chooser {
    pub fn new(target: Target, effort: Effort) -> Self {
        Self { target, effort, shared: BTreeMap::new() }
    }

    // This and `part` recurse, and do little else, so that the deepest type fits a small stack.
    fn part(&mut self, form: &Arc<Form>) -> Arc<Kernel> {
        // Forms multiply only through sequences, and a few runs are cheaper to plan again than to look up.
        let is_shared = form.runs > 8 && Arc::strong_count(form) > 1;
        if let Some(kernel) = self.shared.get(&Arc::as_ptr(form)) {
            return kernel.clone();
        }
        let mut parts = Vec::new();
        for child in children(form) {
            parts.push(self.part(child));
        }
        let kernel = self.shareable(form, parts);
        if is_shared {
            self.shared.insert(Arc::as_ptr(form), kernel.clone());
        }
        kernel
    }

    pub fn kernel(&mut self, form: &Form) -> Kernel {
        let parts = children(form).map(|child| self.part(child)).collect();
        self.choose(form, parts)
    }

    #[inline(never)]
    fn shareable(&self, form: &Form, parts: Vec<Arc<Kernel>>) -> Arc<Kernel> {
        Arc::new(self.choose(form, parts))
    }

    /// `parts` are the kernels of the form's `children`.
    fn choose(&self, form: &Form, mut parts: Vec<Arc<Kernel>>) -> Kernel {
        match &form.shape {
            Shape::Run { .. } => Kernel::contig(self.target, form.size),
            Shape::Loop { count, places, body } => {
                self.looped(form, axis(*count, places, body.size), body, parts.pop())
            }
            Shape::Blocks(blocks) => self.blocks(form, blocks, parts.pop()),
            Shape::Sequence(members) => {
                Kernel::sequence(members.iter().map(|m| (m.offset as isize, m.position)).zip(parts))
            }
        }
    }

    /// `part` is the kernel of `body`, unless that is a run.
    fn looped(&self, form: &Form, outer: Axis, body: &Arc<Form>, part: Option<Arc<Kernel>>) -> Kernel {
        let target = self.target;
        if !outer.is_narrow() {
            let part = part.unwrap_or_else(|| Arc::new(Kernel::contig(target, body.size)));
            return calling(outer, part);
        }
        let (plain, has_call_per_item) = self.plain_loop(&outer, body, part.as_ref());
        let plain = plain.with_part(part.clone());
        if self.effort == Effort::Loops {
            return plain;
        }
        if let (Some(offsets), true) = (&outer.offsets, body.is_run()) {
            let runs = offsets.iter().map(|offset| Run { offset, length: body.size });
            let one_move = body.size.is_power_of_two() && body.size <= 16;
            let joined = || offsets.len() - offsets.count_steps_of(body.end);
            // Joining runs must save enough moves to make up for the larger entries.
            let sorted = || {
                self.sorted(form, || {
                    Some(joined()).filter(|&runs| body.size <= 8 && runs <= form.runs * 2 / 5)
                })
            };
            if let Some(kernel) = self.windows(form, runs, if one_move { 25 } else { 60 }).or_else(sorted) {
                return kernel;
            }
        }

        let may_gain = self.effort == Effort::Everything
            || has_call_per_item
            || (body.runs <= 4 && outer.offsets.is_none() && !Effort::is_scattering(outer.stride));
        let kernel = match may_gain.then(|| ItemLoop::new(target, &outer, body)).flatten() {
            Some(items) => {
                items.improve(plain, has_call_per_item, self.effort == Effort::Everything).with_part(part)
            }
            None => plain,
        };
        let unmasked = || Some(Self::new(target.without_masks()?, self.effort).kernel(form));
        beyond_cache(interchange::across_rows(target, kernel, &outer, body), form, unmasked)
    }

    /// The generated nest for `body` along `outer`, and whether it calls another kernel for each item.
    fn plain_loop(&self, outer: &Axis, body: &Form, part: Option<&Arc<Kernel>>) -> (Kernel, bool) {
        let Some(part) = part else { return (Kernel::single(self.target, outer.clone()), false) };
        if let Some(kernel) = part.permute_under(self.target, outer) {
            return (kernel, false);
        }
        match part.as_single().cloned().or_else(|| self.unrolled(body)) {
            Some(inner) => (Kernel::double(self.target, outer.clone(), inner), false),
            None => (calling(outer.clone(), part.clone()), true),
        }
    }

    /// `body` as one list, if it is a nest of short loops over equal runs.
    fn unrolled(&self, body: &Form) -> Option<Axis> {
        let mut innermost = body;
        while let Shape::Loop { body, .. } = &innermost.shape
            && !body.is_run()
        {
            innermost = body;
        }
        let is_short_nest =
            !std::ptr::eq(innermost, body) && innermost.runs <= 4 && body.runs <= MOST_UNROLLED_RUNS;
        let Shape::Loop { body: run, .. } = &innermost.shape else { return None };
        if self.effort == Effort::Loops || !is_short_nest {
            return None;
        }
        let mut offsets = Vec::with_capacity(body.runs);
        body.for_each_run(0, body.size, &mut |run| offsets.push(run.offset));
        let offsets = Ints::collect(offsets.into_iter()).ok()?;
        Some(axis(body.runs, &Places::List(offsets), run.size)).filter(Axis::is_narrow)
    }

    fn blocks(&self, form: &Form, blocks: &Blocks, part: Option<Arc<Kernel>>) -> Kernel {
        let Blocks { offsets, lengths, unit, longest, .. } = blocks;
        let outer = Axis {
            blocks: Some(lengths.clone()),
            ..axis(offsets.len(), &Places::List(offsets.clone()), *unit)
        };
        if part.is_some() || !outer.is_narrow() {
            let part = part.unwrap_or_else(|| Arc::new(Kernel::contig(self.target, longest.size)));
            let iterations = part.iterations() / (longest.size / unit);
            return Kernel::outer(outer, part, iterations);
        }
        let masked = self.target.masked_unit_for_blocks(&outer);
        let runs =
            offsets.iter().zip(lengths.iter()).map(|(offset, n)| Run { offset, length: n as usize * unit });
        let moves = masked.map_or(4, |vectors| longest.size.div_ceil(vectors.bytes).min(4));
        let has_no_branch = masked.is_some_and(|vectors| longest.size <= 4 * vectors.bytes);
        self.windows(form, runs, 60 * moves)
            .or_else(|| {
                self.sorted(form, || (!has_no_branch && blocks.changes_once_in(8)).then_some(form.runs))
            })
            .unwrap_or_else(|| Kernel::hindexed(self.target, outer))
    }

    /// The kernel that sorts the runs of `form` by length, if `joined_runs` gives their greatest number.
    fn sorted(&self, form: &Form, joined_runs: impl FnOnce() -> Option<usize>) -> Option<Kernel> {
        let longest = match form.shape {
            _ if form.size < cache::PRIVATE => LONGEST_SORTED_RUN,
            Shape::Blocks(_) => LONGEST_SORTED_RUN / 6,
            _ => 0,
        };
        let is_worthwhile = form.runs >= FEWEST_SORTED_RUNS && form.size / form.runs <= longest;
        (self.effort == Effort::Everything && is_worthwhile).then_some(())?;
        let sort = || {
            let mut sorter = Sorter::new(form.size, joined_runs()?)?;
            form.for_each_run(0, form.size, &mut |run| sorter.push(run));
            sorter.finish().map(Arc::new)
        };
        let runs = form.sorted.get_or_init(sort).clone()?;
        (runs.is_disjoint || self.target.direction == Direction::Pack)
            .then(|| Kernel::sorted(self.target, runs))
    }

    /// The kernel that covers `runs` with windows, if that takes at most `per_hundred_runs` of them.
    fn windows(
        &self,
        form: &Form,
        runs: impl Iterator<Item = Run>,
        per_hundred_runs: usize,
    ) -> Option<Kernel> {
        let unit = self.target.masked_unit().filter(|_| self.effort == Effort::Everything)?;
        let most = if form.runs < LARGE_LIST { form.runs * per_hundred_runs / 100 } else { form.runs / 3 };
        let windows = form.windows.get_or_init(|| Windows::new(unit, runs, most).map(Arc::new));
        Some(Kernel::windows(self.target, windows.clone()?))
    }
}

/// The forms below `form` that need a kernel. A loop's run does not.
fn children(form: &Form) -> impl Iterator<Item = &Arc<Form>> {
    form.children().filter(|child| !child.is_run() || matches!(form.shape, Shape::Sequence(_)))
}

pub(super) fn axis(count: usize, places: &Places, packed_step: usize) -> Axis {
    match places {
        Places::Stride(stride) => Axis::strided(count, *stride as isize, packed_step),
        Places::List(offsets) => {
            Axis { count, offsets: Some(offsets.clone()), packed_step, ..Axis::default() }
        }
    }
}

fn calling(outer: Axis, part: Arc<Kernel>) -> Kernel {
    let iterations = part.iterations();
    Kernel::outer(outer, part, iterations)
}
