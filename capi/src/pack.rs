//! The pack and unpack functions. Every one finishes its work before it returns.

use std::ffi::{c_int, c_void};

use dtpack::Direction::{Pack, Unpack};

use crate::arguments::Out;
use crate::fault::{Fault, Outcome, SUCCESS, status};
use crate::info::Info;
use crate::op::Operation;
use crate::transfer::Transfer;
use crate::types::{Type, require_initialised};

/// The only request there is.
const NULL_REQUEST: u64 = 0;

impl Transfer {
    #[inline(always)]
    unsafe fn run_as_request(self, function: &'static str, moved: Out<usize>, request: Out<u64>) -> c_int {
        let request = match request.required("request") {
            Ok(request) => request,
            Err(fault) => return fault.report(function),
        };
        // SAFETY: the caller's promise.
        match unsafe { self.run(function, moved) } {
            SUCCESS => status(function, || request.set(NULL_REQUEST)),
            failure => failure,
        }
    }

    unsafe fn run_on_stream(self, function: &'static str, moved: Out<usize>, stream: *mut c_void) -> c_int {
        if !stream.is_null() {
            return Fault::Unsupported("a GPU stream").report(function);
        }
        // SAFETY: the caller's promise.
        unsafe { self.run(function, moved) }
    }
}

fn check_request(request: u64) -> Outcome {
    require_initialised()?;
    if request == NULL_REQUEST { Ok(()) } else { Err(Fault::BadHandle { kind: "request", handle: request }) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_pack(
    typed: *const c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    packed: *mut c_void,
    length: usize,
    moved: Out<usize>,
    info: Info,
    op: Operation,
) -> c_int {
    let transfer = Transfer { direction: Pack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    unsafe { transfer.run("yaksa_pack", moved) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_ipack(
    typed: *const c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    packed: *mut c_void,
    length: usize,
    moved: Out<usize>,
    info: Info,
    op: Operation,
    request: Out<u64>,
) -> c_int {
    let transfer = Transfer { direction: Pack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    unsafe { transfer.run_as_request("yaksa_ipack", moved, request) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_pack_stream(
    typed: *const c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    packed: *mut c_void,
    length: usize,
    moved: Out<usize>,
    info: Info,
    op: Operation,
    stream: *mut c_void,
) -> c_int {
    let transfer = Transfer { direction: Pack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    unsafe { transfer.run_on_stream("yaksa_pack_stream", moved, stream) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_unpack(
    packed: *const c_void,
    length: usize,
    typed: *mut c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    moved: Out<usize>,
    info: Info,
    op: Operation,
) -> c_int {
    let transfer = Transfer { direction: Unpack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    unsafe { transfer.run("yaksa_unpack", moved) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_iunpack(
    packed: *const c_void,
    length: usize,
    typed: *mut c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    moved: Out<usize>,
    info: Info,
    op: Operation,
    request: Out<u64>,
) -> c_int {
    let transfer = Transfer { direction: Unpack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    unsafe { transfer.run_as_request("yaksa_iunpack", moved, request) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_unpack_stream(
    packed: *const c_void,
    length: usize,
    typed: *mut c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    moved: Out<usize>,
    info: Info,
    op: Operation,
    stream: *mut c_void,
) -> c_int {
    let transfer = Transfer { direction: Unpack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    unsafe { transfer.run_on_stream("yaksa_unpack_stream", moved, stream) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_request_wait(request: u64) -> c_int {
    status("yaksa_request_wait", || check_request(request))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_request_test(request: u64, completed: Out<c_int>) -> c_int {
    status("yaksa_request_test", || {
        check_request(request)?;
        completed.required("completed")?.set(1)
    })
}
