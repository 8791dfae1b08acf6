//! The MPI functions that this library calls for its own purposes. A profiler sees none of these calls.

use std::ffi::{c_char, c_int, c_void};

use crate::loader::Symbol;
use crate::words::Handle;

/// The code that a call returns once the MPI has found an error.
///
/// That may be `MPI_SUCCESS`, which MPICH returns after it has called a program's own error handler. Such an error shows
/// only in results that stay [`UNWRITTEN`].
pub type Outcome<T = ()> = Result<T, c_int>;

/// The result of a function that the MPI lacks. Only a program that tests for functions can call one, and mpi4py,
/// which does, reads this number as "not implemented".
pub const UNAVAILABLE: c_int = 0xaaaa_aaaa_u32 as c_int;

/// No rank, size, flag or error code has this value.
pub const UNWRITTEN: c_int = c_int::MIN + 0x5eed;

/// Runs a query that gives one number.
#[inline(always)]
pub fn answer(query: impl FnOnce(&mut c_int) -> Outcome) -> Outcome<c_int> {
    let mut answer = UNWRITTEN;
    query(&mut answer)?;
    if answer == UNWRITTEN { Err(0) } else { Ok(answer) }
}

#[inline(always)]
pub fn outcome(code: c_int) -> Outcome {
    if code == 0 { Ok(()) } else { Err(code) }
}

type DeleteAttribute = unsafe extern "C" fn(Handle, c_int, Handle, *mut c_void) -> c_int;

macro_rules! queries {
    ($($function:ident = $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        /// # Safety
        /// As the MPI standard requires.
        #[inline]
        #[allow(clippy::too_many_arguments, reason = "the signatures are MPI's")]
        pub unsafe fn $function($($argument: $type),*) -> Outcome {
            static FUNCTION: Symbol<unsafe extern "C-unwind" fn($($type),*) -> c_int> =
                // SAFETY: this is the standard's signature, with a word for each handle.
                unsafe { Symbol::new(concat!("PMPI_", stringify!($name), "\0")) };
            // SAFETY: the caller's promise.
            outcome(unsafe { FUNCTION.get().ok_or(UNAVAILABLE)?($($argument),*) })
        }
    )*};
}

queries! {
    library_version = Get_library_version(text: *mut c_char, length: &mut c_int);
    version = Get_version(major: &mut c_int, minor: &mut c_int);
    abi_version = Abi_get_version(major: &mut c_int, minor: &mut c_int);
    initialized = Initialized(flag: &mut c_int);
    error_class = Error_class(code: c_int, class: &mut c_int);

    raise = Comm_call_errhandler(comm: Handle, code: c_int);

    pack_size = Pack_size(count: c_int, datatype: Handle, comm: Handle, size: &mut c_int);
    type_name = Type_get_name(datatype: Handle, name: *mut c_char, length: &mut c_int);
    type_size = Type_size_x(datatype: Handle, size: &mut i64);
    type_extent = Type_get_extent(datatype: Handle, lb: &mut isize, extent: &mut isize);
    type_true_extent = Type_get_true_extent(datatype: Handle, lb: &mut isize, extent: &mut isize);
    type_envelope = Type_get_envelope(
        datatype: Handle, ints: &mut c_int, addresses: &mut c_int, children: &mut c_int, combiner: &mut c_int);
    large_type_envelope = Type_get_envelope_c(
        datatype: Handle, ints: &mut i64, addresses: &mut i64, counts: &mut i64, children: &mut i64, combiner: &mut c_int);
    type_contents = Type_get_contents(
        datatype: Handle, most_ints: c_int, most_addresses: c_int, most_children: c_int,
        ints: *mut c_int, addresses: *mut isize, children: *mut Handle);
    large_type_contents = Type_get_contents_c(
        datatype: Handle, most_ints: i64, most_addresses: i64, most_counts: i64, most_children: i64,
        ints: *mut c_int, addresses: *mut isize, counts: *mut i64, children: *mut Handle);
    type_contiguous = Type_contiguous(count: c_int, child: Handle, made: *mut Handle);
    type_commit = Type_commit(datatype: *mut Handle);
    type_free = Type_free(datatype: *mut Handle);
    create_type_key = Type_create_keyval(copy: *const c_void, delete: DeleteAttribute, key: &mut c_int, state: *const c_void);
    set_type_attribute = Type_set_attr(datatype: Handle, key: c_int, value: Handle);

    received_count = Get_count(status: *const c_int, datatype: Handle, count: &mut c_int);
    was_cancelled = Test_cancelled(status: *const c_int, flag: &mut c_int);
    request_status = Request_get_status(request: Handle, flag: &mut c_int, status: *mut c_int);
    request_free = Request_free(request: *mut Handle);

    is_intercommunicator = Comm_test_inter(comm: Handle, flag: &mut c_int);
    comm_rank = Comm_rank(comm: Handle, rank: &mut c_int);
    comm_size = Comm_size(comm: Handle, size: &mut c_int);
    comm_remote_size = Comm_remote_size(comm: Handle, size: &mut c_int);
    topology = Topo_test(comm: Handle, kind: &mut c_int);
    cartesian_dimensions = Cartdim_get(comm: Handle, dimensions: &mut c_int);
    cartesian_shift = Cart_shift(comm: Handle, dimension: c_int, step: c_int, below: &mut c_int, above: &mut c_int);
    graph_degree = Graph_neighbors_count(comm: Handle, rank: c_int, degree: &mut c_int);
    distributed_graph_degrees = Dist_graph_neighbors_count(
        comm: Handle, sources: &mut c_int, targets: &mut c_int, is_weighted: &mut c_int);
    distributed_graph_neighbours = Dist_graph_neighbors(
        comm: Handle, most_sources: c_int, sources: *mut c_int, source_weights: *mut c_int,
        most_targets: c_int, targets: *mut c_int, target_weights: *mut c_int);
}
