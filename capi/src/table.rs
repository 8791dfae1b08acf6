//! Values behind handles. A lookup takes no lock and counts no reference.
//!
//! A handle is a serial number above a slot's index. Slots are reused, but serials keep counting, even across
//! [`Table::clear`], so a stale handle matches nothing.

use std::alloc::{self, Layout};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The slots that need neither an allocation nor a pointer to find them.
const NEAR: usize = 1024;

/// All zeros is a vacant slot.
struct Slot<T> {
    /// One more than the occupant's serial, or zero.
    stamp: AtomicU32,
    /// In a vacant slot, what `Ledger::vacant` becomes once the slot is taken.
    next_vacant: AtomicU32,
    value: UnsafeCell<MaybeUninit<T>>,
}

struct Ledger {
    last_serial: u32,
    /// The slots from this index on have not been occupied yet.
    fresh: u32,
    /// One more than the index that was vacated last, or zero.
    vacant: u32,
    occupied: u32,
}

/// The index and the serial take `HALF` bits of a handle each.
pub struct Table<T, const HALF: u32> {
    near: [Slot<T>; NEAR],
    /// Chunk `k` holds the 2^k slots from index 2^k.
    far: [AtomicPtr<Slot<T>>; 32],
    ledger: Mutex<Ledger>,
}

// SAFETY: a value is written under the lock before its stamp is released, and is only shared after that.
unsafe impl<T: Send + Sync, const HALF: u32> Sync for Table<T, HALF> {}

impl<T, const HALF: u32> Table<T, HALF> {
    const MASK: u32 = u32::MAX >> (32 - HALF);

    pub const fn new() -> Self {
        Self {
            // SAFETY: all zeros is a vacant slot.
            near: unsafe { std::mem::zeroed() },
            far: [const { AtomicPtr::new(ptr::null_mut()) }; 32],
            ledger: Mutex::new(Ledger { last_serial: 0, fresh: 0, vacant: 0, occupied: 0 }),
        }
    }

    /// # Safety
    /// The handle must not be removed, nor the table cleared, while the call runs or the result is in use.
    #[inline(always)]
    pub unsafe fn get(&self, handle: u64) -> Option<&T> {
        // SAFETY: the stamp shows that the value was written, and the caller keeps it there.
        self.occupied_slot(handle).map(|slot| unsafe { (*slot.value.get()).assume_init_ref() })
    }

