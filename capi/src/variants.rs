//! The packs and unpacks that Yaksa lacks: in MPI's portable format, and in pieces that split elements.

use std::ffi::{c_int, c_void};

use dtpack::Direction::{Pack, Unpack};
use dtpack::Items;

use crate::arguments::Out;
use crate::fault::{Outcome, status};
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

/// Defines a pack and an unpack that add these options.
macro_rules! variant {
    ($pack:ident, $unpack:ident, $adjust:expr) => {
        variant!(@ $pack, Pack, $adjust,
            typed: *const c_void, count: usize, datatype: Type, offset: usize, packed: *mut c_void, length: usize);
        variant!(@ $unpack, Unpack, $adjust,
            packed: *const c_void, length: usize, typed: *mut c_void, count: usize, datatype: Type, offset: usize);
    };
    (@ $name:ident, $direction:expr, $adjust:expr, $($field:ident: $type:ty),*) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($field: $type,)* moved: Out<usize>, info: Info) -> c_int {
            let transfer = Transfer { direction: $direction, $($field: $field as _,)* info, op: Operation::REPLACE };
            // SAFETY: the C contract.
            status(stringify!($name), move || unsafe { run(transfer, moved, $adjust) })
        }
    };
}

variant!(dtpack_pack_external32, dtpack_unpack_external32, |items| items.external32());
variant!(dtpack_pack_bytes, dtpack_unpack_bytes, |items| items);

#[inline(never)]
unsafe fn run(transfer: Transfer, moved: Out<usize>, adjust: fn(Items) -> Items) -> Outcome {
    // SAFETY: the C contract.
    unsafe { transfer.run_with(moved, adjust) }
}
