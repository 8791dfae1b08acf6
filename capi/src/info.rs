//! Info objects. They exist apart from init and finalize, and only one key means anything.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use crate::arguments::Out;
use crate::fault::{Fault, Outcome, status};
use crate::table::Table;

const CHECK_ALIGNMENT: &CStr = c"dtpack_check_alignment";

/// What an info says about [`CHECK_ALIGNMENT`] if it says neither 0 nor 1.
const UNSET: u8 = 2;

static INFOS: Table<AtomicU8, { usize::BITS / 2 }> = Table::new();
static CHECKS_BY_DEFAULT: AtomicBool = AtomicBool::new(false);

/// `yaksa_info_t`. C sees a pointer, but it holds a handle, so that a stale one can be recognised.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Info(pub *mut c_void);

impl Info {
    fn handle(self) -> u64 {
        self.0.addr() as u64
    }

    fn stale(self) -> Fault {
        Fault::BadHandle { kind: "info", handle: self.handle() }
    }

    #[inline(always)]
    fn setting(self) -> Outcome<&'static AtomicU8> {
        // SAFETY: by the C contract the handle outlives the call, and no caller keeps the result longer.
        unsafe { INFOS.get(self.handle()) }.ok_or_else(|| self.stale())
    }

    /// Fails unless the info is null or live.
    #[inline(always)]
    pub(crate) fn alignment_request(self) -> Outcome<Option<bool>> {
        let setting = if self.0.is_null() { UNSET } else { self.setting()?.load(Relaxed) };
        Ok((setting != UNSET).then_some(setting != 0))
    }

    /// `false` also where the answer would take longer.
    #[inline(always)]
    pub(crate) fn plainly_allows_misaligned(self) -> bool {
        // SAFETY: as for `setting`.
        let is_unset =
            || unsafe { INFOS.get_near(self.handle()) }.is_some_and(|setting| setting.load(Relaxed) == UNSET);
        !CHECKS_BY_DEFAULT.load(Relaxed) && (self.0.is_null() || is_unset())
    }

    #[inline(always)]
    pub(crate) fn checks_alignment(self) -> Outcome<bool> {
        Ok(self.alignment_request()?.unwrap_or_else(|| CHECKS_BY_DEFAULT.load(Relaxed)))
    }
}

pub(crate) fn check_alignment_by_default(check: bool) {
    CHECKS_BY_DEFAULT.store(check, Relaxed);
}

pub(crate) fn shrink() {
    INFOS.shrink();
}

fn switch(value: &[u8]) -> Outcome<bool> {
    match (value, value.try_into().map(c_int::from_ne_bytes)) {
        (b"0" | b"0\0", _) | (_, Ok(0)) => Ok(false),
        (b"1" | b"1\0", _) | (_, Ok(1)) => Ok(true),
        _ => Err(Fault::Invalid("dtpack_check_alignment must be 0 or 1, as a string or an int")),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_info_create(info: Out<Info>) -> c_int {
    status("yaksa_info_create", || {
        let info = info.required("info")?;
        let handle = INFOS.insert(AtomicU8::new(UNSET)).ok_or(Fault::NoHandle)?;
        info.set(Info(std::ptr::without_provenance_mut(handle as usize)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_info_free(info: Info) -> c_int {
    status("yaksa_info_free", || match info.0.is_null() {
        true => Ok(()),
        false => INFOS.remove(info.handle()).map(drop).ok_or_else(|| info.stale()),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_info_keyval_append(
    info: Info,
    key: *const c_char,
    value: *const c_void,
    length: c_uint,
) -> c_int {
    status("yaksa_info_keyval_append", || {
        let setting = info.setting()?;
        if key.is_null() {
            return Err(Fault::Null("key"));
        }
        if value.is_null() && length > 0 {
            return Err(Fault::Null("value"));
        }
        // SAFETY: by the C contract, the key is a string.
        if unsafe { CStr::from_ptr(key) } == CHECK_ALIGNMENT {
            let value = match length as usize {
                // SAFETY: by the C contract, the value has this length.
                length @ 1..=8 => unsafe { slice::from_raw_parts(value.cast(), length) },
                _ => &[],
            };
            setting.store(switch(value)?.into(), Relaxed);
        }
        Ok(())
    })
}