    /// As [`Self::get`], in fewer registers: it finds only the values in the first slots.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    pub unsafe fn get_near(&self, handle: u64) -> Option<&T> {
        // SAFETY: the caller's promise.
        (((handle as u32 & Self::MASK) as usize) < NEAR).then(|| unsafe { self.get(handle) })?
    }

    /// `None` if there is no room.
    pub fn insert(&self, value: T) -> Option<u64> {
        let mut ledger = self.lock();
        // Serial zero is for permanent values, and the highest would have no stamp.
        let serial = if ledger.last_serial < Self::MASK - 1 { ledger.last_serial + 1 } else { 1 };
        ledger.last_serial = serial;
        self.occupy(&mut ledger, serial, value)
    }

    /// Inserts a value whose handle is just its index: these count from zero in a cleared table.
    pub fn insert_permanent(&self, value: T) -> Option<u64> {
        self.occupy(&mut self.lock(), 0, value)
    }

    pub fn remove(&self, handle: u64) -> Option<T> {
        let mut ledger = self.lock();
        let slot = self.occupied_slot(handle)?;
        slot.next_vacant.store(ledger.vacant, Relaxed);
        ledger.vacant = (handle as u32 & Self::MASK) + 1;
        ledger.occupied -= 1;
        slot.take()
    }

    /// Drops every value and gives back all memory.
    pub fn clear(&self) {
        self.clear_locked(&mut self.lock());
    }

    /// Gives back all memory if no value is left.
    pub fn shrink(&self) {
        let mut ledger = self.lock();
        if ledger.occupied == 0 {
            self.clear_locked(&mut ledger);
        }
    }

    fn clear_locked(&self, ledger: &mut Ledger) {
        (0..ledger.fresh).filter_map(|index| self.slot(index)?.take()).for_each(drop);
        for (order, chunk) in self.far.iter().enumerate() {
            let chunk = chunk.swap(ptr::null_mut(), Relaxed);
            if let (false, Some(layout)) = (chunk.is_null(), Self::chunk_layout(order)) {
                // SAFETY: `fresh_slot` allocated it with this layout, and `get`'s callers hold nothing now.
                unsafe { alloc::dealloc(chunk.cast(), layout) };
            }
        }
        *ledger = Ledger { fresh: 0, vacant: 0, occupied: 0, ..*ledger };
    }

    fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn occupy(&self, ledger: &mut Ledger, serial: u32, value: T) -> Option<u64> {
        let index = ledger.vacant.checked_sub(1).unwrap_or(ledger.fresh);
        let slot = if ledger.vacant == 0 { self.fresh_slot(ledger)? } else { self.slot(index)? };
        if ledger.vacant != 0 {
            ledger.vacant = slot.next_vacant.load(Relaxed);
        }
        ledger.occupied += 1;
        // SAFETY: the slot is vacant, so nobody reads it, and the lock keeps other writers out.
        unsafe { (*slot.value.get()).write(value) };
        slot.stamp.store(serial + 1, Release);
        Some(u64::from(serial) << HALF | u64::from(index))
    }

    fn fresh_slot(&self, ledger: &mut Ledger) -> Option<&Slot<T>> {
        let index = Some(ledger.fresh).filter(|&index| index < Self::MASK)?;
        if self.slot(index).is_none() {
            let order = index.ilog2() as usize;
            // SAFETY: a slot is never of size zero.
            self.far[order].store(unsafe { alloc::alloc_zeroed(Self::chunk_layout(order)?) }.cast(), Release);
        }
        self.slot(index).inspect(|_| ledger.fresh += 1)
    }

    fn chunk_layout(order: usize) -> Option<Layout> {
        Layout::array::<Slot<T>>(1 << order).ok()
    }

    #[inline(always)]
    fn occupied_slot(&self, handle: u64) -> Option<&Slot<T>> {
        let slot = self.slot(handle as u32 & Self::MASK)?;
        (u64::from(slot.stamp.load(Acquire)) == (handle >> HALF) + 1).then_some(slot)
    }

    #[inline(always)]
    fn slot(&self, index: u32) -> Option<&Slot<T>> {
        if let Some(slot) = self.near.get(index as usize) {
            return Some(slot);
        }
        std::hint::cold_path();
        let order = index.ilog2();
        let chunk = self.far[order as usize].load(Acquire);
        // SAFETY: a chunk has 2^order slots, and lives until the table is cleared.
        (!chunk.is_null()).then(|| unsafe { &*chunk.add((index - (1 << order)) as usize) })
    }
}

impl<T> Slot<T> {
    /// Only under the table's lock.
    fn take(&self) -> Option<T> {
        (self.stamp.load(Relaxed) != 0).then(|| {
            self.stamp.store(0, Relaxed);
            // SAFETY: the stamp showed that the value was written, and clearing it made this the only owner.
            unsafe { (*self.value.get()).assume_init_read() }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<const HALF: u32>(table: &Table<u32, HALF>, handle: u64) -> Option<u32> {
        // SAFETY: each test has its table to itself.
        unsafe { table.get(handle) }.copied()
    }

    #[test]
    fn a_full_table_refuses_and_reuses_vacated_slots() {
        let table = Table::<u32, 12>::new();
        let handles: Vec<_> = (0..).map_while(|value| table.insert(value)).collect();
        assert_eq!(handles.len(), 4095);
        assert!((0..).zip(&handles).all(|(value, &handle)| read(&table, handle) == Some(value)));

        assert_eq!(table.remove(handles[3000]), Some(3000));
        let reused = table.insert(7).unwrap();
        assert_eq!(reused % 4096, 3000);
        assert_eq!((read(&table, reused), read(&table, handles[3000])), (Some(7), None));
        assert_eq!(table.insert(8), None);
        table.clear();
    }

    #[test]
    fn serials_wrap_without_yielding_a_permanent_or_oversized_handle() {
        let table = Table::<u32, 4>::new();
        for value in 0..100 {
            let handle = table.insert(value).unwrap();
            assert!((16..256).contains(&handle));
            assert_eq!(table.remove(handle), Some(value));
            assert!((0..512).chain([u64::MAX]).all(|handle| read(&table, handle).is_none()));
        }
    }
}
