//! The calls that start, complete and free requests. Every function here needs the arguments of such a call.

use std::ffi::c_int;

use super::requests::Held;
use super::{Mpi, orphans};
use crate::queries::{Outcome, outcome};
use crate::words::{Handle, Scratch};

/// The flag of a call that has none, because it waits.
pub const WAITS: *const c_int = &1;

/// The results by which a call says which of its requests are complete.
#[derive(Clone, Copy)]
pub enum Completed {
    One { flag: *const c_int },
    Any { index: *const c_int, flag: *const c_int },
    All { flag: *const c_int },
    Some { count: *const c_int, indices: *const c_int },
}

impl Completed {
    fn has_one_status(self) -> bool {
        matches!(self, Self::One { .. } | Self::Any { .. })
    }

    /// The place among the statuses of the request at `index`, if the call's results name it as complete. After an
    /// error in the statuses, `All` leaves that to each status.
    unsafe fn place(self, index: usize, has_failed: bool) -> Option<usize> {
        // SAFETY: the call has got far enough to write its results.
        unsafe {
            match self {
                Self::One { flag } => (*flag != 0).then_some(0),
                Self::Any { index: found, flag } => (*flag != 0 && *found as usize == index).then_some(0),
                Self::All { flag } => (has_failed || *flag != 0).then_some(index),
                Self::Some { count, indices } => {
                    let (found, index) =
                        (std::slice::from_raw_parts(indices, (*count).max(0) as usize), index as c_int);
                    // MPIs list them in order, but need not.
                    found
                        .binary_search(&index)
                        .ok()
                        .or_else(|| found.iter().position(|&other| other == index))
                }
            }
        }
    }
}

impl Mpi {
    /// `real` makes the call with other statuses.
    pub unsafe fn complete(
        self,
        (count, requests): (c_int, *const Handle),
        completed: Completed,
        mut statuses: *mut c_int,
        real: &mut dyn FnMut(*mut c_int) -> c_int,
    ) -> Outcome {
        // SAFETY: see the module.
        let mut held = unsafe { Held::take(self, count, requests) };
        if held.entries.is_empty() {
            return outcome(real(statuses));
        }
        let (calls, mut scratch) = (self.calls, Scratch::default());
        if statuses.addr() == calls.status_ignore {
            let length = if completed.has_one_status() { 1 } else { count as usize };
            statuses = scratch.arrays([(length, 4 * calls.status_ints)]).ok_or(calls.no_memory)?[0].pointer();
        }
        let code = real(statuses);
        // Any other error is one of the arguments, or leaves no data.
        if code != 0
            && !self
                .has_class(code, if completed.has_one_status() { calls.truncated } else { calls.in_status })
        {
            return Err(code);
        }
        // SAFETY: the call has written its results, and the status of each request that they name.
        let finished = held.entries.try_for_each(|pending| unsafe {
            let Some(place) = completed.place(pending.index, code != 0) else { return Ok(()) };
            let status = statuses.add(place * calls.status_ints);
            match if code == 0 || completed.has_one_status() { code } else { *status.add(calls.status_error) }
            {
                PENDING if !completed.has_one_status() => Ok(()),
                code => pending.finish(self, code, status),
            }
        });
        outcome(code).and(finished)
    }

    pub unsafe fn start(
        self,
        count: c_int,
        requests: *const Handle,
        real: &mut dyn FnMut() -> c_int,
    ) -> Outcome {
        // SAFETY: see the module. To start an active request is an error, which must leave its stage alone.
        unsafe {
            let mut held = Held::take(self, count, requests);
            held.entries
                .try_for_each(|pending| if pending.is_active { Ok(()) } else { pending.start(self) })?;
            outcome(real())
        }
    }

    pub unsafe fn free(self, request: *const Handle, real: &mut dyn FnMut() -> c_int) -> Outcome {
        // SAFETY: see the module.
        unsafe {
            let mut held = Held::take(self, 1, request);
            match held.entries.pop() {
                Some(entry) if entry.is_active => {
                    self.abi.handles(request).set(0, self.calls.request_null.0 as i64);
                    orphans::adopt(self, entry);
                    Ok(())
                }
                _inactive => outcome(real()),
            }
        }
    }
}

/// `MPI_ERR_PENDING`, in both interfaces.
const PENDING: c_int = 18;
