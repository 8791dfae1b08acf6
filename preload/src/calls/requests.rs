//! The staged messages that are in flight, by the handles of the MPI's own requests.
//!
//! A call takes its requests' entries out of the table, and puts back those that live on. So when the MPI frees a
//! request and gives its handle to another thread, no old entry is found under it. Entries are linked through
//! themselves, since a completion call cannot be passed on for lack of memory.

use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use dtpack::Direction;
use triomphe::{Arc, UniqueArc};

use super::Mpi;
use super::point::{Earlier, Start};
use super::stage::Stage;
use crate::locked;
use crate::queries::{self, Outcome};
use crate::types::{Translation, Typed};
use crate::words::{Array, Handle};

const CHAIN_BITS: u32 = 12;

static TABLE: Mutex<[Chain; 1 << CHAIN_BITS]> = Mutex::new([const { Chain::EMPTY }; _]);
/// The number of entries there, which changes only under its lock.
static LENGTH: AtomicUsize = AtomicUsize::new(0);

#[inline(always)]
pub fn are_none() -> bool {
    LENGTH.load(Relaxed) == 0
}

pub struct Pending {
    pub request: Handle,
    pub comm: Handle,
    pub direction: Direction,
    /// Whether it has been started, and not yet seen to be complete.
    pub is_active: bool,
    pub start: Start,
    /// While a call holds it, what `MPI_ERROR` in its status was before, and then what the call wrote there.
    pub earlier_error: Earlier,
    pub error: Option<c_int>,
    /// Its place among the requests of the call that holds it.
    pub index: usize,
    /// The program may free its type meanwhile.
    translation: Arc<Translation>,
    buffer: *mut u8,
    count: usize,
    bytes: usize,
    stage: Stage,
    next: Chain,
}

// SAFETY: MPI lets any thread complete a request, and so use its buffer.
unsafe impl Send for Pending {}

pub type Entry = UniqueArc<Pending>;

impl Pending {
    #[inline(always)]
    pub fn new(typed: Typed, stage: Stage, direction: Direction, comm: Handle) -> Option<Entry> {
        let Typed { translation, buffer, count, bytes } = typed;
        let (translation, request, next) = (translation.clone_arc(), Handle(0), Chain::EMPTY);
        let pending = Self {
            request,
            comm,
            direction,
            is_active: false,
            start: Start::AtOnce,
            earlier_error: Earlier::uninit(),
            error: None,
            index: 0,
            translation,
            buffer,
            count,
            bytes,
            stage,
            next,
        };
        UniqueArc::try_new(pending).ok()
    }

    fn typed(&self) -> Typed<'_> {
        Typed {
            translation: self.translation.borrow_arc(),
            buffer: self.buffer,
            count: self.count,
            bytes: self.bytes,
        }
    }

    pub fn awaits_data(&self) -> bool {
        self.is_active && self.direction == Direction::Unpack
    }

    /// # Safety
    /// The program must be starting the request.
    pub unsafe fn begin(&mut self, mpi: Mpi) -> Outcome {
        if self.direction == Direction::Pack {
            // SAFETY: the caller's promise.
            unsafe { mpi.pack(self.typed(), &self.stage) }?;
        }
        self.is_active = true;
        Ok(())
    }

    /// # Safety
    /// The request must be complete, with this `code`. If it [awaits data](Self::awaits_data), `status` must be its own.
    pub unsafe fn finish(&mut self, mpi: Mpi, code: c_int, status: *const c_int) -> Outcome {
        let (awaits_data, mut was_cancelled) = (self.awaits_data(), 0);
        self.is_active = false;
        // SAFETY: the caller's promise.
        unsafe {
            if !awaits_data
                || queries::was_cancelled(status, &mut was_cancelled).map(|()| was_cancelled != 0)?
            {
                return Ok(());
            }
            mpi.unpack_arrived((self.typed(), self.comm), &self.stage, code, status)
        }
    }
}

/// A stack of entries.
#[derive(Default)]
pub struct Chain(Option<Entry>);

impl Chain {
    pub const EMPTY: Self = Self(None);

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn push(&mut self, mut entry: Entry) {
        entry.next = std::mem::take(self);
        self.0 = Some(entry);
    }

    pub fn pop(&mut self) -> Option<Entry> {
        let mut first = self.0.take()?;
        *self = std::mem::take(&mut first.next);
        Some(first)
    }

    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(&mut Pending)) {
        let mut link = self;
        while let Some(entry) = &mut link.0 {
            visit(entry);
            link = &mut entry.next;
        }
    }

    fn remove(&mut self, request: Handle) -> Option<Entry> {
        let mut link = self;
        while link.0.as_ref()?.request != request {
            link = &mut link.0.as_mut()?.next;
        }
        link.pop()
    }
}

fn chain_of(request: Handle) -> usize {
    (request.mixed() >> (u64::BITS - CHAIN_BITS)) as usize
}

/// Sends that are already complete may share one handle. An entry that is replaced is therefore finished with.
pub fn add(entry: Entry) {
    let mut table = locked(&TABLE);
    let chain = &mut table[chain_of(entry.request)];
    let replaced = chain.remove(entry.request);
    chain.push(entry);
    LENGTH.store(LENGTH.load(Relaxed) + usize::from(replaced.is_none()), Relaxed);
    drop(table);
    // This may free a type, which calls the MPI.
    drop(replaced);
}

/// The entries of one call's requests. Those whose requests still exist afterwards go back into the table.
pub struct Held {
    pub entries: Chain,
    requests: Array,
    request_null: Handle,
}

impl Held {
    /// # Safety
    /// `requests` must be null or have `count` handles, for as long as the result lives.
    pub unsafe fn take(mpi: Mpi, count: c_int, requests: *const Handle) -> Self {
        let (requests, mut entries, mut table) = (mpi.abi.handles(requests), Chain::EMPTY, locked(&TABLE));
        for index in (0..if requests.is_null() { 0 } else { count.max(0) as usize }).rev() {
            // SAFETY: the caller's promise.
            let request = unsafe { requests.handle(index) };
            if let Some(mut entry) = table[chain_of(request)].remove(request) {
                entry.index = index;
                entries.push(entry);
                LENGTH.store(LENGTH.load(Relaxed) - 1, Relaxed);
            }
        }
        Self { entries, requests, request_null: mpi.calls.request_null }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        while let Some(entry) = self.entries.pop() {
            // SAFETY: see `take`.
            if unsafe { self.requests.handle(entry.index) } != self.request_null {
                add(entry);
            }
        }
    }
}
