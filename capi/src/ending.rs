//! How the caller learns that a transfer is complete.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use crate::arguments::{Out, Place};
use crate::fault::{Fault, Outcome, status};
use crate::info::uses_cuda;
use crate::types::require_initialised;

/// The request of a transfer that is complete already.
pub(crate) const NULL_REQUEST: u64 = 0;

pub(crate) enum Ending {
    Return,
    Request(Place<u64>),
    /// It points to a `cudaStream_t`.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only CUDA reads it"))]
    Stream(NonNull<*mut c_void>),
}

impl Ending {
    /// For a transfer that the processor has done.
    #[inline(always)]
    pub fn complete(self) -> Outcome {
        if let Self::Request(request) = self { request.set(NULL_REQUEST) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn is_stream(&self) -> bool {
        matches!(self, Self::Stream(_))
    }
}

/// What a function takes after the arguments that all transfers share.
pub(crate) trait LastArgument {
    fn ending(self) -> Outcome<Ending>;
}

impl LastArgument for () {
    #[inline(always)]
    fn ending(self) -> Outcome<Ending> {
        Ok(Ending::Return)
    }
}

impl LastArgument for Out<u64> {
    #[inline(always)]
    fn ending(self) -> Outcome<Ending> {
        self.required("request").map(Ending::Request)
    }
}

impl LastArgument for *mut c_void {
    #[inline(always)]
    fn ending(self) -> Outcome<Ending> {
        match NonNull::new(self) {
            None => Ok(Ending::Return),
            Some(stream) if uses_cuda() => Ok(Ending::Stream(stream.cast())),
            Some(_) => Err(Fault::Unsupported("a GPU stream")),
        }
    }
}

pub(crate) fn stale_request(handle: u64) -> Fault {
    Fault::BadHandle { kind: "request", handle }
}

fn progress(request: u64, _waits: bool) -> Outcome<bool> {
    require_initialised()?;
    match request {
        NULL_REQUEST => Ok(true),
        #[cfg(feature = "cuda")]
        _ if uses_cuda() => crate::cuda::progress(request, _waits),
        _ => Err(stale_request(request)),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_request_wait(request: u64) -> c_int {
    status("yaksa_request_wait", || progress(request, true).map(drop))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_request_test(request: u64, completed: Out<c_int>) -> c_int {
    status("yaksa_request_test", || completed.required("completed")?.set(progress(request, false)?.into()))
}
