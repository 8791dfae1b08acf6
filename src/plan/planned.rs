//! A plan: the kernels that one strategy gives a form, for one task in one direction.

use std::ops::Range;

use super::choose::Chooser;
use super::direct::{self, Kernels};
use super::{Strategy, Task, staged};
use crate::abi::Abi;
use crate::form::{Form, Subform, Term};
use crate::heap::{Arc, try_collect};
use crate::kernel::{Kernel, Target};

/// The items that a plan is for: any number up to `most`, whose stream is a prefix of the stream of that many.
#[derive(Clone)]
pub(super) struct Scale {
    pub form: Arc<Form>,
    pub abi: &'static Abi,
    /// The term for `most` items, if that is more than one.
    items: Option<Arc<Term>>,
    most: usize,
}

impl Scale {
    pub fn new(form: &Arc<Form>, abi: &'static Abi, most: usize, extent: i64) -> Option<Self> {
        let items = if most > 1 { Some(Arc::try_new(form.items(most, extent)).ok()?) } else { None };
        Some(Self { form: form.clone(), abi, items, most })
    }

    #[inline]
    pub fn root(&self) -> Subform<'_> {
        self.items.as_ref().map_or_else(|| self.form.item(), |items| self.form.with(items))
    }
}

pub(crate) struct Plan {
    root: Option<Kernel>,
    iterations_per_item: usize,
    item_size: usize,
    /// It keeps alive the lists that the kernels read.
    scale: Scale,
    parts: Box<[Option<Kernel>]>,
    task: Task,
    target: Target,
    pub(super) strategy: Strategy,
    /// An estimate, for the most items.
    pub(super) cost: f32,
}

impl Plan {
    /// `None` if there is no memory.
    pub(super) fn new(scale: &Scale, task: Task, widest: Target, strategy: Strategy) -> Option<Arc<Self>> {
        let (root, target) = (scale.root(), strategy.target(widest));
        let mut chooser = Chooser { task, abi: scale.abi, target, strategy, parts: Vec::new() };
        let mut choice = if scale.most == 1 { chooser.item(root) } else { chooser.choose(root) };
        if let Some(staged) = staged::offer(&chooser, scale, root, choice.cost) {
            (choice, chooser.parts) = (staged, Vec::new());
        }
        let parts =
            try_collect(chooser.parts.len(), chooser.parts.into_iter().map(|part| part?.kernel)).ok()?;
        let plan = Self {
            iterations_per_item: choice.kernel.as_ref().map_or(0, |kernel| kernel.iterations / scale.most),
            root: choice.kernel,
            item_size: scale.form.item().term.size,
            scale: scale.clone(),
            parts: parts.into(),
            task,
            target,
            strategy,
            cost: choice.cost,
        };
        Arc::try_new(plan).ok()
    }

    /// The bytes in `count` items, if the plan is for so many.
    #[inline(always)]
    pub fn stream_size(&self, count: usize) -> Option<usize> {
        (count.wrapping_sub(1) < self.scale.most).then(|| count * self.item_size)
    }

    /// Moves all of `count` items. `typed` is the first byte of the first.
    ///
    /// # Safety
    /// The plan must be for this many items, and both sides must be valid for them.
    #[inline(always)]
    pub unsafe fn transfer_items(&self, typed: *mut u8, packed: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.root {
                Some(kernel) => kernel.run(typed, packed, 0, count * self.iterations_per_item),
                None => self.transfer(typed, packed, 0..count * self.item_size),
            }
        }
    }

    /// Moves `bytes` of the stream, which are not empty. `packed` is the place of the first of them.
    ///
    /// # Safety
    /// The bytes must be whole leaves of items that the plan is for, and both sides must be valid for them.
    #[inline(never)]
    pub(super) unsafe fn transfer(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) {
        let (root, work) = (self.scale.root(), (self.task, self.scale.abi, self.target));
        // SAFETY: the caller's promise, and the kernels were chosen for this form.
        unsafe { direct::transfer(&root, work, self.kernels(), (typed, packed), bytes) }
    }

    pub(super) fn root(&self) -> Subform<'_> {
        self.scale.root()
    }

    #[inline]
    pub(super) fn kernels(&self) -> Kernels<'_> {
        Kernels { root: self.root.as_ref().map(|kernel| (self.root().id, kernel)), parts: &self.parts }
    }

    /// Names the routines of all its kernels.
    pub(super) fn names(&self, visit: &mut dyn FnMut(&'static str)) {
        self.root.iter().chain(self.parts.iter().flatten()).for_each(|kernel| kernel.names(visit));
    }
}
