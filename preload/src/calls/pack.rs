//! `MPI_Pack` and `MPI_Unpack`, in every MPI that is known.

use dtpack::Direction;

use super::Mpi;
use crate::devices;
use crate::host::{Route, host};
use crate::queries::Outcome;
use crate::report::Reason;
use crate::types::Data;
use crate::words::{Array, Handle};

/// The packed side of a call.
pub struct Packed {
    pub buffer: *mut u8,
    pub size: i64,
    pub position: Array,
}

/// Does the call, or returns `None` to leave it to the MPI, which reports the errors.
///
/// # Safety
/// The arguments must be a call's.
#[inline(always)]
pub unsafe fn transfer(direction: Direction, data: Data, packed: Packed, comm: Handle) -> Option<Outcome> {
    // SAFETY: the caller's promise.
    unsafe {
        let typed = match &host().route {
            Route::InsideOpenMpi(mpi)
                if comm.0 != 0 && comm != mpi.comm_null && mpi.is_committed(data.datatype) =>
            {
                data.translated(mpi, 1).ok()??.on_host()?
            }
            &Route::AroundCalls(calls) => match (Mpi { abi: host().abi, calls }).translated(data, comm, 1) {
                Ok(Some(typed)) if calls.is_predefined(data.datatype) => {
                    return typed.pass_on(Reason::Contiguous);
                }
                Ok(typed) => typed?,
                Err(code) => return Some(Err(code)),
            },
            _ => return None,
        };
        let position =
            if packed.position.is_null() || packed.buffer.is_null() { -1 } else { packed.position.get(0) };
        if position < 0 || packed.size.saturating_sub(position) < typed.bytes as i64 {
            return typed.pass_on(Reason::Arguments);
        } else if devices::may_hold(packed.buffer.addr()) {
            return typed.pass_on(Reason::Device);
        }
        let moved = typed.transfer(direction, 0, packed.buffer.add(position as usize), typed.bytes);
        Some(
            moved
                .map(|()| packed.position.set(0, position + typed.bytes as i64))
                .ok_or(host().abi.other_error),
        )
    }
}
