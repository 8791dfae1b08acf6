//! Starting and stopping the library.

use std::ffi::{CStr, c_char, c_int};
use std::sync::{Mutex, PoisonError};

use crate::fault::{Fault, status};
use crate::info::{self, Info};
use crate::types;

/// How many calls of `yaksa_init` await their `yaksa_finalize`.
static USERS: Mutex<u64> = Mutex::new(0);

/// `std::env` would copy the value, and abort if there were no memory for that.
fn environment_asks_for_check() -> bool {
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: the name is a string, and so is the result, which the C contract keeps other threads from changing.
    unsafe {
        let value = getenv(c"DTPACK_CHECK_ALIGNMENT".as_ptr());
        !value.is_null() && CStr::from_ptr(value) == c"1"
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_init(info: Info) -> c_int {
    status("yaksa_init", || {
        let request = info.alignment_request()?;
        let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
        if *users == 0 {
            types::predefine()?;
            info::check_alignment_by_default(environment_asks_for_check());
        }
        if let Some(check) = request {
            info::check_alignment_by_default(check);
        }
        *users += 1;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_finalize() -> c_int {
    status("yaksa_finalize", || {
        let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
        *users = users.checked_sub(1).ok_or(Fault::Uninitialised)?;
        if *users == 0 {
            types::free_all();
            info::shrink();
        }
        Ok(())
    })
}
