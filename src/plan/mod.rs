//! From a tree to kernels: normalising, choosing, and seeking.

mod choose;
pub(crate) mod elementwise;
mod explain;
pub(crate) mod form;
mod interchange;
mod items;
pub(crate) mod normalise;
mod period;
mod reach;
pub(crate) mod segments;
mod simplify;
mod uncached;
mod walk;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use choose::{Chooser, Effort};
pub use explain::Explanation;
use form::Form;
use normalise::{View, normalise};

use crate::kernel::{Direction, Isa, Kernel, Target};
use crate::tree::Node;
use crate::{Result, check};

/// A first transfer of this many bytes repays the tables of a vector kernel.
const PATTERNS_REPAID: usize = 4096;

/// The kernels for one direction, and for either one item or any greater number.
pub(crate) struct Plan {
    kernel: Kernel,
    /// Of the kernel's outer loop.
    iterations_per_item: usize,
    direction: Direction,
    form: Arc<Form>,
}

impl Plan {
    /// `form` is that of a whole number of items.
    fn new(tree: &Node, form: Arc<Form>, target: Target, effort: Effort) -> Self {
        let kernel = Chooser::new(target, effort).kernel(&form);
        let iterations_per_item = kernel.iterations() / (form.size / tree.size() as usize);
        Self { kernel, iterations_per_item, direction: target.direction, form }
    }

    /// Moves all of `count` items. `typed` is the first byte of the first.
    ///
    /// # Safety
    /// The plan must be for this many items, and both sides must be valid for them.
    #[inline(always)]
    pub unsafe fn run_whole(&self, typed: *mut u8, packed: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.kernel.run(typed, packed, 0, count * self.iterations_per_item) }
    }

    /// Moves `bytes` of the stream, which are not empty. `packed` is the place of the first of them.
    ///
    /// # Safety
    /// The bytes must lie within items that the plan is for, and both sides must be valid for them.
    #[inline]
    pub unsafe fn run(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) {
        // SAFETY: the caller's promise, and the kernel was chosen for this form.
        unsafe { walk::walk(&self.form, &self.kernel, self.direction, typed, packed, bytes) }
    }
}

/// The form of one item, or of as many as a transfer may have: any count is then a prefix of its stream.
pub(crate) fn of_items(tree: &Node, item: &Arc<Form>, repeated: bool) -> Arc<Form> {
    match repeated {
        true => Form::repeat(check::most_items(tree, item.size), tree.extent(), item.clone()),
        false => item.clone(),
    }
}

/// Fills `cell` unless another thread is first. Nobody waits while a value is made.
pub(crate) fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// What has been worked out for a type that is used more than once.
#[derive(Default)]
struct Cache {
    /// By direction, then by whether there are several items.
    copies: [[OnceLock<Box<Plan>>; 2]; 2],
    /// Of one item, and of several.
    forms: [OnceLock<Arc<Form>>; 2],
    elementwise: OnceLock<Box<elementwise::Cache>>,
}

/// The plans of one type. Its methods need a type with data, and a count that has been checked.
#[derive(Default)]
pub(crate) struct Plans {
    cache: OnceLock<Arc<Cache>>,
    used: AtomicBool,
    cap: Option<Isa>,
}

impl Clone for Plans {
    fn clone(&self) -> Self {
        Self { cache: self.cache().clone().into(), used: true.into(), cap: self.cap }
    }
}

impl Plans {
    pub fn capped(cap: Isa) -> Self {
        Self { cap: Some(cap), ..Self::default() }
    }

    fn cache(&self) -> &Arc<Cache> {
        self.cache.get_or_init(Arc::default)
    }

    /// A form in bytes whose stream starts with that of `count` items.
    pub fn form(&self, tree: &Node, count: usize) -> Result<&Arc<Form>> {
        let [one, several] = &self.cache().forms;
        let item = cached(one, || normalise(tree, View::Bytes))?;
        if count > 1 { cached(several, || Ok(of_items(tree, item, true))) } else { Ok(item) }
    }

    #[inline(always)]
    pub fn ready(&self, direction: Direction, count: usize) -> Option<&Plan> {
        Some(self.cache.get()?.copies[direction as usize][usize::from(count > 1)].get()?)
    }

    /// The best plan, which is kept.
    pub fn lasting(&self, tree: &Node, direction: Direction, count: usize) -> Result<&Plan> {
        let target = Target::new(self.cap, direction);
        let make =
            || Ok(Box::new(Plan::new(tree, self.form(tree, count)?.clone(), target, Effort::Everything)));
        cached(&self.cache().copies[direction as usize][usize::from(count > 1)], make).map(Box::as_ref)
    }

    /// The planning that a transfer of `bytes` repays. Many types are used once, so the first plan is cheap.
    fn next_effort(&self, bytes: usize) -> Effort {
        if self.used.load(Ordering::Relaxed) {
            return Effort::Everything;
        }
        self.used.store(true, Ordering::Relaxed);
        if bytes < PATTERNS_REPAID { Effort::Loops } else { Effort::Patterns }
    }

    /// Calls `transfer` with a plan for moving `bytes`.
    pub fn with<T>(
        &self,
        tree: &Node,
        direction: Direction,
        count: usize,
        bytes: usize,
        transfer: impl FnOnce(&Plan) -> T,
    ) -> Result<T> {
        let effort = self.next_effort(bytes);
        if effort == Effort::Everything {
            return self.lasting(tree, direction, count).map(transfer);
        }
        let form = Form::repeat(count, tree.extent(), normalise(tree, View::Bytes)?);
        Ok(transfer(&Plan::new(tree, form, Target::new(self.cap, direction), effort)))
    }

    /// Whether `count` items are proven to name no byte twice.
    #[cfg(feature = "rayon")]
    pub fn is_disjoint(&self, tree: &Node, count: usize) -> Result<bool> {
        Ok(Form::repeat(count, tree.extent(), self.form(tree, 1)?.clone()).reach().is_disjoint)
    }

    pub fn explain(&self, tree: &Node, direction: Direction, count: usize) -> Result<Explanation> {
        let form = Form::repeat(count, tree.extent(), self.form(tree, 1)?.clone());
        Ok(Explanation::new(&form, self.lasting(tree, direction, count)?))
    }
}
