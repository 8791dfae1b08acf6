//! The route into Open MPI. Its messages and collectives pack through a convertor, and its local copies through two
//! more functions. Replacing those keeps its protocols and its pipelining, and serves every language.

mod convertor;
mod copies;
mod private;

pub use private::OpenMpi;

use crate::host::{Route, host};
use crate::report::{self, Reason};
use crate::types::{Data, Source, Typed};
use crate::words::Handle;

/// Open MPI copies runs of this many bytes as fast as memory allows.
const LONG_RUN: usize = 512;

/// Open MPI's `OPAL_ERROR`.
const FAILED: i32 = -1;

#[inline(always)]
fn recognised() -> Option<&'static OpenMpi> {
    match &host().route {
        Route::InsideOpenMpi(mpi) => Some(mpi),
        _ => None,
    }
}

impl OpenMpi {
    /// Counts `data` as passed on, and checks its alignment if that is asked for. Its type must be alive.
    #[inline(always)]
    unsafe fn pass_on(&self, data: Data, reason: Reason) {
        if host().settings.watches_all() {
            // SAFETY: the caller's promise.
            unsafe { self.watch_passing(data.buffer, data.count, data.datatype, reason) };
        }
    }

    #[cold]
    unsafe fn watch_passing(&self, buffer: *mut u8, count: i64, datatype: Handle, reason: Reason) {
        let (data, settings) = (Data { buffer, count, datatype }, host().settings);
        // SAFETY: the type is alive.
        unsafe {
            if settings.checks_alignment {
                self.translated(data).and_then(|typed| typed.pass_on::<()>(reason));
            } else if data.count > 0 {
                report::passed(
                    reason,
                    self.bounds(data.datatype).size.saturating_mul(data.count as u64) as usize,
                );
            }
        }
    }

    /// The type must stay alive for `'t`.
    #[inline(always)]
    unsafe fn translated<'t>(&self, data: Data) -> Option<Typed<'t>> {
        // SAFETY: the caller's promise.
        unsafe { data.translated(self, 1) }.ok()?
    }
}
