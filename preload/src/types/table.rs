//! A map from the handles of live types, which is read without a lock.
//!
//! A key keeps its place until it is removed. A type cannot die while a call uses it, so a reader that has found the
//! key can then read the value. Full buckets overflow into a tree, which grows with the most types that live at once.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicIsize, AtomicPtr};
use std::sync::{Mutex, OnceLock};

use triomphe::UniqueArc;

use crate::words::Handle;

const ROOT_BITS: u32 = 8;
const BRANCH_BITS: u32 = 4;
const FREE: isize = 0;

pub struct Table<T> {
    roots: [Bucket<T>; 1 << ROOT_BITS],
    inserting: Mutex<()>,
}

#[repr(align(64))]
struct Bucket<T> {
    places: [(AtomicIsize, AtomicPtr<T>); 3],
    overflow: OnceLock<UniqueArc<[Self; 1 << BRANCH_BITS]>>,
}

impl<T> Bucket<T> {
    const fn new() -> Self {
        let places = [const { (AtomicIsize::new(FREE), AtomicPtr::new(std::ptr::null_mut())) }; _];
        Self { places, overflow: OnceLock::new() }
    }
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self { roots: [const { Bucket::new() }; _], inserting: Mutex::new(()) }
    }

    /// The first place on the path of `handle` that holds `key`. With `grows`, the path never ends.
    #[inline(always)]
    fn find(&self, handle: Handle, key: isize, grows: bool) -> Option<&(AtomicIsize, AtomicPtr<T>)> {
        let mut path = handle.mixed().rotate_left(ROOT_BITS);
        let mut bucket = &self.roots[path as usize % (1 << ROOT_BITS)];
        loop {
            if let Some(place) = bucket.places.iter().find(|place| place.0.load(Acquire) == key) {
                return Some(place);
            } else if grows && bucket.overflow.get().is_none() {
                let _ = bucket.overflow.set(UniqueArc::try_new([const { Bucket::new() }; _]).ok()?);
            }
            path = path.rotate_left(BRANCH_BITS);
            bucket = &bucket.overflow.get()?[path as usize % (1 << BRANCH_BITS)];
        }
    }

    /// The handle must not be zero.
    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<*mut T> {
        Some(self.find(handle, handle.0, false)?.1.load(Relaxed))
    }

    /// Stores what `make` gives, unless the handle has a value or another thread is inserting.
    ///
    /// It never waits, since `make` calls the MPI, whose locks the other thread may hold.
    pub fn try_insert(&self, handle: Handle, make: impl FnOnce() -> Option<*mut T>) -> Option<()> {
        let _alone = self.inserting.try_lock().ok()?;
        if self.get(handle).is_none() {
            let (key, value) = self.find(handle, FREE, true)?;
            value.store(make()?, Relaxed);
            key.store(handle.0, Release);
        }
        Some(())
    }

    /// No other thread may be using this handle.
    #[inline]
    pub fn remove(&self, handle: Handle) -> Option<*mut T> {
        let (key, value) = self.find(handle, handle.0, false)?;
        let removed = value.load(Relaxed);
        key.store(FREE, Release);
        Some(removed)
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::without_provenance_mut;

    use super::*;

    #[test]
    fn threads_see_their_own_keys_while_others_come_and_go() {
        let table = Table::<u8>::new();
        let churn = |thread: isize| {
            let handles = || (1..5000).map(move |index| Handle(index * 64 + thread * 16));
            for round in 1..4 {
                let value = |handle: Handle| without_provenance_mut(handle.0 as usize + round);
                for handle in handles() {
                    assert_eq!(table.get(handle), None);
                    while table.try_insert(handle, || Some(value(handle))).is_none() {}
                }
                assert!(handles().all(|handle| table.get(handle) == Some(value(handle))));
                assert!(handles().all(|handle| table.remove(handle) == Some(value(handle))));
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|thread| _ = scope.spawn(move || churn(thread))));
    }

    #[test]
    fn the_first_value_stays() {
        let (table, [first, second]) = (Table::<u8>::new(), [8, 16].map(without_provenance_mut));
        assert_eq!(table.try_insert(Handle(5), || None), None);
        assert_eq!([first, second].map(|value| table.try_insert(Handle(5), || Some(value))), [Some(()); 2]);
        assert_eq!((table.remove(Handle(5)), table.get(Handle(5))), (Some(first), None));
    }
}
