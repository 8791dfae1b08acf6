//! The table of calls. Any call that is not here goes to the MPI untouched.

#![allow(clippy::too_many_arguments, reason = "the signatures are MPI's")]

use std::ffi::c_int;
use std::sync::OnceLock;

use dtpack::Direction::{Pack, Unpack};

use super::collective::Side;
use super::completion::{Completed, FREES, KEEPS, WAITS};
use super::export::{Next, PUBLIC, SHIFTED, around, code, counted_calls, form, request_calls};
use super::group::{Collective, Pattern};
use super::narrow::{List, Narrow, Number, Position, StackedArguments, has_narrow_counts};
use super::pack::{self, Packed};
use super::point::{Message, Start};
use super::{Mpi, goes_straight, orphans, packs_straight, requests, standard};
use crate::host::host;
use crate::loader::Symbol;
use crate::queries::{Outcome, UNAVAILABLE, outcome};
use crate::types::Data;
use crate::words::{Array, Handle};

type Buffer = *mut u8;
type Status = *mut c_int;
type Ints = *mut c_int;
type Handles = *const Handle;

#[inline(always)]
fn wide<T: Into<i64>>(number: Number<T>) -> i64 {
    number.0.into()
}

#[inline(always)]
fn data<T: Into<i64>>(buffer: Buffer, count: Number<T>, datatype: Handle) -> Data {
    Data { buffer, count: wide(count), datatype }
}

/// The count of data that came from the call, or from a stage, so that it fits.
#[inline(always)]
fn count<T: Copy + 'static>(data: Data) -> Number<T>
where
    i64: num_traits::AsPrimitive<T>,
{
    Number(num_traits::AsPrimitive::as_(data.count))
}

/// The lengths of a call's lists.
unsafe fn blocks_of(call: Option<Collective>) -> Outcome<[usize; 2]> {
    // SAFETY: the program is calling its MPI.
    call.map_or(Ok([0; 2]), |call| Ok(unsafe { call.group(host().abi) }?.blocks.map(|blocks| blocks.count)))
}

counted_calls! { |real|
    [Pack](buffer: Buffer, items: Number<Count>, datatype: Handle, packed: Buffer, size: Number<Count>, position: Position<Count>, comm: Handle)
    if packs_straight(datatype), in None => {
        let to = Packed { buffer: packed, size: wide(size), position: Array::of(position.0) };
        pack::transfer(Pack, data(buffer, items, datatype), to, comm)
            .unwrap_or_else(|| outcome(real(buffer, items, datatype, packed, size, position, comm)))
    };

    [Unpack](packed: Buffer, size: Number<Count>, position: Position<Count>, buffer: Buffer, items: Number<Count>, datatype: Handle, comm: Handle)
    if packs_straight(datatype), in None => {
        let from = Packed { buffer: packed, size: wide(size), position: Array::of(position.0) };
        pack::transfer(Unpack, data(buffer, items, datatype), from, comm)
            .unwrap_or_else(|| outcome(real(packed, size, position, buffer, items, datatype, comm)))
    };
}

/// Like [`counted_calls`], for those that do work only around an MPI's calls.
macro_rules! staged_calls {
    (|$mpi:ident, $real:ident| $($($name:ident)|+ ($($arguments:tt)*) if $straight:expr $(, in $collective:expr)? => $work:expr;)*) => {$(
        staged_calls!(@row $($name)|+ ($($arguments)*), $mpi, $real, $straight, None $(.or(Some($collective)))?, $work);
    )*};
    (@row $($name:ident)|+ ($($argument:ident: $type:ty),*), $mpi:ident, $real:ident, $straight:expr, $collective:expr, $work:expr) => {
        counted_calls! { |$real|
            [$($name),+] ($($argument: $type),*) if $straight, in $collective => around!($mpi, $real($($argument),*), $work);
        }
    };
}

/// The rows of the calls that post a send or a receive, which differ only in these two ways.
macro_rules! posting_calls {
    ($($($name:ident)|+ => $kind:expr;)*) => {
        staged_calls! { |mpi, real| $(
            $($name)|+ (buffer: Buffer, items: Number<Count>, datatype: Handle, peer: c_int, tag: c_int, comm: Handle, request: Handles)
            if goes_straight(datatype) => {
                let message = Message { data: data(buffer, items, datatype), peer, comm };
                mpi.post($kind, message, request, &mut |d| real(d.buffer, count(d), d.datatype, peer, tag, comm, request))
            };
        )*}
    };
}

