//! The calls that start, complete and free requests. Every function here needs the arguments of such a call.

use std::ffi::c_int;

use super::point::{Start, mark_unwritten, written};
use super::requests::Held;
use super::{Mpi, orphans};
use crate::queries::{Outcome, outcome};
use crate::words::{Handle, Scratch};

/// The flag of a call that has none, because it waits.
pub const WAITS: *const c_int = &1;

pub const FREES: bool = true;
pub const KEEPS: bool = false;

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

    /// How many statuses a call on `all` requests has written, once it has named a request as complete.
    unsafe fn statuses(self, all: c_int) -> usize {
        // SAFETY: the count is the call's result.
        (if let Self::Some { count, .. } = self { unsafe { *count } } else { all }) as usize
    }

    /// The place among the statuses of the request at `index`, if the call's results name it as complete.
    unsafe fn place(self, index: usize) -> Option<usize> {
        // SAFETY: these are the call's results, unless they are null.
        unsafe {
            match self {
                Self::One { flag } => (*flag.as_ref()? != 0).then_some(0),
                Self::Any { index: found, flag } => {
                    (*flag.as_ref()? != 0 && *found.as_ref()? as usize == index).then_some(0)
                }
                Self::All { flag } => (*flag.as_ref()? != 0).then_some(index),
                Self::Some { count, indices } => {
                    let count = (*count.as_ref().filter(|_| !indices.is_null())?).max(0) as usize;
                    let (found, index) = (std::slice::from_raw_parts(indices, count), index as c_int);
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
    /// `real` makes the call with other statuses. It [`FREES`] or [`KEEPS`] the requests that are complete.
    pub unsafe fn complete(
        self,
        (count, requests): (c_int, *const Handle),
        (completed, frees): (Completed, bool),
        mut statuses: *mut c_int,
        real: &mut dyn FnMut(*mut c_int) -> c_int,
    ) -> Outcome {
        // SAFETY: see the module.
        let mut held = unsafe { Held::take(self, count, requests) };
        let (calls, mut scratch) = (self.calls, Scratch::default());
        let is_ignored = statuses.addr() == calls.status_ignore;
        if held.entries.is_empty() || (statuses.is_null() && !is_ignored) {
            return outcome(real(statuses));
        } else if is_ignored {
            let length = if completed.has_one_status() { 1 } else { count as usize };
            statuses = scratch.arrays([(length, 4 * calls.status_ints)]).ok_or(calls.no_memory)?[0].pointer();
        }
        let status = |place: usize| statuses.wrapping_add(place * calls.status_ints);
        let error = |place: usize| status(place).wrapping_add(calls.status_error);
        // SAFETY: the call has these requests and statuses, and has written the status of each complete request.
        unsafe {
            // When one of all fails, only the statuses say which others are complete.
            let is_all = matches!(completed, Completed::All { .. });
            if is_all {
                held.entries.for_each(|pending| pending.earlier_error = mark_unwritten(error(pending.index)));
            }
            let code = real(statuses);
            let mut has_failed = code != 0;
            if is_all {
                held.entries.for_each(|pending| {
                    pending.error = written(error(pending.index), pending.earlier_error);
                    has_failed |= pending.error.is_some_and(|error| error != 0);
                });
            }
            // Any other error is one of the arguments, or leaves no data.
            if code != 0
                && !self.has_class(
                    code,
                    if completed.has_one_status() { calls.truncated } else { calls.in_status },
                )
            {
                return Err(code);
            }
            let mut finished = outcome(code);
            held.entries.for_each(|pending| {
                let is_freed = self.abi.handles(requests).handle(pending.index) == calls.request_null;
                let place = match pending.error {
                    Some(error) if is_all && (has_failed || is_freed) => {
                        (error != PENDING).then_some(pending.index)
                    }
                    _ if frees && pending.start != Start::Persistent && !is_freed => None,
                    _ => completed.place(pending.index),
                };
                if let Some(place) = place {
                    let code = if code == 0 || completed.has_one_status() { code } else { *error(place) };
                    match pending.finish(self, code, status(place)) {
                        Err(found) if !completed.has_one_status() => {
                            if finished.is_ok() {
                                (0..completed.statuses(count)).for_each(|place| *error(place) = 0);
                            }
                            (*error(place), finished) = (found, finished.and(Err(calls.in_status)));
                        }
                        own => finished = finished.and(own),
                    }
                }
            });
            finished
        }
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
            let mut packed = Ok(());
            held.entries.for_each(|pending| {
                if !pending.is_active {
                    packed = packed.and(pending.begin(self));
                }
            });
            packed?;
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
