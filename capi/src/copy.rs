//! Copying from one layout to another.

use std::ffi::{c_int, c_void};

use crate::arguments::Out;
use crate::fault::status;
use crate::info::Info;
use crate::op::Operation;
use crate::transfer::{check_base, items_of};
use crate::types::Type;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dtpack_copy(
    source: *const c_void,
    source_count: usize,
    source_type: Type,
    target: *mut c_void,
    target_count: usize,
    target_type: Type,
    moved: Out<usize>,
    info: Info,
    op: Operation,
) -> c_int {
    status("dtpack_copy", || {
        let (source_type, target_type, moved) =
            (source_type.get()?, target_type.get()?, moved.required("moved")?);
        let from = items_of(source_type, source_count, info)?;
        let to = op.apply_to(items_of(target_type, target_count, info)?.whole_elements())?;
        if source_count != 0 && source_type.size() != 0 {
            check_base(source, source_type)?;
            check_base(target, target_type)?;
        }
        // SAFETY: the C contract is what this asks for.
        moved.set(unsafe { from.copy_raw(source.cast(), &to, target.cast()) }?)
    })
}
