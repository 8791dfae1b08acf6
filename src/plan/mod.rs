//! From a tree to kernels: normalising, choosing, and seeking. [`Plans`] keeps what a type has repaid so far.

mod choose;
mod copy;
mod direct;
mod effort;
pub(crate) mod elementwise;
mod explain;
pub(crate) mod form;
mod interchange;
mod items;
mod nest;
mod normalise;
mod period;
mod reach;
pub(crate) mod segments;
mod simplify;
mod uncached;
mod walk;

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use copy::{Counts, Plan};
use effort::Effort;
pub use explain::Explanation;
use form::Form;
use normalise::{View, normalise};

use crate::kernel::{Direction, Isa, Target};
use crate::tree::Node;
use crate::{Result, check};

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
    /// By direction. Nobody waits for these.
    stages: [Mutex<Box<[MaybeUninit<u8>]>>; 2],
}

pub(crate) type BandStage<'p> = MutexGuard<'p, Box<[MaybeUninit<u8>]>>;

/// The plans of one type. Its methods need a type with data, and a count that has been checked.
#[derive(Default)]
pub(crate) struct Plans {
    cache: OnceLock<crate::heap::Arc<Cache>>,
    used: AtomicBool,
    cap: Option<Isa>,
}

impl Clone for Plans {
    fn clone(&self) -> Self {
        if self.cache.get().is_none()
            && let Ok(cache) = crate::heap::try_share(Cache::default())
        {
            _ = self.cache.set(cache);
        }
        Self { cache: self.cache.clone(), used: true.into(), cap: self.cap }
    }
}

impl Plans {
    pub fn capped(cap: Isa) -> Self {
        Self { cap: Some(cap), ..Self::default() }
    }

    fn cache(&self) -> &crate::heap::Arc<Cache> {
        self.cache.get_or_init(Default::default)
    }

    /// A form in bytes whose stream starts with that of `count` items.
    #[inline]
    pub fn form(&self, tree: &Node, count: usize) -> Result<&Arc<Form>> {
        let ready = self.cache.get().and_then(|cache| cache.forms[usize::from(count > 1)].get());
        ready.map_or_else(|| self.new_form(tree, count), Ok)
    }

    fn new_form(&self, tree: &Node, count: usize) -> Result<&Arc<Form>> {
        let [one, several] = &self.cache().forms;
        let item = cached(one, || normalise(tree, View::Bytes, Effort::Everything))?;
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

    /// Whether a transfer has come before this one.
    fn was_used(&self) -> bool {
        let was_used = self.used.load(Ordering::Relaxed);
        if !was_used {
            self.used.store(true, Ordering::Relaxed);
        }
        was_used
    }

    /// Plans as much as `bytes` of the stream repay, and moves them.
    ///
    /// # Safety
    /// As [`Plan::run`], for `count` items.
    pub unsafe fn run(
        &self,
        tree: &Node,
        direction: Direction,
        count: usize,
        (typed, packed): (*mut u8, *mut u8),
        bytes: Range<usize>,
    ) -> Result<()> {
        let target = Target::new(self.cap, direction);
        // A transfer that is out of cache repays a plan whatever its shape.
        let is_simple =
            bytes.len() == count * tree.size() as usize && bytes.len() < uncached::SMALLEST_STREAM;
        // SAFETY: the caller's promise, and each plan is for these items.
        unsafe {
            if self.was_used() {
                self.lasting(tree, direction, count)?.run(typed, packed, bytes);
            } else if !(is_simple && direct::run(tree, count, target, typed, packed)) {
                let effort = Effort::of_first(tree, bytes.len() as u64, target);
                let form = Form::repeat(count, tree.extent(), normalise(tree, View::Bytes, effort)?);
                Plan::new(tree, form, target, effort).run(typed, packed, bytes);
            }
        }
        Ok(())
    }

    /// Room for a band of rows, if the plan crosses them and no other thread is using that room.
    pub fn band_stage(
        &self,
        tree: &Node,
        direction: Direction,
        count: usize,
    ) -> Result<Option<BandStage<'_>>> {
        let Some(bytes) = interchange::band_bytes(self.form(tree, count)?) else { return Ok(None) };
        let Ok(mut stage) = self.cache().stages[direction as usize].try_lock() else { return Ok(None) };
        if stage.len() < bytes {
            *stage = Box::new_uninit_slice(bytes);
        }
        Ok(Some(stage))
    }

    /// Whether `count` items are proven to name no byte twice.
    #[cfg(feature = "rayon")]
    pub fn is_disjoint(&self, tree: &Node, count: usize) -> Result<bool> {
        Ok(Form::repeat(count, tree.extent(), self.form(tree, 1)?.clone()).reach().is_disjoint)
    }

    pub fn explain(&self, tree: &Node, direction: Direction, count: usize) -> Result<Explanation> {
        let form = Form::repeat(count, tree.extent(), self.form(tree, 1)?.clone());
        Ok(Explanation::new(&form, self.lasting(tree, direction, count)?, count))
    }
}
