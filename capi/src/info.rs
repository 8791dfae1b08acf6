//! Info objects. They exist apart from init and finalize, and keep only what their keys mean here.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use crate::arguments::Out;
use crate::fault::{Fault, Outcome, status};
use crate::gpu;
use crate::table::Table;

/// What an info's keys have said. All of it fits one byte, so that the quick path tests it at once.
#[derive(Clone, Copy)]
struct Settings(u8);

impl Settings {
    const CHECK_ALIGNMENT: u8 = 1 << 0;
    const ALLOW_MISALIGNED: u8 = 1 << 1;
    const GPU_DRIVER: u8 = 1 << 2;
    const MAPPED_DEVICE: u8 = 1 << 3;
    const INPUT_ON_GPU: u8 = 1 << 4;
    const INPUT_ON_HOST: u8 = 1 << 5;
    const OUTPUT_ON_GPU: u8 = 1 << 6;
    const OUTPUT_ON_HOST: u8 = 1 << 7;

    fn has_any(self, flags: u8) -> bool {
        self.0 & flags != 0
    }

    fn alignment_request(self) -> Option<bool> {
        self.has_any(Self::CHECK_ALIGNMENT | Self::ALLOW_MISALIGNED)
            .then(|| self.has_any(Self::CHECK_ALIGNMENT))
    }

    /// Yaksa would ask the named driver about a buffer that the info does not describe, which we cannot.
    fn may_mean_gpu_memory(self) -> bool {
        let both_on_host = self.has_any(Self::INPUT_ON_HOST) && self.has_any(Self::OUTPUT_ON_HOST);
        self.has_any(Self::INPUT_ON_GPU | Self::OUTPUT_ON_GPU | Self::MAPPED_DEVICE)
            || (self.has_any(Self::GPU_DRIVER) && !both_on_host)
    }

    /// The flags that a key turns on and off. It reads only the values of keys that it knows.
    fn change<'a>(key: &[u8], value: impl FnOnce() -> &'a [u8]) -> Outcome<(u8, u8)> {
        let input = (Self::INPUT_ON_HOST, Self::INPUT_ON_GPU);
        let output = (Self::OUTPUT_ON_HOST, Self::OUTPUT_ON_GPU);
        let (answer, (yes, no)) = match key {
            b"dtpack_check_alignment" => (switch(value())?, (Self::CHECK_ALIGNMENT, Self::ALLOW_MISALIGNED)),
            b"yaksa_gpu_driver" => (gpu::names_driver(value()), (Self::GPU_DRIVER, 0)),
            b"yaksa_mapped_device" => (gpu::names_device(value())?, (Self::MAPPED_DEVICE, 0)),
            b"yaksa_cuda_inbuf_ptr_attr" => (gpu::cuda_on_host(value())?, input),
            b"yaksa_cuda_outbuf_ptr_attr" => (gpu::cuda_on_host(value())?, output),
            b"yaksa_hip_inbuf_ptr_attr" => (gpu::hip_on_host(value())?, input),
            b"yaksa_hip_outbuf_ptr_attr" => (gpu::hip_on_host(value())?, output),
            b"yaksa_ze_inbuf_ptr_attr" => (gpu::ze_on_host(value())?, input),
            b"yaksa_ze_outbuf_ptr_attr" => (gpu::ze_on_host(value())?, output),
            _ => return Ok((0, 0)),
        };
        Ok(if answer { (yes, no) } else { (no, yes) })
    }
}

/// No key needs more bytes of its value than this.
const LONGEST_READ: usize = 32;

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
    fn flags(self) -> Outcome<&'static AtomicU8> {
        // SAFETY: by the C contract the handle outlives the call, and no caller keeps the result longer.
        unsafe { INFOS.get(self.handle()) }.ok_or_else(|| self.stale())
    }

    #[inline(always)]
    fn settings(self) -> Outcome<Settings> {
        Ok(Settings(if self.0.is_null() { 0 } else { self.flags()?.load(Relaxed) }))
    }

    /// Fails unless the info is null or live.
    #[inline(always)]
    pub(crate) fn alignment_request(self) -> Outcome<Option<bool>> {
        self.settings().map(Settings::alignment_request)
    }

    /// Whether a transfer has nothing to check. It is `false` also where the answer would take longer.
    #[inline(always)]
    pub(crate) fn is_plain(self) -> bool {
        // SAFETY: as for `flags`.
        let is_unset =
            || unsafe { INFOS.get_near(self.handle()) }.is_some_and(|flags| flags.load(Relaxed) == 0);
        !CHECKS_BY_DEFAULT.load(Relaxed) && (self.0.is_null() || is_unset())
    }

    /// Refuses a transfer that may involve GPU memory, and tells whether any other must check alignment.
    #[inline(always)]
    pub(crate) fn admit_transfer(self) -> Outcome<bool> {
        let settings = self.settings()?;
        if settings.may_mean_gpu_memory() {
            return Err(Fault::Unsupported("GPU memory"));
        }
        Ok(settings.alignment_request().unwrap_or_else(|| CHECKS_BY_DEFAULT.load(Relaxed)))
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
        let handle = INFOS.insert(AtomicU8::new(0)).ok_or(Fault::NoHandle)?;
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
        let flags = info.flags()?;
        if key.is_null() {
            return Err(Fault::Null("key"));
        }
        if value.is_null() && length > 0 {
            return Err(Fault::Null("value"));
        }
        // SAFETY: by the C contract, the key is a string.
        let key = unsafe { CStr::from_ptr(key) };
        let (on, off) = Settings::change(key.to_bytes(), || match length as usize {
            0 => &[],
            // SAFETY: by the C contract the value has this length, which the limit keeps within `isize`.
            length => unsafe { slice::from_raw_parts(value.cast(), length.min(LONGEST_READ)) },
        })?;
        flags.update(Relaxed, Relaxed, |flags| flags & !off | on);
        Ok(())
    })
}
