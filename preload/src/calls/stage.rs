//! The buffers that hold packed messages. All of them together have a bound, and some are kept for the next call.

use std::alloc::{Layout, alloc, dealloc};
use std::ffi::c_int;
use std::ptr::NonNull;
use std::sync::Mutex;

use crate::locked;
use crate::types::Data;
use crate::words::Handle;

pub const LARGEST: usize = 64 << 20;
const MOST_IN_ALL: usize = 256 << 20;
const MOST_IDLE: usize = 128 << 20;
/// A message this short is about as large as its request, and the allocator serves it faster than a shared pool can.
const UNPOOLED: usize = 1024;
/// Sizes in the pool are powers of two from this one.
const SMALLEST: usize = 4096;
const SIZES: usize = (LARGEST / SMALLEST).ilog2() as usize + 1;

const SHORT: Layout = Layout::new::<[u64; UNPOOLED / 8]>();

/// An idle buffer starts with the next one of its size.
struct Idle(Option<NonNull<Idle>>);

// SAFETY: a list owns its buffers.
unsafe impl Send for Idle {}

struct Pool {
    lists: [Idle; SIZES],
    idle: usize,
    in_use: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { lists: [const { Idle(None) }; _], idle: 0, in_use: 0 });

fn layout(class: usize) -> Layout {
    // SAFETY: the size is at most `LARGEST`, and the alignment is a power of two.
    unsafe { Layout::from_size_align_unchecked(SMALLEST << class, 64) }
}

impl Pool {
    fn pop(&mut self, class: usize) -> Option<NonNull<Idle>> {
        let first = self.lists[class].0?;
        // SAFETY: see `Idle`.
        self.lists[class] = unsafe { first.read() };
        self.idle -= layout(class).size();
        Some(first)
    }

    #[cold]
    fn allocate(&mut self, class: usize) -> Option<NonNull<Idle>> {
        let room = MOST_IN_ALL.checked_sub(self.in_use + layout(class).size())?;
        self.trim(room);
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc(layout(class)) }.cast())
    }

    /// Frees idle buffers, the largest first, until at most so many `bytes` are left.
    #[cold]
    fn trim(&mut self, bytes: usize) {
        for class in (0..SIZES).rev() {
            while self.idle > bytes
                && let Some(buffer) = self.pop(class)
            {
                // SAFETY: it was allocated with this layout, and is in no list.
                unsafe { dealloc(buffer.as_ptr().cast(), layout(class)) };
            }
        }
    }
}

pub struct Stage {
    start: NonNull<Idle>,
    /// Its size in the pool, if it is from there.
    class: Option<usize>,
}

// SAFETY: it owns its buffer.
unsafe impl Send for Stage {}

impl Stage {
    /// Room for so many `bytes`, unless that would pass a bound or there is no memory.
    #[inline]
    pub fn new(bytes: usize) -> Option<Self> {
        if bytes <= UNPOOLED {
            // SAFETY: the size is not zero.
            return Some(Self { start: NonNull::new(unsafe { alloc(SHORT) }.cast())?, class: None });
        }
        let class =
            (bytes <= LARGEST).then(|| bytes.div_ceil(SMALLEST).next_power_of_two().ilog2() as usize)?;
        let mut pool = locked(&POOL);
        let start = pool.pop(class).or_else(|| pool.allocate(class))?;
        pool.in_use += layout(class).size();
        Some(Self { start, class: Some(class) })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr().cast()
    }

    /// The first so many `bytes`, as the arguments of a call.
    pub fn data(&self, bytes: usize, packed: Handle) -> Data {
        Data { buffer: self.start(), count: (bytes as c_int).into(), datatype: packed }
    }
}

impl Drop for Stage {
    #[inline]
    fn drop(&mut self) {
        let Some(class) = self.class else {
            // SAFETY: it was allocated with this layout.
            return unsafe { dealloc(self.start(), SHORT) };
        };
        let (mut pool, size) = (locked(&POOL), layout(class).size());
        // SAFETY: the buffer is this stage's own, and is large and aligned enough.
        unsafe { self.start.write(std::mem::replace(&mut pool.lists[class], Idle(Some(self.start)))) };
        (pool.idle, pool.in_use) = (pool.idle + size, pool.in_use - size);
        if pool.idle > MOST_IDLE {
            pool.trim(MOST_IDLE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_bounded_and_used_again() {
        assert!(Stage::new(LARGEST + 1).is_none());
        let largest: Vec<_> = std::iter::from_fn(|| Stage::new(LARGEST / 2 + 1)).take(100).collect();
        assert_eq!(largest.len(), MOST_IN_ALL / LARGEST);
        assert!(Stage::new(UNPOOLED + 1).is_none());
        drop(largest);
        assert_eq!(locked(&POOL).idle, MOST_IDLE);

        // Idle buffers give way to those of another size.
        let smaller: Vec<_> = std::iter::from_fn(|| Stage::new(LARGEST / 8)).take(100).collect();
        assert_eq!((smaller.len(), locked(&POOL).idle), (8 * MOST_IN_ALL / LARGEST, 0));
        drop(smaller);

        let first = Stage::new(UNPOOLED + 1).unwrap().start();
        assert_eq!(Stage::new(SMALLEST).unwrap().start(), first);
    }
}