posting_calls! {
    Isend | Ibsend | Issend | Irsend => (Pack, Start::AtOnce);
    Irecv => (Unpack, Start::AtOnce);
    Send_init | Bsend_init | Ssend_init | Rsend_init => (Pack, Start::Persistent);
    Recv_init => (Unpack, Start::Persistent);
}

staged_calls! { |mpi, real|
    Send | Bsend | Ssend | Rsend (buffer: Buffer, items: Number<Count>, datatype: Handle, peer: c_int, tag: c_int, comm: Handle)
    if goes_straight(datatype) => {
        let message = Message { data: data(buffer, items, datatype), peer, comm };
        mpi.send(message, &mut |d| outcome(real(d.buffer, count(d), d.datatype, peer, tag, comm)))
    };

    Recv(buffer: Buffer, items: Number<Count>, datatype: Handle, peer: c_int, tag: c_int, comm: Handle, status: Status)
    if goes_straight(datatype) => {
        let message = Message { data: data(buffer, items, datatype), peer, comm };
        mpi.receive(message, false, status, &mut |d, status| outcome(real(d.buffer, count(d), d.datatype, peer, tag, comm, status)))
    };

    Mrecv(buffer: Buffer, items: Number<Count>, datatype: Handle, matched: Handles, status: Status)
    if goes_straight(datatype) => {
        let message = mpi.matched(data(buffer, items, datatype), matched);
        mpi.receive(message, false, status, &mut |d, status| outcome(real(d.buffer, count(d), d.datatype, matched, status)))
    };

    Imrecv(buffer: Buffer, items: Number<Count>, datatype: Handle, matched: Handles, request: Handles)
    if goes_straight(datatype) => {
        let message = mpi.matched(data(buffer, items, datatype), matched);
        mpi.post((Unpack, Start::Matched), message, request, &mut |d| real(d.buffer, count(d), d.datatype, matched, request))
    };

    Sendrecv(
        from: Buffer, sent: Number<Count>, sent_type: Handle, target: c_int, sent_tag: c_int,
        into: Buffer, room: Number<Count>, room_type: Handle, source: c_int, tag: c_int, comm: Handle, status: Status
    ) if goes_straight(sent_type) && goes_straight(room_type) => {
        mpi.send(Message { data: data(from, sent, sent_type), peer: target, comm }, &mut |s| {
            mpi.receive(Message { data: data(into, room, room_type), peer: source, comm }, false, status, &mut |r, status| {
                outcome(real(s.buffer, count(s), s.datatype, target, sent_tag, r.buffer, count(r), r.datatype, source, tag, comm, status))
            })
        })
    };

    Sendrecv_replace(
        buffer: Buffer, items: Number<Count>, datatype: Handle, target: c_int, sent_tag: c_int, source: c_int, tag: c_int,
        comm: Handle, status: Status
    ) if goes_straight(datatype) => {
        let message = Message { data: data(buffer, items, datatype), peer: source, comm };
        mpi.receive(message, true, status, &mut |d, status| {
            outcome(real(d.buffer, count(d), d.datatype, target, sent_tag, source, tag, comm, status))
        })
    };

    // This is here only for the receives that the program has freed.
    Allreduce(from: Buffer, into: Buffer, items: Number<Count>, datatype: Handle, op: Handle, comm: Handle)
    if !orphans::await_data() => outcome(real(from, into, items, datatype, op, comm));

    Bcast(buffer: Buffer, items: Number<Count>, datatype: Handle, root: c_int, comm: Handle)
    if goes_straight(datatype) => {
        let call = Collective { pattern: Pattern::Broadcast { root }, comm, buffers: [buffer; 2] };
        mpi.collective(call, [Side::equal(data(buffer, items, datatype)); 2], &mut |[sent, received]| {
            let d = if sent.data.buffer == buffer { received.data } else { sent.data };
            real(d.buffer, count(d), d.datatype, root, comm)
        })
    };
}

