//! The pack and unpack functions. Every one finishes its work before it returns.

use std::ffi::{c_int, c_void};

use dtpack::Direction::{Pack, Unpack};

use crate::arguments::Out;
use crate::fault::{Fault, Outcome, status};
use crate::info::Info;
use crate::op::Operation;
use crate::transfer::Transfer;
use crate::types::{Type, require_initialised};

/// The only request there is.
const NULL_REQUEST: u64 = 0;

impl Transfer {
    #[inline(always)]
    unsafe fn run_as_request(self, moved: Out<usize>, request: Out<u64>) -> Outcome {
        let request = request.required("request")?;
        // SAFETY: the caller's promise.
        unsafe { self.run(moved) }?;
        request.set(NULL_REQUEST)
    }

    unsafe fn run_on_stream(self, moved: Out<usize>, stream: *mut c_void) -> Outcome {
        if !stream.is_null() {
            return Err(Fault::Unsupported("a GPU stream"));
        }
        // SAFETY: the caller's promise.
        unsafe { self.run(moved) }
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
    status("yaksa_pack", move || unsafe { transfer.run(moved) })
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
    status("yaksa_ipack", move || unsafe { transfer.run_as_request(moved, request) })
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
    status("yaksa_pack_stream", move || unsafe { transfer.run_on_stream(moved, stream) })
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
    status("yaksa_unpack", move || unsafe { transfer.run(moved) })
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
    status("yaksa_iunpack", move || unsafe { transfer.run_as_request(moved, request) })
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
    status("yaksa_unpack_stream", move || unsafe { transfer.run_on_stream(moved, stream) })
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
