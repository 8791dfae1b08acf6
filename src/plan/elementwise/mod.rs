//! Plans that look at the elements: reductions and external32. Both walk a normal form whose leaves are numbers.

mod choose;
mod direct;
mod estimate;
mod staged;
mod task;
mod walk;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use choose::{Chooser, Step};
pub(crate) use task::{External, Task};
use walk::Walker;

use super::effort::Effort;
use super::form::Form;
use super::{Counts, Plans, cached, of_items};
use crate::kernel::{Direction, Target};
use crate::tree::Node;
use crate::{Error, Result, check};

/// One task in one direction, for either one item or any greater number.
pub(crate) struct ElementPlan {
    form: Arc<Form>,
    step: Arc<Step>,
    direction: Direction,
    /// Whether some value might not fit.
    scans: bool,
    pub counts: Counts,
}

impl ElementPlan {
    fn new(tree: &Node, task: Task, repeated: bool, target: Target, effort: Effort) -> Result<Self> {
        let item = task.form(tree, effort)?;
        let form = of_items(tree, &item, repeated);
        // The native stream must be addressable too.
        let most = (form.size / item.size).min(check::most_items(tree, tree.size() as usize));
        let mut chooser = Chooser::new(task, tree.dialect.abi, target, effort);
        let step = chooser.step(&form);
        Ok(Self {
            form,
            step,
            direction: target.direction,
            scans: chooser.may_not_fit,
            counts: Counts { item_size: item.size, most },
        })
    }

    /// Transfers `bytes` of the stream, which are whole elements. `packed` is the place of the first of them.
    ///
    /// # Safety
    /// The bytes must lie within items that the plan is for. Both sides must be valid for them and must not
    /// overlap. A reduction also reads its destination.
    #[inline]
    pub unsafe fn run(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) -> Result<()> {
        // SAFETY: the caller's promise, and the step was chosen for this form.
        unsafe {
            if self.scans {
                self.scan(typed, packed, bytes.clone())?;
            }
            Walker::moving(self.direction).start(&self.form, &self.step, typed, packed, bytes);
        }
        Ok(())
    }

    /// Refuses the first value that does not fit.
    ///
    /// # Safety
    /// As [`Self::run`], but only the source need be valid.
    #[inline]
    pub unsafe fn scan(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) -> Result<()> {
        let (scanner, start) = (Walker::scanning(self.direction), bytes.start);
        // SAFETY: the caller's promise, and the step was chosen for this form.
        unsafe { scanner.start(&self.form, &self.step, typed, packed, bytes) };
        match scanner.first_misfit() {
            Some((place, element)) => {
                Err(Error::DoesNotFit { element, offset: start + (place - packed.addr()) })
            }
            None => Ok(()),
        }
    }
}

/// The plans of one type, by task, then by direction, then by whether there are several items.
#[derive(Default)]
pub(super) struct Cache {
    plans: [[[OnceLock<Box<ElementPlan>>; 2]; 2]; Task::COUNT],
    external: OnceLock<External>,
}

impl Plans {
    fn element_cache(&self) -> &Cache {
        self.cache().elementwise.get_or_init(Box::default)
    }

    /// What external32 makes of the type.
    #[inline]
    pub fn external(&self, tree: &Node) -> Result<&External> {
        cached(&self.element_cache().external, || External::new(tree))
    }

    #[inline]
    pub fn ready_for(&self, task: Task, direction: Direction, count: usize) -> Option<&ElementPlan> {
        let plans = &self.cache.get()?.elementwise.get()?.plans;
        Some(plans[task.index()][direction as usize][usize::from(count > 1)].get()?)
    }

    /// As [`Self::lasting`], for a task that has passed its check.
    pub fn lasting_for(
        &self,
        tree: &Node,
        task: Task,
        direction: Direction,
        count: usize,
    ) -> Result<&ElementPlan> {
        let target = Target::new(self.cap, direction);
        let make = || ElementPlan::new(tree, task, count > 1, target, Effort::Everything).map(Box::new);
        let cell = &self.element_cache().plans[task.index()][direction as usize][usize::from(count > 1)];
        cached(cell, make).map(Box::as_ref)
    }

    /// As [`Self::run`], for a task that has passed its check.
    ///
    /// # Safety
    /// As [`ElementPlan::run`], for `count` items.
    pub unsafe fn run_task(
        &self,
        tree: &Node,
        task: Task,
        direction: Direction,
        count: usize,
        (typed, packed): (*mut u8, *mut u8),
        bytes: Range<usize>,
    ) -> Result<()> {
        let target = Target::new(self.cap, direction);
        let effort = if self.was_used() {
            Effort::Everything
        } else {
            Effort::of_first(tree, bytes.len() as u64, target)
        };
        let is_simple = effort == Effort::Loops && bytes.len() == count * tree.size() as usize;
        // SAFETY: the caller's promise, and each plan is for these items.
        unsafe {
            match effort {
                Effort::Everything => {
                    self.lasting_for(tree, task, direction, count)?.run(typed, packed, bytes)
                }
                _ if is_simple && direct::run(tree, task, count, target, typed, packed) => Ok(()),
                _ => ElementPlan::new(tree, task, count > 1, target, effort)?.run(typed, packed, bytes),
            }
        }
    }
}
