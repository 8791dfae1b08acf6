//! What an info's values say about GPU memory. The library links no GPU runtime, so it knows nothing else.

use std::ffi::c_int;

use crate::fault::{Fault, Outcome};

const INT: usize = size_of::<c_int>();
const POINTER: usize = size_of::<usize>();

fn field<const SIZE: usize>(value: &[u8], offset: usize) -> Outcome<[u8; SIZE]> {
    let bytes = value.get(offset..).and_then(<[u8]>::first_chunk);
    bytes.copied().ok_or(Fault::Invalid("the value is too short for its key"))
}

fn int(value: &[u8], offset: usize) -> Outcome<c_int> {
    field(value, offset).map(c_int::from_ne_bytes)
}

/// Of `yaksa_gpu_driver`, a string.
pub fn names_driver(value: &[u8]) -> bool {
    value.split(|&byte| byte == 0).next() != Some(b"nogpu")
}

/// Of `yaksa_mapped_device`, an `int`.
pub fn names_device(value: &[u8]) -> Outcome<bool> {
    Ok(int(value, 0)? >= 0)
}

/// CUDA and Level Zero both number plain, pinned and managed memory so, and the processor can reach all three.
fn is_reachable(kind: c_int) -> bool {
    matches!(kind, 0 | 1 | 3)
}

/// Of a `cudaPointerAttributes`, which starts with the kind of memory.
pub fn cuda_on_host(value: &[u8]) -> Outcome<bool> {
    int(value, 0).map(is_reachable)
}

/// Of a `ze_memory_allocation_properties_t`, in which the kind follows a tag and a pointer.
pub fn ze_on_host(value: &[u8]) -> Outcome<bool> {
    int(value, 2 * POINTER).map(is_reachable)
}

/// Of a `hipPointerAttribute_t`: the kind, the device, an address there, one on the host, and `isManaged`.
pub fn hip_on_host(value: &[u8]) -> Outcome<bool> {
    let has_host_address = field(value, 2 * INT + POINTER)? != [0; POINTER];
    let is_managed = int(value, 2 * INT + 2 * POINTER)? != 0;
    Ok(match int(value, 0)? {
        _ if is_managed => true,
        // Device memory until ROCm 5, and pinned memory since ROCm 6.
        1 => has_host_address,
        // Yaksa writes -1 for plain memory, which ROCm 5 has no number for.
        kind => kind == -1 || is_reachable(kind),
    })
}
