//! A library for `LD_PRELOAD` that hands an installed MPI's derived datatypes to dtpack. It has no Rust interface.
//!
//! It links to no MPI and does nothing until one of its functions is called. It then finds out which MPI it is in, and
//! takes one of two routes. In Open MPI it replaces the routine that packs. In MPICH's family it packs before a call
//! and unpacks after it. Every other MPI gets its calls unchanged.

#![cfg(target_os = "linux")]

mod abi;
mod calls;
mod devices;
mod host;
mod loader;
mod open_mpi;
mod queries;
mod report;
mod settings;
mod types;
mod words;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs the engine so that no panic reaches the MPI. An MPI's error handler may throw, so `work` must not raise one.
#[inline(always)]
fn guarded<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()?
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
