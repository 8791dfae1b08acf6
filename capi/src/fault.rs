//! Why a call failed: the code that it returns and the message that it leaves.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};

const SUCCESS: c_int = 0;
const OUT_OF_MEM: c_int = 1;
const INTERNAL: c_int = 2;
const NOT_SUPPORTED: c_int = 3;

const MESSAGE_CAPACITY: usize = 320;

thread_local! {
    // An array, because a failure to allocate must be reported too.
    static MESSAGE: Cell<[u8; MESSAGE_CAPACITY]> = const { Cell::new([0; MESSAGE_CAPACITY]) };
}

pub(crate) type Outcome<T = ()> = Result<T, Fault>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Engine(#[from] dtpack::Error),

    #[error("the library is not initialised")]
    Uninitialised,

    #[error("{handle:#x} is not a live {kind} handle")]
    BadHandle { kind: &'static str, handle: u64 },

    #[error("type {0} is predefined, and cannot be freed")]
    Predefined(u64),

    #[error("there is no room for another handle")]
    NoHandle,

    #[error("{0} is a null pointer")]
    Null(&'static str),

    #[error("{0} is not aligned as its type requires")]
    MisalignedArray(&'static str),

    #[error("{value} is not {expected}")]
    BadConstant { value: i128, expected: &'static str },

    #[error("{0}")]
    Invalid(&'static str),

    #[error("{0} is not supported")]
    Unsupported(&'static str),

    #[error("an internal check failed, which is a bug in dtpack")]
    Panic,
}

impl Fault {
    #[cold]
    #[inline(never)]
    fn report(self, function: &str) -> c_int {
        let mut message = [0; MESSAGE_CAPACITY];
        // The only possible failure is a message that is cut short.
        let _ = write!(&mut message[..MESSAGE_CAPACITY - 1], "{function}: {self}");
        MESSAGE.set(message);
        match self {
            Self::NoHandle | Self::Engine(dtpack::Error::OutOfMemory { .. }) => OUT_OF_MEM,
            Self::Unsupported(_) | Self::Engine(dtpack::Error::Unsupported { .. }) => NOT_SUPPORTED,
            _ => INTERNAL,
        }
    }
}

/// Runs the body of the C function of that name, and gives its return code.
#[inline(always)]
pub(crate) fn status(function: &'static str, body: impl FnOnce() -> Outcome) -> c_int {
    guarded(function, || code(function, body()))
}

#[inline(always)]
pub(crate) fn code(function: &'static str, outcome: Outcome) -> c_int {
    outcome.map_or_else(|fault| fault.report(function), |()| SUCCESS)
}

/// No panic gets past this. `catch_unwind` is inlined only if no other function shares the closure.
#[inline(always)]
pub(crate) fn guarded(function: &'static str, body: impl FnOnce() -> c_int) -> c_int {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Fault::Panic.report(function))
}

#[unsafe(no_mangle)]
pub extern "C" fn dtpack_last_error() -> *const c_char {
    MESSAGE.with(Cell::as_ptr).cast()
}
