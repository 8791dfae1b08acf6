//! Chooses how each level of a form of numbers is walked.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::estimate::Estimator;
use super::staged::{Staged, Transposed};
use super::task::{Number, Task};
use crate::abi::Abi;
use crate::ints::Ints;
use crate::kernel::element::Conversion;
use crate::kernel::{Axis, Direction, Kernel, Run, Target};
use crate::plan::choose::{self, axis};
use crate::plan::effort::Effort;
use crate::plan::form::{Form, Leaf, Places, Shape};
use crate::plan::items::ItemLoop;

/// An item of more runs than this goes one item at a time.
pub(super) const MOST_COLUMNS: usize = 64;

/// The same for an item that is itself a loop, and so needs only one call.
pub(super) const MOST_LOOPED_COLUMNS: usize = 16;

/// The most items whose columns are done out of order.
pub(super) const COLUMN_BLOCK: usize = 64;

/// Below this many items, a call for each column costs more than a call for each item.
pub(super) const FEWEST_COLUMN_ITEMS: usize = 6;

/// Unequal runs that are longer than this on average outweigh their branches.
const LONGEST_STAGED_RUN: usize = 32;

/// The longest item whose bytes are reversed by permutes.
const LONGEST_PERMUTED_ITEM: usize = 256;

/// Single runs further apart than this gain nothing from a permute.
const LONGEST_PERMUTED_STRIDE: u64 = 48;

/// How one form is walked.
pub(super) struct Step {
    pub method: Method,
    /// The steps for the form's parts: one for all, or one for each.
    pub parts: SmallVec<Arc<Step>, 1>,
}

pub(super) enum Method {
    Run(Number),
    /// Any range of the stream, through a buffer.
    Staged(Box<Staged>),
    /// One part at a time.
    Parts,
    /// Whole parts together. What is left of a range goes by parts.
    Batch(Batch),
}

pub(super) enum Batch {
    /// Blocks that are runs.
    Blocks(Number),
    /// A loop over a run.
    Rows(Column),
    /// A loop over such loops.
    Nest(Column),
    /// A loop over items, one run of many items at a time.
    Columns(Vec<Column>),
    /// A loop whose byte kernel also reverses each number.
    Permuted(Box<Kernel>),
    Transposed(Box<Transposed>),
}

/// One run of an item.
pub(super) struct Column {
    pub number: Number,
    pub width: usize,
    pub offset: i64,
    pub position: usize,
}

pub(super) struct Chooser {
    task: Task,
    abi: &'static Abi,
    target: Target,
    effort: Effort,
    /// Where staging is possible at all.
    estimator: Option<Estimator>,
    known: BTreeMap<*const Form, Arc<Step>>,
    /// For staged forms, by direction.
    bytes: [choose::Chooser; 2],
    pub may_not_fit: bool,
}

impl Chooser {
    pub fn new(task: Task, abi: &'static Abi, target: Target, effort: Effort) -> Self {
        let unit = target.masked_unit().filter(|_| effort > Effort::Loops);
        let estimator = unit.map(|unit| Estimator::new(unit.bytes, effort == Effort::Everything));
        let bytes =
            [Direction::Pack, Direction::Unpack].map(|way| choose::Chooser::new(target.towards(way), effort));
        Self { task, abi, target, effort, estimator, bytes, known: BTreeMap::new(), may_not_fit: false }
    }

    /// This recurses, and does little else, so that the deepest type fits a small stack.
    pub fn step(&mut self, form: &Form) -> Arc<Step> {
        if let Some(step) = self.known.get(&std::ptr::from_ref(form)) {
            return step.clone();
        }
        let mut step = self.without_parts(form);
        if !matches!(step.method, Method::Staged(_)) {
            for child in form.children() {
                let part = self.step(child);
                Arc::get_mut(&mut step).expect("the step is new").parts.push(part);
            }
        }
        if form.runs > 1 {
            self.known.insert(std::ptr::from_ref(form), step.clone());
        }
        step
    }

    #[inline(never)]
    fn without_parts(&mut self, form: &Form) -> Arc<Step> {
        Arc::new(Step { method: self.method(form), parts: SmallVec::new() })
    }

    fn method(&mut self, form: &Form) -> Method {
        let outer = match &form.shape {
            &Shape::Run { leaf, .. } => return Method::Run(self.number(leaf)),
            Shape::Loop { count, places, body } => Some((axis(*count, places, body.size), &**body)),
            _ => None,
        };
        let outer = outer.filter(|(outer, _)| outer.is_narrow());
        if let Some((outer, body)) = outer.as_ref().filter(|_| self.effort > Effort::Loops)
            && let Some(batch) = self.transposed(form).or_else(|| self.permuted(outer, body))
        {
            return Method::Batch(batch);
        }
        if let Some(staged) = self.staged(form) {
            return Method::Staged(Box::new(staged));
        }
        let batch = match (&form.shape, form.leaf) {
            (Shape::Blocks(blocks), Some(leaf)) if blocks.is_dense() => {
                Some(Batch::Blocks(self.number(leaf)))
            }
            _ => outer.and_then(|(outer, body)| self.by_columns(&outer, body)),
        };
        batch.map_or(Method::Parts, Method::Batch)
    }

    fn number(&mut self, leaf: Leaf) -> Number {
        let number = self.task.number(leaf.element, self.abi, self.target.direction, self.target.isa());
        let number = number.expect("the task was checked");
        self.may_not_fit |= number.first_misfit.is_some();
        number
    }

