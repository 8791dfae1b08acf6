//! Copies within a process: a rank's own share of a collective, and puts and gets in shared memory.
//!
//! Counts are taken as words, because they are wider in later versions, to which they are only passed on.

use super::private::is_contiguous;
use super::{FAILED, LONG_RUN, OpenMpi, recognised};
use crate::loader::Symbol;
use crate::report::Reason;
use crate::types::Data;
use crate::words::Handle;

#[unsafe(no_mangle)]
unsafe extern "C" fn opal_datatype_copy_content_same_ddt(
    datatype: Handle,
    count: isize,
    target: *mut u8,
    source: *mut u8,
) -> i32 {
    // SAFETY: it has these arguments in every version.
    static NEXT: Symbol<unsafe extern "C" fn(Handle, isize, *mut u8, *mut u8) -> i32> =
        unsafe { Symbol::new("opal_datatype_copy_content_same_ddt\0") };
    let Some(next) = NEXT.get() else { return FAILED };
    let sides = [source, target].map(|buffer| Data { buffer, count: (count as i32).into(), datatype });
    // SAFETY: Open MPI's own call.
    unsafe {
        recognised().and_then(|mpi| copy(mpi, sides)).unwrap_or_else(|| next(datatype, count, target, source))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ompi_datatype_sndrcv(
    source: *mut u8,
    source_count: isize,
    source_type: Handle,
    target: *mut u8,
    target_count: isize,
    target_type: Handle,
) -> i32 {
    // SAFETY: it has these arguments in every version.
    static NEXT: Symbol<unsafe extern "C" fn(*mut u8, isize, Handle, *mut u8, isize, Handle) -> i32> =
        unsafe { Symbol::new("ompi_datatype_sndrcv\0") };
    let Some(next) = NEXT.get() else { return FAILED };
    let sides = [(source, source_count, source_type), (target, target_count, target_type)]
        .map(|(buffer, count, datatype)| Data { buffer, count: (count as i32).into(), datatype });
    // SAFETY: Open MPI's own call. For one type it calls the function above, and otherwise it uses convertors.
    unsafe {
        let copied = recognised().filter(|_| source_type != target_type).and_then(|mpi| copy(mpi, sides));
        copied.unwrap_or_else(|| next(source, source_count, source_type, target, target_count, target_type))
    }
}

/// Open MPI's result, if the engine has done the copy. Both sides must be valid.
#[inline(always)]
unsafe fn copy(mpi: &OpenMpi, sides: [Data; 2]) -> Option<i32> {
    // SAFETY: the caller's promise. An empty side may have no type.
    unsafe {
        if sides.iter().any(|side| side.count <= 0) {
            None
        } else if sides.iter().all(|side| is_contiguous(side.datatype, side.count)) {
            mpi.pass_on(sides[0], Reason::Contiguous);
            None
        } else {
            copy_scattered(mpi, sides)
        }
    }
}

#[inline(never)]
unsafe fn copy_scattered(mpi: &OpenMpi, [source, target]: [Data; 2]) -> Option<i32> {
    // SAFETY: the caller's promise, and the sides do not overlap.
    unsafe {
        let (source, target) = (mpi.translated(source)?.on_host()?, mpi.translated(target)?.on_host()?);
        if source.bytes != target.bytes {
            // Open MPI's rules for truncation depend on the types.
            source.pass_on(Reason::Arguments)
        } else if source.has_runs_of(LONG_RUN) && target.has_runs_of(LONG_RUN) {
            source.pass_on(Reason::LongRuns)
        } else if source.may_overlap(target) {
            source.pass_on(Reason::Overlap)
        } else {
            Some(source.copy_to(target).map_or(FAILED, |()| 0))
        }
    }
}
