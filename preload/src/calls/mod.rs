//! The MPI calls that this library defines. In MPICH's family they pack before the real call and unpack after it.
//! In Open MPI only `MPI_Pack` and `MPI_Unpack` do any work.

mod collective;
mod completion;
mod export;
mod group;
mod narrow;
mod orphans;
mod pack;
mod point;
mod requests;
mod stage;
mod standard;
mod table;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::abi::{Abi, CallAbi};
use crate::host::{Host, Route, host};
use crate::queries::{self, Outcome};
use crate::report::Reason;
use crate::settings::TakesOver;
use crate::types::{Data, Typed};
use crate::words::Handle;

/// Packing first adds a copy, which runs of so many bytes on average do not repay: in a message that fits the cache,
/// and in a longer one.
const LONG_RUN: [usize; 2] = [4096, 1024];
const CACHED_MESSAGE: usize = 4 << 20;

/// A call goes straight to the MPI if its datatype's bits under the mask have the value.
static GATE_MASK: AtomicUsize = AtomicUsize::new(0);
static GATE_VALUE: AtomicUsize = AtomicUsize::new(SHUT);
/// No mask has this bit.
const SHUT: usize = 1;

/// Set when the MPI is finalised. It may start again and use the same handles, with no word of their types' deaths.
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

#[inline(always)]
fn goes_straight(datatype: Handle) -> bool {
    datatype.0 as usize & GATE_MASK.load(Relaxed) == GATE_VALUE.load(Relaxed)
}

/// Open MPI's calls all go straight, except for these two.
#[inline(always)]
fn packs_straight(datatype: Handle) -> bool {
    GATE_MASK.load(Relaxed) != 0 && goes_straight(datatype)
}

/// Lets through the calls in which `host` has nothing to do.
pub fn open_gate(host: &Host) {
    let (mask, value) = match host.route {
        Route::AroundCalls(_) if host.settings.watches_all() => (0, SHUT),
        Route::AroundCalls(calls) => calls.predefined,
        _ => (0, 0),
    };
    GATE_MASK.store(mask, Relaxed);
    GATE_VALUE.store(value, Relaxed);
}

fn shut_gate() {
    GATE_VALUE.store(SHUT, Relaxed);
}

/// A running MPI around whose calls data is packed.
#[derive(Clone, Copy)]
struct Mpi {
    abi: &'static Abi,
    calls: &'static CallAbi,
}

impl Mpi {
    #[inline(always)]
    fn current() -> Option<Self> {
        match host().route {
            Route::AroundCalls(calls) => Some(Self { abi: host().abi, calls }),
            _ => None,
        }
    }

    /// Whether the MPI was started by `MPI_Init`, and not only by sessions.
    fn has_world(self) -> bool {
        // SAFETY: the query may be made at any time.
        queries::answer(|flag| unsafe { queries::initialized(flag) }).is_ok_and(|flag| flag != 0)
    }

    /// The items of a call on `comm`, if the engine can move them. See [`Data::translated`].
    ///
    /// # Safety
    /// If the handle is a type's, that must stay alive for `'t`.
    #[inline(always)]
    unsafe fn translated<'t>(self, data: Data, comm: Handle, times: usize) -> Outcome<Option<Typed<'t>>> {
        let (datatype, comm) = (self.abi.handle(data.datatype), self.abi.handle(comm));
        if comm == self.calls.comm_null
            || data.buffer.addr() as isize == self.abi.in_place
            || HAS_ENDED.load(Relaxed)
        {
            return Ok(None);
        }
        // SAFETY: the caller's promise, and the source checks any handle.
        let typed =
            unsafe { Data { datatype, ..data }.translated(&standard::Standard { mpi: self, comm }, times) }?;
        Ok(if let Some(typed) = typed { typed.on_host() } else { None })
    }

    /// The same, but only for items that are worth packing into a buffer first.
    #[inline(always)]
    unsafe fn scattered<'t>(self, data: Data, comm: Handle, times: usize) -> Outcome<Option<Typed<'t>>> {
        if self.calls.is_predefined(data.datatype) && !host().settings.watches_all() {
            return Ok(None);
        }
        // SAFETY: the caller's promise.
        let Some(typed) = (unsafe { self.translated(data, comm, times) })? else { return Ok(None) };
        Ok(match repays_staging(typed.bytes, typed.runs(), 1) {
            Ok(()) => Some(typed),
            Err(reason) => typed.pass_on(reason),
        })
    }
}

/// For so many `bytes` in so many `runs`, which make up so many `messages`.
#[inline(always)]
fn repays_staging(bytes: usize, runs: usize, messages: usize) -> Result<(), Reason> {
    match () {
        _ if runs <= messages => Err(Reason::Contiguous),
        _ if bytes > stage::LARGEST => Err(Reason::TooLarge),
        _ if bytes / LONG_RUN[usize::from(bytes > CACHED_MESSAGE)] >= runs
            && host().settings.takes_over != TakesOver::Always =>
        {
            Err(Reason::LongRuns)
        }
        _ => Ok(()),
    }
}
