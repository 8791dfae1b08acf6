//! Types as bytes for another process.

use std::ffi::{c_int, c_void};
use std::slice;

use dtpack::Datatype;

use crate::arguments::{Out, array_start};
use crate::fault::{Fault, Outcome, status};
use crate::types::{Type, require_initialised};

fn flattened(datatype: Type) -> Outcome<Vec<u8>> {
    let flat = datatype.get()?.try_flatten()?;
    // MPICH keeps the length in an int.
    (flat.len() < c_int::MAX as usize).ok_or(Fault::Unsupported("a flattened type of 2 GiB or more"))?;
    Ok(flat)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_flatten_size(datatype: Type, size: Out<usize>) -> c_int {
    status("yaksa_flatten_size", || size.required("size")?.set(flattened(datatype)?.len()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_flatten(datatype: Type, flat: *mut c_void) -> c_int {
    status("yaksa_flatten", || {
        let (target, flat) = (array_start("flat", flat.cast::<u8>())?, flattened(datatype)?);
        // SAFETY: by the C contract, the buffer has the size that `yaksa_flatten_size` gave.
        unsafe { target.as_ptr().copy_from_nonoverlapping(flat.as_ptr(), flat.len()) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_unflatten(result: Out<Type>, flat: *const c_void) -> c_int {
    status("yaksa_unflatten", || {
        require_initialised()?;
        let (result, start) = (result.required("type")?, array_start("flat", flat.cast::<u8>())?.as_ptr());
        // SAFETY: by the C contract the buffer holds a flattened type, and every one starts with a header.
        let length = Datatype::flat_len(unsafe { slice::from_raw_parts(start, Datatype::FLAT_HEADER_LEN) })?;
        // SAFETY: as above, and the header's checksum vouches for the length.
        let datatype = Datatype::unflatten(unsafe { slice::from_raw_parts(start, length) })?;
        if datatype.size() == 0 && datatype.try_flatten()? == flattened(Type::NULL)? {
            return result.set(Type::NULL);
        }
        result.set(Type::register(datatype)?)
    })
}
