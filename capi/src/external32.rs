//! Packing to and from MPI's portable format.

use std::ffi::{c_int, c_void};

use dtpack::Direction::{Pack, Unpack};

use crate::arguments::Out;
use crate::ending::Ending;
use crate::fault::status;
use crate::info::Info;
use crate::op::Operation;
use crate::transfer::Transfer;
use crate::types::Type;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dtpack_external32_size(count: usize, datatype: Type, size: Out<usize>) -> c_int {
    status("dtpack_external32_size", || {
        size.required("size")?.set(datatype.get()?.items(count).external32().packed_size()?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dtpack_pack_external32(
    typed: *const c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    packed: *mut c_void,
    length: usize,
    moved: Out<usize>,
    info: Info,
) -> c_int {
    let op = Operation::REPLACE;
    let transfer = Transfer { direction: Pack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    status("dtpack_pack_external32", move || unsafe {
        transfer.run_with(Ending::Return, moved, |items| items.external32())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dtpack_unpack_external32(
    packed: *const c_void,
    length: usize,
    typed: *mut c_void,
    count: usize,
    datatype: Type,
    offset: usize,
    moved: Out<usize>,
    info: Info,
) -> c_int {
    let op = Operation::REPLACE;
    let transfer = Transfer { direction: Unpack, typed, count, datatype, offset, packed, length, info, op };
    // SAFETY: the C contract.
    status("dtpack_unpack_external32", move || unsafe {
        transfer.run_with(Ending::Return, moved, |items| items.external32())
    })
}