    /// The one kind of number in `form`, if it is the same size on both sides and its loops use vectors.
    fn vector_number(&mut self, form: &Form) -> Option<Number> {
        Some(self.number(form.leaf?)).filter(|number| number.loops.has_vectors())
    }

    fn transposed(&mut self, form: &Form) -> Option<Batch> {
        let Shape::Loop { count, places: Places::Stride(step), body } = &form.shape else { return None };
        let Shape::Loop { count: inner, places: Places::Stride(pitch), body: run } = &body.shape else {
            return None;
        };
        let number = self.vector_number(run).filter(|_| run.is_run() && *step == run.end)?;
        let transposed = Transposed::new(self.target, number, run, [*count, *inner], *pitch)?;
        Some(Batch::Transposed(Box::new(transposed)))
    }

    fn staged(&mut self, form: &Form) -> Option<Staged> {
        let number = self.vector_number(form)?;
        let updates = self.target.direction == Direction::Unpack && self.task != Task::External32;
        // The byte kernels take no branch for each short run.
        let is_ragged = self.effort == Effort::Everything
            && matches!(&form.shape, Shape::Blocks(blocks) if blocks.changes_once_in(4))
            && form.runs > MOST_COLUMNS
            && form.size / form.runs <= LONGEST_STAGED_RUN;
        let fits_lanes =
            self.target.masked_unit().is_some_and(|unit| number.leaf.size.is_multiple_of(unit.grain));
        let pays = is_ragged
            || (fits_lanes && self.estimator.as_mut()?.favours_staging(form, 1 + u8::from(updates)));
        (pays && (!updates || form.reach().is_disjoint))
            .then(|| Staged::new(&mut self.bytes, self.target.direction, number, form, updates))
    }

    /// The runs in the first `size` bytes of `form`, which has few.
    fn list_runs(&mut self, form: &Form, offset: i64, mut size: usize, columns: &mut Vec<Column>) {
        if let Shape::Run { leaf, .. } = form.shape {
            let position =
                columns.last().map_or(0, |last| last.position + last.width * last.number.leaf.size);
            return columns.push(Column {
                number: self.number(leaf),
                width: size / leaf.size,
                offset,
                position,
            });
        }
        for part in
            (0..).map_while(|index| (size > 0).then(|| form.part(index)).inspect(|part| size -= part.size))
        {
            self.list_runs(part.form, offset + part.offset, part.size, columns);
        }
    }

    fn columns(&mut self, item: &Form) -> Option<Vec<Column>> {
        let mut columns = Vec::new();
        (item.runs <= MOST_COLUMNS).then(|| self.list_runs(item, 0, item.size, &mut columns))?;
        Some(columns)
    }

    fn by_columns(&mut self, outer: &Axis, item: &Form) -> Option<Batch> {
        if item.is_run() {
            return self.columns(item)?.pop().map(Batch::Rows);
        }
        let is_loop_over_run = matches!(&item.shape, Shape::Loop { body, .. } if body.is_run());
        // Any loop over a strided one takes one call in all.
        let is_strided = matches!(item.shape, Shape::Loop { places: Places::Stride(_), .. });
        let is_long_loop =
            is_loop_over_run && item.runs > if is_strided { 4 } else { MOST_LOOPED_COLUMNS }.min(outer.count);
        let columns = (outer.count >= FEWEST_COLUMN_ITEMS && !is_long_loop).then(|| self.columns(item));
        let Some(columns) = columns.flatten().filter(|columns| self.may_reorder(outer, columns)) else {
            return is_loop_over_run.then(|| self.columns(item.part(0).form)?.pop().map(Batch::Nest))?;
        };
        Some(Batch::Columns(columns))
    }

    fn may_reorder(&self, outer: &Axis, columns: &[Column]) -> bool {
        let runs = columns
            .iter()
            .map(|column| Run { offset: column.offset, length: column.width * column.number.leaf.span });
        self.target.direction == Direction::Pack
            || ItemLoop::of_runs(self.target, outer, runs)
                .items_are_disjoint(COLUMN_BLOCK, self.effort == Effort::Everything)
    }

    /// Spells each number as its bytes from last to first, which the permute tables take like any other order.
    fn permuted(&mut self, outer: &Axis, item: &Form) -> Option<Batch> {
        let is_dense =
            outer.offsets.is_none() && outer.stride.unsigned_abs() as u64 <= LONGEST_PERMUTED_STRIDE;
        let suits = item.size <= LONGEST_PERMUTED_ITEM && (is_dense || !item.is_run());
        if self.task != Task::External32 || cfg!(target_endian = "big") || !suits {
            return None;
        }
        let mut offsets = Vec::new();
        for Column { number: Number { leaf, .. }, width, offset, .. } in self.columns(item)? {
            Conversion::only_reorders(leaf.element, self.abi).then_some(())?;
            let starts = (0..width).map(|index| offset + (index * leaf.size) as i64);
            offsets.extend(starts.flat_map(|start| (start..start + leaf.size as i64).rev()));
        }
        let bytes = axis(offsets.len(), &Places::List(Ints::collect(offsets.iter().copied()).ok()?), 1);
        let plain = bytes.is_narrow().then(|| Kernel::double(self.target, outer.clone(), bytes))?;
        let items =
            ItemLoop::of_runs(self.target, outer, offsets.iter().map(|&offset| Run { offset, length: 1 }));
        let kernel = items.improve(plain, true, self.effort == Effort::Everything);
        kernel.permutes().then(|| Batch::Permuted(Box::new(kernel)))
    }
}
