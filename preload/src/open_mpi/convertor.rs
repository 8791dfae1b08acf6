//! Puts the engine into a convertor, which packs or unpacks one message piece by piece.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dtpack::Direction;
use libc::iovec;

use super::private::{Advance, Convertor, OpenMpi, is_contiguous};
use super::{FAILED, LONG_RUN, recognised};
use crate::host::host;
use crate::loader::Symbol;
use crate::report::Reason;
use crate::types::{self, Data, Typed};
use crate::words::Handle;

type Prepare = unsafe extern "C" fn(*mut Convertor, Handle, usize, *mut u8) -> i32;

#[unsafe(no_mangle)]
unsafe extern "C" fn opal_convertor_prepare_for_send(
    convertor: *mut Convertor,
    datatype: Handle,
    count: usize,
    buffer: *mut u8,
) -> i32 {
    // SAFETY: it has these arguments in every version.
    static NEXT: Symbol<Prepare> = unsafe { Symbol::new("opal_convertor_prepare_for_send\0") };
    // SAFETY: Open MPI's own call.
    unsafe { prepare(&NEXT, pack, convertor, datatype, count, buffer) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opal_convertor_prepare_for_recv(
    convertor: *mut Convertor,
    datatype: Handle,
    count: usize,
    buffer: *mut u8,
) -> i32 {
    // SAFETY: it has these arguments in every version.
    static NEXT: Symbol<Prepare> = unsafe { Symbol::new("opal_convertor_prepare_for_recv\0") };
    // SAFETY: Open MPI's own call.
    unsafe { prepare(&NEXT, unpack, convertor, datatype, count, buffer) }
}

/// The real function would walk its stack of loops, which the engine does not keep up.
#[unsafe(no_mangle)]
unsafe extern "C" fn opal_convertor_set_position_nocheck(
    convertor: *mut Convertor,
    position: *mut usize,
) -> i32 {
    // SAFETY: it has these arguments in every version.
    static NEXT: Symbol<unsafe extern "C" fn(*mut Convertor, *mut usize) -> i32> =
        unsafe { Symbol::new("opal_convertor_set_position_nocheck\0") };
    let Some(next) = NEXT.get() else { return FAILED };
    let is_ours =
        |advance: Advance| [pack as Advance, unpack].iter().any(|&ours| ours as usize == advance as usize);
    // SAFETY: Open MPI's own call, on a convertor whose layout is known.
    unsafe {
        if recognised().is_some() && !(*convertor).is_trivial() && (*convertor).advance.is_some_and(is_ours) {
            (*convertor).position = *position;
            return 0;
        }
        next(convertor, position)
    }
}

/// Set once Open MPI is recognised, unless a setting asks about contiguous data.
static IGNORES_CONTIGUOUS: AtomicBool = AtomicBool::new(false);

/// Contiguous data goes on with a jump, since a short message takes only a hundred nanoseconds.
#[inline(always)]
unsafe fn prepare(
    next: &Symbol<Prepare>,
    advance: Advance,
    convertor: *mut Convertor,
    datatype: Handle,
    count: usize,
    buffer: *mut u8,
) -> i32 {
    // SAFETY: Open MPI's own call. The type is read only if its layout is known.
    unsafe {
        match next.cached() {
            Some(next) if IGNORES_CONTIGUOUS.load(Relaxed) && is_contiguous(datatype, count as i64) => {
                next(convertor, datatype, count, buffer)
            }
            _ => prepare_and_look(convertor, datatype, count, buffer, next, advance),
        }
    }
}

#[inline(never)]
unsafe extern "C" fn prepare_and_look(
    convertor: *mut Convertor,
    datatype: Handle,
    count: usize,
    buffer: *mut u8,
    next: &Symbol<Prepare>,
    advance: Advance,
) -> i32 {
    let Some(next) = next.get() else { return FAILED };
    // SAFETY: Open MPI's own call. The convertor is used only if its layout is known.
    unsafe {
        let code = next(convertor, datatype, count, buffer);
        if let (0, Some(mpi)) = (code, recognised()) {
            let data = Data { buffer, count: count as i64, datatype };
            if !(*convertor).is_trivial() {
                take_over(mpi, &mut *convertor, data, advance);
            } else if host().settings.watches_all() {
                mpi.pass_on(data, Reason::Contiguous);
            } else if !IGNORES_CONTIGUOUS.load(Relaxed) {
                IGNORES_CONTIGUOUS.store(true, Relaxed);
            }
        }
        code
    }
}

/// The convertor must have been prepared for `data`, so that it keeps the type alive.
#[inline(always)]
unsafe fn take_over(mpi: &OpenMpi, convertor: &mut Convertor, data: Data, advance: Advance) {
    let is_as_expected = (convertor.datatype, convertor.count as i64, convertor.buffer)
        == (data.datatype, data.count, data.buffer);
    // SAFETY: the caller's promise.
    unsafe {
        if !is_as_expected || !mpi.only_copies(convertor) {
            mpi.pass_on(data, Reason::Conversion);
        } else if convertor.is_on_device() {
            mpi.pass_on(data, Reason::Device);
        } else if let Some(typed) = mpi.translated(data).filter(|typed| typed.bytes == convertor.size) {
            match typed.has_runs_of(LONG_RUN) {
                true => _ = typed.pass_on::<()>(Reason::LongRuns),
                false => convertor.advance = Some(advance),
            }
        }
    }
}

unsafe extern "C" fn pack(
    convertor: &mut Convertor,
    pieces: *mut iovec,
    used: *mut u32,
    total: *mut usize,
) -> i32 {
    let one = |typed: Typed, offset, piece: &mut iovec| {
        let (packed, rest) = (piece.iov_base.cast::<u8>(), typed.bytes - offset);
        if packed.is_null() {
            let (start, length) = typed.run_at(offset)?;
            piece.iov_base = start.cast();
            return Some(length);
        }
        let length = piece.iov_len.min(rest);
        // SAFETY: Open MPI gives room for the piece. As it would, this splits no element unless it has to.
        unsafe {
            let elements = (length < rest).then(|| typed.pack_elements(offset, packed, length)).flatten();
            elements.or_else(|| typed.transfer(Direction::Pack, offset, packed, length).map(|()| length))
        }
    };
    // SAFETY: Open MPI's own call.
    unsafe { advance(convertor, pieces, used, total, one) }
}

unsafe extern "C" fn unpack(
    convertor: &mut Convertor,
    pieces: *mut iovec,
    used: *mut u32,
    total: *mut usize,
) -> i32 {
    let one = |typed: Typed, offset, piece: &mut iovec| {
        let length = piece.iov_len.min(typed.bytes - offset);
        // SAFETY: Open MPI gives a piece of the stream.
        unsafe { typed.transfer(Direction::Unpack, offset, piece.iov_base.cast(), length) }.map(|()| length)
    };
    // SAFETY: Open MPI's own call.
    unsafe { advance(convertor, pieces, used, total, one) }
}

/// Has `transfer` move each of the `used` pieces from the convertor's position. Returns 1 at the end of the message.
#[inline(always)]
unsafe fn advance(
    convertor: &mut Convertor,
    pieces: *mut iovec,
    used: *mut u32,
    total: *mut usize,
    transfer: impl Fn(Typed, usize, &mut iovec) -> Option<usize>,
) -> i32 {
    // SAFETY: the convertor keeps its type alive, and the pointers are Open MPI's.
    unsafe {
        let Some(Ok(translation)) = types::known(convertor.datatype) else { return FAILED };
        let typed =
            Typed { translation, buffer: convertor.buffer, count: convertor.count, bytes: convertor.size };
        let (start, mut done) = (convertor.position, 0);
        while done < *used && convertor.position < typed.bytes {
            let piece = &mut *pieces.add(done as usize);
            let Some(length) = transfer(typed, convertor.position, piece) else { return FAILED };
            (piece.iov_len, done) = (length, done + 1);
            convertor.position += length;
        }
        (*used, *total) = (done, convertor.position - start);
    }
    if convertor.position < convertor.size {
        return 0;
    }
    convertor.complete();
    1
}
