//! The tiers. A type's transfers run directly from its tree until a plan is repaid, and then rival plans are measured.

mod choose;
mod cost;
mod crossing;
mod direct;
mod explain;
mod items;
mod lists;
mod planned;
mod race;
mod segments;
mod staged;
mod strategy;
mod task;
mod uncached;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) use crossing::rows_share_lines;
use direct::Kernels;
pub(crate) use direct::nest_of;
pub use explain::Explanation;
use planned::{Plan, Scale};
use race::Slot;
pub use strategy::Strategy;
pub(crate) use task::Task;

use crate::form::{Branch, Form, normalise};
use crate::heap::Arc;
use crate::kernel::{Direction, Isa, Target, cache};
use crate::tree::Node;
use crate::{Error, Result, check};

/// An item with a description and a size above these gains nothing from a plan for several items.
const LARGE_ITEM: (u32, u64) = (512, 4096);

/// A transfer that does not repay a plan by itself gets one once the type has lost this many times the plan's cost.
/// So a type that is freed just then has spent little on it.
const PATIENCE: u32 = 3;

/// What a type keeps for its transfers.
#[derive(Default)]
pub(crate) struct Plans {
    /// For one item, which does not depend on the extent, and for several.
    caches: [Link; 2],
    /// The cycles that plans would have saved so far, less what planning has cost. Threads may lose each other's
    /// updates, which only delays a plan.
    credit: AtomicU32,
    pub cap: Option<Isa>,
    pub strategy: Option<Strategy>,
}

type Link = OnceLock<Arc<Cache>>;

/// One entry of a list that only grows. The first is for copies that stay in the processor's cache.
#[derive(Default)]
struct Cache {
    task: Task,
    /// Whether it is for counts whose stream does not fit that cache, where other rivals win.
    is_large: bool,
    /// By direction.
    slots: [Slot; 2],
    /// Only the list for one item has forms.
    form: OnceLock<Arc<Form>>,
    next: Link,
}

/// A task on some items of a type that has data. The count and the task have been checked.
#[derive(Clone, Copy)]
pub(crate) struct Job<'t> {
    pub plans: &'t Plans,
    pub tree: &'t Node,
    pub count: usize,
    pub task: Task,
    pub direction: Direction,
}

/// Fills `cell` unless another thread is first. Nobody waits while a value is made. `None` if there is no memory.
fn filled<T>(cell: &OnceLock<Arc<T>>, make: impl FnOnce() -> Option<T>) -> Option<&Arc<T>> {
    cell.get().or_else(|| {
        let value = Arc::try_new(make()?).ok()?;
        Some(cell.get_or_init(|| value))
    })
}

/// Clones share their plans, unless there is no memory for that.
impl Clone for Plans {
    fn clone(&self) -> Self {
        self.caches.iter().for_each(|head| _ = filled(head, || Some(Cache::default())));
        Self { caches: self.caches.clone(), credit: self.credit.load(Relaxed).into(), ..*self }
    }
}

impl Plans {
    pub fn limited(cap: Option<Isa>, strategy: Option<Strategy>) -> Self {
        Self { cap, strategy, ..Self::default() }
    }

    /// For a type that is one item of this one, with other bounds or at another place.
    #[inline]
    pub fn for_wrapper(&self) -> Self {
        let is_shared = self.cap.is_none() && self.strategy.is_none();
        Self {
            caches: [if is_shared { self.caches[0].clone() } else { Link::new() }, Link::new()],
            ..Self::default()
        }
    }

    /// The plan for copies, if its race is over.
    #[inline(always)]
    pub fn ready(&self, direction: Direction, count: usize) -> Option<&Plan> {
        Some(self.caches[usize::from(count > 1)].get()?.slots[direction as usize].winner.get()?)
    }

    #[inline(always)]
    fn find(&self, is_several: bool, task: Task, is_large: bool) -> Option<&Cache> {
        let mut caches =
            std::iter::successors(self.caches[usize::from(is_several)].get(), |cache| cache.next.get());
        Some(caches.find(|cache| cache.task == task && cache.is_large == is_large)?)
    }

