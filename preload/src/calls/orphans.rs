//! Staged requests that the program has freed while they were active. The MPI still uses their stages, so the real
//! requests are kept until they are complete.
//!
//! A program learns from some later message that such a receive has arrived. So while there is one, every call in the
//! table looks at it before it returns.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::point::{NO_STATUS, Start};
use super::requests::{Chain, Entry, Pending};
use super::{HAS_ENDED, Mpi, open_gate, shut_gate};
use crate::host::host;
use crate::words::Handle;
use crate::{locked, queries};

struct Orphans {
    entries: Chain,
    length: usize,
    /// Sends are in no hurry, so they are looked at each time their number has doubled.
    next_look: usize,
}

static ORPHANS: Mutex<Orphans> = Mutex::new(Orphans { entries: Chain::EMPTY, length: 0, next_look: 0 });
/// It changes only under that lock.
static RECEIVES: AtomicUsize = AtomicUsize::new(0);

pub fn adopt(mpi: Mpi, entry: Entry) {
    let mut orphans = locked(&ORPHANS);
    if entry.awaits_data() {
        RECEIVES.fetch_add(1, Relaxed);
        shut_gate();
    }
    orphans.entries.push(entry);
    orphans.length += 1;
    let is_due = orphans.length >= orphans.next_look;
    drop(orphans);
    if is_due {
        sweep(mpi, |_| true);
    }
}

#[inline(always)]
pub fn await_data() -> bool {
    RECEIVES.load(Acquire) > 0
}

#[inline(always)]
pub fn deliver(mpi: Mpi) {
    if await_data() {
        sweep(mpi, |_| true);
    }
}

/// `MPI_Comm_disconnect` waits until the communicator has no requests. A matched receive may be any communicator's.
pub fn wait_for(mpi: Mpi, comm: Handle) {
    let is_awaited = |pending: &Pending| pending.comm == comm || pending.start == Start::Matched;
    let mut is_over = false;
    while !std::mem::replace(&mut is_over, true) {
        sweep(mpi, |pending| {
            is_over &= !is_awaited(pending);
            true
        });
    }
}

/// For the end of the MPI, or of one of its sessions if there is no world.
pub fn end(mpi: Mpi) {
    sweep(mpi, |_| false);
    HAS_ENDED.store(true, Relaxed);
}

/// Frees the requests that are complete, and those others that `keeps` refuses.
#[cold]
fn sweep(mpi: Mpi, mut keeps: impl FnMut(&Pending) -> bool) {
    // A thread must not return while another is unpacking. The MPI's progress may come back here on the same one.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    thread_local!(static IS_SWEEPING: Cell<bool> = const { Cell::new(false) });
    if IS_SWEEPING.replace(true) {
        return;
    }
    let _alone = locked(&ONE_AT_A_TIME);
    let mut entries = std::mem::take(&mut locked(&ORPHANS).entries);
    while let Some(mut entry) = entries.pop() {
        let awaited_data = entry.awaits_data();
        poll(mpi, &mut entry);
        if entry.is_active && keeps(&entry) {
            locked(&ORPHANS).entries.push(entry);
            continue;
        }
        // SAFETY: the program has given the request up.
        let _ = mpi.abi.with_variable(entry.request, |request| unsafe { queries::request_free(request) });
        if entry.is_active {
            // The MPI may go on using the stage.
            std::mem::forget(entry);
        }
        let mut orphans = locked(&ORPHANS);
        orphans.length -= 1;
        if awaited_data && RECEIVES.fetch_sub(1, Release) == 1 {
            open_gate(host());
        }
    }
    let mut orphans = locked(&ORPHANS);
    orphans.next_look = 2 * orphans.length;
    IS_SWEEPING.set(false);
}

/// Finishes the request if it is complete.
fn poll(mpi: Mpi, pending: &mut Pending) {
    let (mut status, mut is_complete) = (NO_STATUS, 0);
    let status = status.as_mut_ptr();
    // SAFETY: the request is alive. The program must keep the buffer of a freed request until that is complete.
    unsafe {
        let code = queries::request_status(pending.request, &mut is_complete, status).err().unwrap_or(0);
        if is_complete != 0 || code != 0 {
            let _ = pending.finish(mpi, code, status);
        }
    }
}