/// The rows of the other collectives. Each buffer's blocks are `equal`, `varying` or `typed`.
macro_rules! collective_calls {
    ($($name:ident($sent:tt, $received:tt $(, $root:ident)?) => $pattern:expr;)*) => {$(
        collective_calls!(@sent $name $sent $received [$($root)?] $pattern);
    )*};
    (@sent $name:ident $sent:tt $received:tt $root:tt $pattern:expr) => {
        collective_calls!(@side $sent 0 s from (@received $name $received $root $pattern,));
    };
    (@received $name:ident $received:tt $root:tt $pattern:expr, $($sent:tt)*) => {
        collective_calls!(@side $received 1 r into (@row $name $root $pattern, $($sent)*));
    };
    // Each kind adds: its arguments, whether it can go straight on, its `Side`, and the arguments for that side.
    (@side equal $which:literal $side:ident $buffer:ident ($($row:tt)*)) => {
        collective_calls!($($row)* $side $buffer (items: Number<Count>, datatype: Handle) (goes_straight(datatype))
            (Side::equal(data($buffer, items, datatype))) (count($side.data), $side.data.datatype));
    };
    (@side varying $which:literal $side:ident $buffer:ident ($($row:tt)*)) => {
        collective_calls!($($row)* $side $buffer
            (counts: List<Count, $which>, places: List<Place, $which>, datatype: Handle) (goes_straight(datatype))
            (Side::varying($buffer, Array::of(counts.0), Array::of(places.0), datatype))
            ($side.counts.into(), $side.places.into(), $side.data.datatype));
    };
    (@side typed $which:literal $side:ident $buffer:ident ($($row:tt)*)) => {
        collective_calls!($($row)* $side $buffer (counts: List<Count, $which>, places: List<Place, $which>, types: Handles) (false)
            (Side::typed($buffer, Array::of(counts.0), Array::of(places.0), host().abi.handles(types)))
            ($side.counts.into(), $side.places.into(), $side.types.pointer()));
    };
    (@side typed_at_addresses $which:literal $side:ident $buffer:ident ($($row:tt)*)) => {
        collective_calls!($($row)* $side $buffer (counts: List<Count, $which>, places: *const isize, types: Handles) (false)
            (Side::typed($buffer, Array::of(counts.0), Array::of(places), host().abi.handles(types)))
            ($side.counts.into(), $side.places.pointer(), $side.types.pointer()));
    };
    (
        @row $name:ident [$($root:ident)?] $pattern:expr,
        $s:ident $from:ident ($($sent:tt)*) ($sent_straight:expr) ($sent_side:expr) ($($sent_again:expr),*)
        $r:ident $into:ident ($($received:tt)*) ($received_straight:expr) ($received_side:expr) ($($received_again:expr),*)
    ) => {
        staged_calls! { |mpi, real|
            $name($from: Buffer, $($sent)*, $into: Buffer, $($received)*, $($root: c_int,)? comm: Handle)
            if $sent_straight && $received_straight, in Collective { pattern: $pattern, comm, buffers: [$from, $into] } => {
                let call = Collective { pattern: $pattern, comm, buffers: [$from, $into] };
                mpi.collective(call, [$sent_side, $received_side], &mut |[$s, $r]| {
                    real($s.data.buffer, $($sent_again,)* $r.data.buffer, $($received_again,)* $($root,)? comm)
                })
            };
        }
    };
}

collective_calls! {
    Gather(equal, equal, root) => Pattern::Gather { root };
    Gatherv(equal, varying, root) => Pattern::Gather { root };
    Scatter(equal, equal, root) => Pattern::Scatter { root };
    Scatterv(varying, equal, root) => Pattern::Scatter { root };
    Allgather(equal, equal) => Pattern::AllGather;
    Allgatherv(equal, varying) => Pattern::AllGather;
    Alltoall(equal, equal) => Pattern::AllToAll;
    Alltoallv(varying, varying) => Pattern::AllToAll;
    Alltoallw(typed, typed) => Pattern::AllToAll;
    Neighbor_allgather(equal, equal) => Pattern::NeighbourGather;
    Neighbor_allgatherv(equal, varying) => Pattern::NeighbourGather;
    Neighbor_alltoall(equal, equal) => Pattern::NeighbourAllToAll;
    Neighbor_alltoallv(varying, varying) => Pattern::NeighbourAllToAll;
    Neighbor_alltoallw(typed_at_addresses, typed_at_addresses) => Pattern::NeighbourAllToAll;
}