    fn find_or_add(&self, is_several: bool, task: Task, is_large: bool) -> Option<&Cache> {
        let mut cache = filled(&self.caches[usize::from(is_several)], || Some(Cache::default()))?;
        while cache.task != task || cache.is_large != is_large {
            cache = filled(&cache.next, || Some(Cache { task, is_large, ..Cache::default() }))?;
        }
        Some(cache)
    }
}

impl<'t> Job<'t> {
    /// Does the task on `bytes` of the stream, which are not empty. `typed` is the first byte of the first item, and
    /// `packed` is the place of the first of the bytes.
    ///
    /// # Safety
    /// The bytes must lie within the items, and be whole elements unless this is a copy. Both sides must be valid for
    /// them and must not overlap. A reduction also reads its destination.
    #[inline]
    pub unsafe fn transfer(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.goes_by_item() {
                return self.transfer_by_item(typed, packed, bytes);
            } else if self
                .slot()
                .is_some_and(|slot| self.transfer_planned(slot, typed, packed, bytes.clone()))
            {
                return;
            }
            let target = self.target();
            let is_repaid = self.earns(cost::saved_by_plan(self.tree, self.count, bytes.len(), target));
            if !(is_repaid
                && self.open().is_some_and(|slot| self.transfer_planned(slot, typed, packed, bytes.clone())))
            {
                let work = (self.task, self.tree.dialect.abi, target);
                direct::transfer(&self.branch(), work, Kernels::default(), (typed, packed), bytes);
            }
        }
    }

    /// Returns `false` if no plan is to be had. The contract is that of [`Self::transfer`].
    #[inline(never)]
    unsafe fn transfer_planned(
        &self,
        slot: &Slot,
        typed: *mut u8,
        packed: *mut u8,
        bytes: Range<usize>,
    ) -> bool {
        // SAFETY: the caller's promise, and the slot's plans are for these items.
        slot.serve(self, bytes.len(), |plan| unsafe {
            match bytes.len() == self.size() {
                true => plan.transfer_items(typed, packed, self.count),
                false => plan.transfer(typed, packed, bytes.clone()),
            }
        })
    }

    /// The contract is that of [`Self::transfer`].
    #[inline(never)]
    unsafe fn transfer_by_item(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) {
        let (one, size) = (Self { count: 1, ..*self }, self.item_size());
        for item in bytes.start / size..bytes.end.div_ceil(size) {
            let (start, end) = (bytes.start.max(item * size), bytes.end.min((item + 1) * size));
            let typed = typed.wrapping_offset((item as i64 * self.tree.extent()) as isize);
            // SAFETY: these are some of the caller's bytes.
            unsafe {
                one.transfer(typed, packed.add(start - bytes.start), start - item * size..end - item * size)
            };
        }
    }

    /// Refuses the first value in `bytes` of an external32 stream that does not fit.
    ///
    /// # Safety
    /// As [`Self::transfer`], but only the source need be valid.
    pub unsafe fn scan(&self, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) -> Result<()> {
        let (abi, sides) = (self.tree.dialect.abi, (typed, packed));
        // SAFETY: the caller's promise, and both layouts are these items in the task's view.
        unsafe {
            match self.known_form().map(|form| (form, form.items(self.count, self.tree.extent()))) {
                Some((form, items)) => task::scan(&form.with(&items), abi, self.direction, sides, bytes),
                None => task::scan(&self.branch(), abi, self.direction, sides, bytes),
            }
        }
    }

    /// Makes every plan that these transfers could come to need. Returns the one that leads, unless they are to run directly.
    pub fn prepare(&self) -> Result<Option<Arc<Plan>>> {
        if self.goes_by_item() {
            return Self { count: 1, ..*self }.prepare();
        } else if self.strategies().is_empty() {
            return Ok(None);
        }
        let leader = self.added_slot().and_then(|slot| slot.prepare(self));
        leader.map(Some).ok_or(Error::OutOfMemory { length: self.tree.summary.entries as usize })
    }

    /// Makes the first plan, whether or not it is repaid. It waits for no other thread.
    #[cfg(feature = "rayon")]
    pub fn plan_now(&self) {
        Self { count: if self.goes_by_item() { 1 } else { self.count }, ..*self }.open();
    }

    /// Whether the items are proven to name no byte twice.
    pub fn is_disjoint(&self) -> bool {
        let reach = |form: &Arc<Form>| form.with(&form.items(self.count, self.tree.extent())).reach();
        self.form().and_then(reach).is_some_and(|reach| reach.is_disjoint)
    }

    /// The items as they were built.
    #[inline(always)]
    pub fn branch(&self) -> Branch<'t> {
        Branch::new(self.tree, self.count as u64, self.task.view())
    }

    #[inline(always)]
    pub fn target(&self) -> Target {
        Target::new(self.plans.cap, self.direction)
    }

    #[inline]
    fn item_size(&self) -> usize {
        self.task.view().size(self.tree) as usize
    }

    #[inline]
    fn size(&self) -> usize {
        self.count * self.item_size()
    }

    #[inline]
    fn is_large(&self) -> bool {
        cache::exceeds_private(self.size())
    }

    /// Whether several items use the plan of one. Items that share cache lines are better moved together.
    #[inline]
    fn goes_by_item(&self) -> bool {
        self.count > 1
            && self.tree.summary.entries > LARGE_ITEM.0
            && self.tree.size() > LARGE_ITEM.1
            && self.tree.extent().unsigned_abs() >= cache::LINE as u64
    }

    /// Notes that planning would have `saved` so many cycles, and says whether it is now repaid.
    #[inline(always)]
    fn earns(&self, saved: u32) -> bool {
        let (cost, credit) = (
            cost::of_planning(self.tree, self.target()),
            self.plans.credit.load(Relaxed).saturating_add(saved),
        );
        let is_repaid = saved >= cost || credit >= cost.saturating_mul(PATIENCE);
        self.plans.credit.store(
            if is_repaid { (credit - cost).min(cost.saturating_mul(PATIENCE - 1)) } else { credit },
            Relaxed,
        );
        self.plans.strategy.map_or(is_repaid, |fixed| fixed != Strategy::Direct)
    }

    fn strategies(&self) -> &'t [Strategy] {
        match &self.plans.strategy {
            Some(Strategy::Direct) => &[],
            Some(fixed) => std::slice::from_ref(fixed),
            None => Strategy::offered(),
        }
    }

    #[inline(always)]
    fn slot(&self) -> Option<&'t Slot> {
        Some(
            &self.plans.find(self.count > 1, self.task, self.count > 1 && self.is_large())?.slots
                [self.direction as usize],
        )
    }

    fn added_slot(&self) -> Option<&'t Slot> {
        Some(
            &self.plans.find_or_add(self.count > 1, self.task, self.count > 1 && self.is_large())?.slots
                [self.direction as usize],
        )
    }

    #[cold]
    fn open(&self) -> Option<&'t Slot> {
        self.added_slot().filter(|slot| slot.open(self).is_some())
    }

    #[inline]
    fn known_form(&self) -> Option<&'t Arc<Form>> {
        self.plans.find(false, self.task, false)?.form.get()
    }

    fn form(&self) -> Option<&'t Arc<Form>> {
        filled(&self.plans.find_or_add(false, self.task, false)?.form, || {
            normalise(self.tree, self.task.view())
        })
    }

    /// A plan for every count that shares this one's slot.
    fn plan(&self, strategy: Strategy) -> Option<Arc<Plan>> {
        let addressable = || check::most_items(self.tree, self.item_size().max(self.tree.size() as usize));
        let most = match self.count {
            1 => 1,
            _ if self.is_large() => addressable(),
            _ => addressable().min(cache::private() / self.item_size()),
        };
        let scale = Scale::new(self.form()?, self.tree.dialect.abi, most, self.tree.extent())?;
        let widest = self.target();
        Plan::new(&scale, self.task, widest.allowing(widest.may_mask, true, self.is_large()), strategy)
    }
}
