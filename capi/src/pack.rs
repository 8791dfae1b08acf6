//! The pack and unpack functions.

use std::ffi::{c_int, c_void};

use dtpack::Direction::{Pack, Unpack};

use crate::arguments::Out;
use crate::ending::LastArgument;
use crate::fault::{code, guarded, status};
use crate::info::Info;
use crate::op::Operation;
use crate::transfer::Transfer;
use crate::types::Type;

/// Defines a C function whose common case needs hardly any stack. All else is a jump to a twin.
macro_rules! transfer_function {
    ($name:ident, $direction:expr, ($($field:ident: $type:ty),*) $(, $ending:ident: $ending_type:ty)?) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            $($field: $type,)* moved: Out<usize>, info: Info, op: Operation, $($ending: $ending_type)?
        ) -> c_int {
            #[cold]
            #[inline(never)]
            unsafe extern "C" fn in_full(
                $($field: $type,)* moved: Out<usize>, info: Info, op: Operation, $($ending: $ending_type)?
            ) -> c_int {
                let transfer = Transfer { direction: $direction, $($field: $field as _,)* info, op };
                // SAFETY: the C contract.
                status(stringify!($name), move || unsafe {
                    transfer.run_with(LastArgument::ending(($($ending)?))?, moved, |items| items.whole_elements())
                })
            }

            let transfer = Transfer { direction: $direction, $($field: $field as _,)* info, op };
            // SAFETY: the C contract.
            guarded(stringify!($name), move || unsafe {
                if let Ok(place) = moved.required("moved")
                    && let Ok(ending) = LastArgument::ending(($($ending)?))
                    && !ending.is_stream()
                    && let Some(size) = transfer.try_quickly()
                {
                    return code(stringify!($name), place.set(size).and(ending.complete()));
                }
                in_full($($field,)* moved, info, op, $($ending)?)
            })
        }
    };
}

macro_rules! pack_function {
    ($name:ident $($ending:tt)*) => {
        transfer_function!($name, Pack, (
            typed: *const c_void, count: usize, datatype: Type, offset: usize, packed: *mut c_void, length: usize
        ) $($ending)*);
    };
}

macro_rules! unpack_function {
    ($name:ident $($ending:tt)*) => {
        transfer_function!($name, Unpack, (
            packed: *const c_void, length: usize, typed: *mut c_void, count: usize, datatype: Type, offset: usize
        ) $($ending)*);
    };
}

pack_function!(yaksa_pack);
pack_function!(yaksa_ipack, request: Out<u64>);
pack_function!(yaksa_pack_stream, stream: *mut c_void);
unpack_function!(yaksa_unpack);
unpack_function!(yaksa_iunpack, request: Out<u64>);
unpack_function!(yaksa_unpack_stream, stream: *mut c_void);
