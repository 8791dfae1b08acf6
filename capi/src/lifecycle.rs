//! Starting and stopping the library.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use crate::fault::{Fault, status};
use crate::info::{self, Info};
use crate::types;

/// How many calls of `yaksa_init` await their `yaksa_finalize`.
static USERS: Mutex<u64> = Mutex::new(0);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_init(info: Info) -> c_int {
    status("yaksa_init", || {
        let request = info.alignment_request()?;
        let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
        if *users == 0 {
            let from_environment = std::env::var_os("DTPACK_CHECK_ALIGNMENT");
            info::check_alignment_by_default(from_environment.is_some_and(|value| value == "1"));
            types::predefine()?;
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
