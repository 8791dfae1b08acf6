//! Sends and receives. A staged message goes as `MPI_PACKED`, which matches any type on the other rank.
//!
//! Every function here needs the arguments of a call. `real` makes that call with other data in their place.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use dtpack::Direction;

use super::Mpi;
use super::requests::{self, Pending};
use super::stage::Stage;
use crate::queries::{self, Outcome, UNWRITTEN, outcome};
use crate::report::Reason;
use crate::types::{Data, Typed};
use crate::words::Handle;

/// The uses that a persistent request counts as, since it is made to be started often.
const PERSISTENT_USES: usize = 64;

/// `MPI_ERR_TYPE`, in both interfaces.
const BAD_TYPE: c_int = 3;

/// Room for a status of any MPI.
pub const NO_STATUS: [c_int; 8] = [0; 8];

/// What a field of a status held, which the program need not have set.
pub type Earlier = MaybeUninit<c_int>;

/// Readies a field of a status for [`written`].
#[inline(always)]
pub unsafe fn mark_unwritten(field: *mut c_int) -> Earlier {
    // SAFETY: the field is a status's.
    unsafe { field.cast::<Earlier>().replace(Earlier::new(UNWRITTEN)) }
}

/// What the MPI has written to the field. Otherwise the field gets its `earlier` value back.
#[inline(always)]
pub unsafe fn written(field: *mut c_int, earlier: Earlier) -> Option<c_int> {
    // SAFETY: the field has been marked.
    unsafe {
        if *field == UNWRITTEN {
            field.cast::<Earlier>().write(earlier);
            return None;
        }
        Some(*field)
    }
}

/// One half of a call.
#[derive(Clone, Copy)]
pub struct Message {
    pub data: Data,
    pub peer: c_int,
    pub comm: Handle,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    AtOnce,
    Matched,
    Persistent,
}

impl Mpi {
    /// A matched receive, which names no communicator.
    pub unsafe fn matched(self, data: Data, message: *const Handle) -> Message {
        // SAFETY: a message that is not null is the call's.
        let has_data = !message.is_null()
            && unsafe { self.abi.handles(message).handle(0) } != self.calls.message_no_proc;
        Message {
            data,
            peer: 0,
            comm: if has_data && self.has_world() { self.calls.comm_self } else { self.calls.comm_null },
        }
    }

    #[inline(always)]
    unsafe fn staged<'t>(self, message: Message, times: usize) -> Outcome<Option<(Typed<'t>, Stage)>> {
        if message.peer == self.abi.proc_null {
            return Ok(None);
        }
        // SAFETY: the type outlives the call.
        let Some(typed) = (unsafe { self.scattered(message.data, message.comm, times) })? else {
            return Ok(None);
        };
        Ok(match Stage::new(typed.bytes) {
            Some(stage) => Some((typed, stage)),
            None => typed.pass_on(Reason::NoMemory),
        })
    }

    /// The stage must have room for the items, which must be readable.
    #[inline(always)]
    pub unsafe fn pack(self, typed: Typed, stage: &Stage) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { typed.transfer(Direction::Pack, 0, stage.start(), typed.bytes) }.ok_or(self.abi.other_error)
    }

    pub fn has_class(self, code: c_int, expected: c_int) -> bool {
        let mut class = 0;
        // SAFETY: the code came from the MPI.
        unsafe { queries::error_class(code, &mut class) }.is_ok() && class == expected
    }

    /// Unpacks what a receive that ended with `code` and `status` has put in `stage`.
    #[inline]
    pub unsafe fn unpack_arrived(
        self,
        (typed, comm): (Typed, Handle),
        stage: &Stage,
        code: c_int,
        status: *const c_int,
    ) -> Outcome {
        if code != 0 && !self.has_class(code, self.calls.truncated) {
            return Ok(());
        }
        let mut arrived = 0;
        // SAFETY: the MPI has written the status and that many bytes.
        unsafe {
            queries::received_count(status, self.calls.packed, &mut arrived)?;
            let length = typed.bytes.min(arrived.max(0) as usize);
            if length < typed.bytes && typed.translation.datatype.elements_in(length as u64).is_none() {
                // The sender's type does not match, which MPICH would have found while it unpacked.
                return queries::raise(self.abi.handle(comm), BAD_TYPE).and(Err(BAD_TYPE));
            }
            typed.transfer(Direction::Unpack, 0, stage.start(), length).ok_or(self.abi.other_error)
        }
    }

    pub unsafe fn send(self, message: Message, real: &mut dyn FnMut(Data) -> Outcome) -> Outcome {
        // SAFETY: see the module.
        unsafe {
            let Some((typed, stage)) = self.staged(message, 1)? else { return real(message.data) };
            self.pack(typed, &stage)?;
            real(stage.data(typed.bytes, self.calls.packed))
        }
    }

    /// With `replaces`, the call first sends the same buffer.
    pub unsafe fn receive(
        self,
        message: Message,
        replaces: bool,
        status: *mut c_int,
        real: &mut dyn FnMut(Data, *mut c_int) -> Outcome,
    ) -> Outcome {
        // SAFETY: see the module.
        unsafe {
            let mut own = NO_STATUS;
            let kept = if status.addr() == self.calls.status_ignore { own.as_mut_ptr() } else { status };
            let Some((typed, stage)) = (if kept.is_null() { None } else { self.staged(message, 1)? }) else {
                return real(message.data, status);
            };
            // Another thread may free the type once the call has begun, and the MPI now holds no reference to it.
            let _kept = typed.translation.clone_arc();
            if replaces {
                self.pack(typed, &stage)?;
            }
            let source = kept.add(self.calls.status_source);
            let before = mark_unwritten(source);
            let received = real(stage.data(typed.bytes, self.calls.packed), kept);
            match written(source, before) {
                Some(_) => received.and(self.unpack_arrived(
                    (typed, message.comm),
                    &stage,
                    received.err().unwrap_or(0),
                    kept,
                )),
                None => received,
            }
        }
    }

    /// A nonblocking or persistent send or receive, whose stage then waits for the request.
    pub unsafe fn post(
        self,
        (direction, start): (Direction, Start),
        message: Message,
        request: *const Handle,
        real: &mut dyn FnMut(Data) -> c_int,
    ) -> Outcome {
        // SAFETY: see the module. The standard keeps the buffer valid while the request is active.
        unsafe {
            let times = if start == Start::Persistent { PERSISTENT_USES } else { 1 };
            let Some((typed, stage)) = (if request.is_null() { None } else { self.staged(message, times)? })
            else {
                return outcome(real(message.data));
            };
            let data = stage.data(typed.bytes, self.calls.packed);
            let Some(mut pending) = Pending::new(typed, stage, direction, self.abi.handle(message.comm))
            else {
                return outcome(typed.pass_on(Reason::NoMemory).unwrap_or_else(|| real(message.data)));
            };
            pending.start = start;
            if start != Start::Persistent {
                pending.begin(self)?;
            }
            let request = self.abi.handles(request);
            request.set(0, self.calls.request_null.0 as i64);
            outcome(real(data))?;
            pending.request = request.handle(0);
            if pending.request != self.calls.request_null {
                requests::add(pending);
            }
        }
        Ok(())
    }
}
