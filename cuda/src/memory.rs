//! Where an address lies.

use std::ffi::{c_int, c_uint};

use crate::driver::{Address, NOT_INITIALISED, SHUT_DOWN, driver};
use crate::{Error, Result};

const MEMORY_TYPE: c_int = 2;
const DEVICE_POINTER: c_int = 3;
const IS_MANAGED: c_int = 8;
const DEVICE_ORDINAL: c_int = 9;

const HOST: c_uint = 1;
const DEVICE: c_uint = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    /// On the GPU with this number. Managed memory counts as its GPU's.
    Device(usize),
    /// On the host, where GPUs reach it at the same address.
    Pinned,
    Pageable,
}

impl Memory {
    pub fn at(address: Address) -> Result<Self> {
        let Some(driver) = driver() else { return Ok(Self::Pageable) };
        let (mut kind, mut on_device, mut is_managed, mut number): (c_uint, Address, c_uint, c_int) =
            (0, 0, 0, 0);
        let names = [MEMORY_TYPE, DEVICE_POINTER, IS_MANAGED, DEVICE_ORDINAL];
        let values = [
            (&raw mut kind).cast(),
            (&raw mut on_device).cast(),
            (&raw mut is_managed).cast(),
            (&raw mut number).cast(),
        ];
        // SAFETY: each value has its attribute's type. The driver takes any address, and gives zeros for one not its own.
        match unsafe { driver.attributes(4, names.as_ptr(), values.as_ptr(), address) } {
            Err(Error::Driver { code: NOT_INITIALISED | SHUT_DOWN | NO_GPU | STUB, .. }) => {
                return Ok(Self::Pageable);
            }
            outcome => outcome?,
        }
        Ok(match kind {
            _ if kind == DEVICE || is_managed != 0 => Self::Device(number.max(0) as usize),
            HOST if on_device == address => Self::Pinned,
            _ => Self::Pageable,
        })
    }

    /// A buffer may be pinned only in part, which the GPU cannot use.
    pub fn of(start: Address, bytes: usize) -> Result<Self> {
        Ok(match Self::at(start)? {
            Self::Pinned if Self::at(start + bytes - 1)? != Self::Pinned => Self::Pageable,
            memory => memory,
        })
    }
}

/// What a driver without a GPU answers, and what the toolkit's stub of a driver does.
const NO_GPU: c_int = 100;
const STUB: c_int = 34;

/// Whether `address` is in a GPU's own memory, or in managed memory.
///
/// ```
/// assert!(!dtpack_cuda::is_on_device(&0)?);
/// # Ok::<(), dtpack_cuda::Error>(())
/// ```
///
/// # Errors
/// The driver's.
pub fn is_on_device(address: *const u8) -> Result<bool> {
    Ok(matches!(Memory::at(address.addr())?, Memory::Device(_)))
}
