//! The pack and unpack functions. Every one finishes its work before it returns.

use std::ffi::{c_int, c_void};

use dtpack::Direction::{Pack, Unpack};

use crate::arguments::Out;
use crate::fault::{Fault, Outcome, code, guarded, status};
use crate::info::Info;
use crate::op::Operation;
use crate::transfer::Transfer;
use crate::types::{Type, require_initialised};

/// The only request there is.
const NULL_REQUEST: u64 = 0;

/// What a function takes after the arguments that all share.
trait Ending {
    /// Refuses it, or gives what completes it once the bytes have moved.
    fn check(self) -> Outcome<impl FnOnce() -> Outcome>;
}

impl Ending for () {
    #[inline(always)]
    fn check(self) -> Outcome<impl FnOnce() -> Outcome> {
        Ok(|| Ok(()))
    }
}

/// A request.
impl Ending for Out<u64> {
    #[inline(always)]
    fn check(self) -> Outcome<impl FnOnce() -> Outcome> {
        self.required("request").map(|request| || request.set(NULL_REQUEST))
    }
}

/// A stream.
impl Ending for *mut c_void {
    #[inline(always)]
    fn check(self) -> Outcome<impl FnOnce() -> Outcome> {
        if self.is_null() { Ok(|| Ok(())) } else { Err(Fault::Unsupported("a GPU stream")) }
    }
}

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
                status(stringify!($name), move || {
                    let complete = Ending::check(($($ending)?))?;
                    // SAFETY: the C contract.
                    unsafe { transfer.run_with(moved, |items| items.whole_elements()) }?;
                    complete()
                })
            }

            let transfer = Transfer { direction: $direction, $($field: $field as _,)* info, op };
            // SAFETY: the C contract.
            guarded(stringify!($name), move || unsafe {
                if let Ok(place) = moved.required("moved")
                    && let Ok(complete) = Ending::check(($($ending)?))
                    && let Some(size) = transfer.try_quickly()
                {
                    return code(stringify!($name), place.set(size).and(complete()));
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

fn check_request(request: u64) -> Outcome {
    require_initialised()?;
    if request == NULL_REQUEST { Ok(()) } else { Err(Fault::BadHandle { kind: "request", handle: request }) }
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