request_calls! { |mpi, real|
    Wait(request: Handles, status: Status) =>
        mpi.complete((1, request), (Completed::One { flag: WAITS }, FREES), status, &mut |status| real(request, status));
    Test(request: Handles, flag: Ints, status: Status) =>
        mpi.complete((1, request), (Completed::One { flag }, FREES), status, &mut |status| real(request, flag, status));
    Request_get_status(request: Handle, flag: Ints, status: Status) => mpi.abi.with_variable(request, |variable|
        mpi.complete((1, variable), (Completed::One { flag }, KEEPS), status, &mut |status| real(request, flag, status)));

    Waitany(length: c_int, all: Handles, index: Ints, status: Status) =>
        mpi.complete((length, all), (Completed::Any { index, flag: WAITS }, FREES), status, &mut |status| real(length, all, index, status));
    Testany(length: c_int, all: Handles, index: Ints, flag: Ints, status: Status) =>
        mpi.complete((length, all), (Completed::Any { index, flag }, FREES), status, &mut |status| real(length, all, index, flag, status));
    Request_get_status_any(length: c_int, all: Handles, index: Ints, flag: Ints, status: Status) =>
        mpi.complete((length, all), (Completed::Any { index, flag }, KEEPS), status, &mut |status| real(length, all, index, flag, status));

    Waitall(length: c_int, all: Handles, statuses: Status) =>
        mpi.complete((length, all), (Completed::All { flag: WAITS }, FREES), statuses, &mut |statuses| real(length, all, statuses));
    Testall(length: c_int, all: Handles, flag: Ints, statuses: Status) =>
        mpi.complete((length, all), (Completed::All { flag }, FREES), statuses, &mut |statuses| real(length, all, flag, statuses));
    Request_get_status_all(length: c_int, all: Handles, flag: Ints, statuses: Status) =>
        mpi.complete((length, all), (Completed::All { flag }, KEEPS), statuses, &mut |statuses| real(length, all, flag, statuses));

    Waitsome(length: c_int, all: Handles, count: Ints, indices: Ints, statuses: Status) =>
        mpi.complete((length, all), (Completed::Some { count, indices }, FREES), statuses, &mut |statuses| real(length, all, count, indices, statuses));
    Testsome(length: c_int, all: Handles, count: Ints, indices: Ints, statuses: Status) =>
        mpi.complete((length, all), (Completed::Some { count, indices }, FREES), statuses, &mut |statuses| real(length, all, count, indices, statuses));
    Request_get_status_some(length: c_int, all: Handles, count: Ints, indices: Ints, statuses: Status) =>
        mpi.complete((length, all), (Completed::Some { count, indices }, KEEPS), statuses, &mut |statuses| real(length, all, count, indices, statuses));

    Start(request: Handles) => mpi.start(1, request, &mut || real(request));
    Startall(length: c_int, all: Handles) => mpi.start(length, all, &mut || real(length, all));
    Request_free(request: Handles) => mpi.free(request, &mut || real(request));

    // These are here only for the requests that the program has freed.
    Barrier(comm: Handle) => outcome(real(comm));
    Comm_disconnect(comm: Handles) if false => {
        (!comm.is_null()).then(|| orphans::wait_for(mpi, mpi.abi.handles(comm).handle(0)));
        outcome(real(comm))
    };
    Finalize() if false => {
        orphans::end(mpi);
        outcome(real())
    };
    Session_finalize(session: Handles) if false => {
        if !mpi.has_world() {
            orphans::end(mpi);
        }
        outcome(real(session))
    };

    Type_set_attr(datatype: Handle, key: c_int, value: Buffer) if false =>
        standard::changing_attributes(|| outcome(real(datatype, key, value)));
    Type_delete_attr(datatype: Handle, key: c_int) if false => standard::changing_attributes(|| outcome(real(datatype, key)));
}
