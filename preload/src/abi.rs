//! The numbers in `mpi.h`, for the three binary interfaces that MPIs have.

use std::ffi::c_int;

use Combiner::*;

use crate::words::{Array, Handle};

/// What this library knows of one `mpi.h`.
pub struct Abi {
    handle_width: usize,
    pub in_place: isize,
    pub proc_null: c_int,
    pub root: c_int,
    pub cartesian: c_int,
    pub graph: c_int,
    pub distributed_graph: c_int,
    pub bad_argument: c_int,
    pub other_error: c_int,
    /// Each constructor's number.
    pub combiners: &'static [(c_int, Combiner)],
    pub fortran_order: c_int,
    pub block: c_int,
    pub cyclic: c_int,
    pub default_block_length: c_int,
}

/// The further numbers that packing around a call needs.
pub struct CallAbi {
    /// A datatype is predefined and has no holes, as a rule, if its bits under this mask have this value.
    pub predefined: (usize, usize),
    pub packed: Handle,
    pub comm_null: Handle,
    pub comm_self: Handle,
    pub request_null: Handle,
    pub message_no_proc: Handle,
    pub status_ignore: usize,
    pub status_ints: usize,
    /// The places of `MPI_SOURCE` and `MPI_ERROR` among those.
    pub status_source: usize,
    pub status_error: usize,
    pub truncated: c_int,
    pub in_status: c_int,
    pub no_memory: c_int,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Combiner {
    /// A predefined type, which includes those made from a Fortran kind.
    Named,
    /// A dup or a resized type, whose data is its child's.
    Wrapper,
    Contiguous,
    Vector,
    Hvector,
    Indexed,
    Hindexed,
    IndexedBlock,
    HindexedBlock,
    Struct,
    Subarray,
    Darray,
}

impl Abi {
    /// The handle that an argument or a variable holds.
    #[inline(always)]
    pub fn handle(&self, word: Handle) -> Handle {
        if self.handle_width == 4 { Handle(word.0 as i32 as isize) } else { word }
    }

    #[inline(always)]
    pub fn handles(&self, start: *const Handle) -> Array {
        Array::new(start.cast_mut().cast(), self.handle_width)
    }

    /// Calls `use_variable` with a pointer to a C variable that holds `handle`.
    pub fn with_variable<T>(&self, handle: Handle, use_variable: impl FnOnce(*mut Handle) -> T) -> T {
        let mut word = Handle(0);
        // SAFETY: a word has room for any handle.
        unsafe { self.handles(&raw mut word).set(0, handle.0 as i64) };
        use_variable(&raw mut word)
    }

    pub fn handle_width(&self) -> usize {
        self.handle_width
    }

    pub fn combiner(&self, number: c_int) -> Option<Combiner> {
        Some(self.combiners.iter().find(|(known, _)| *known == number)?.1)
    }
}

impl CallAbi {
    #[inline(always)]
    pub fn is_predefined(&self, datatype: Handle) -> bool {
        datatype.0 as usize & self.predefined.0 == self.predefined.1
    }
}

/// MPICH, Intel MPI, MVAPICH and Cray MPICH.
#[rustfmt::skip]
pub static MPICH: Abi = Abi {
    handle_width: 4, in_place: -1, proc_null: -1, root: -3, cartesian: 2, graph: 1, distributed_graph: 3,
    bad_argument: 12, other_error: 15, fortran_order: 57, block: 121, cyclic: 122, default_block_length: -49767,
    combiners: &[
        (1, Named), (2, Wrapper), (3, Contiguous), (4, Vector), (5, Hvector), (6, Hvector), (7, Indexed),
        (8, Hindexed), (9, Hindexed), (10, IndexedBlock), (11, Struct), (12, Struct), (13, Subarray), (14, Darray),
        (15, Named), (16, Named), (17, Named), (18, Wrapper), (19, HindexedBlock), (20, Named),
    ],
};

#[rustfmt::skip]
pub static MPICH_CALLS: CallAbi = CallAbi {
    predefined: (0xfc00_0000, 0x4c00_0000), packed: Handle(0x4c00_010f), comm_null: Handle(0x0400_0000),
    comm_self: Handle(0x4400_0001), request_null: Handle(0x2c00_0000), message_no_proc: Handle(0x6c00_0000),
    status_ignore: 1, status_ints: 5, status_source: 2, status_error: 4, truncated: 14, in_status: 17, no_memory: 34,
};

/// The ABI of the MPI 5 standard.
#[rustfmt::skip]
pub static STANDARD: Abi = Abi {
    handle_width: size_of::<usize>(), in_place: 1, proc_null: -3, root: -4, cartesian: 211, graph: 212,
    distributed_graph: 213, bad_argument: 13, other_error: 16, fortran_order: 15, block: 17, cyclic: 18,
    default_block_length: 19,
    combiners: &[
        (101, Named), (102, Wrapper), (103, Contiguous), (104, Vector), (105, Hvector), (106, Indexed),
        (107, Hindexed), (108, IndexedBlock), (109, HindexedBlock), (110, Struct), (111, Subarray), (112, Darray),
        (113, Named), (114, Named), (115, Named), (116, Wrapper), (117, Named),
    ],
};

#[rustfmt::skip]
pub static STANDARD_CALLS: CallAbi = CallAbi {
    predefined: (!0x1ff, 0x200), packed: Handle(0x207), comm_null: Handle(0x100), comm_self: Handle(0x102),
    request_null: Handle(0x180), message_no_proc: Handle(0x129), status_ignore: 0, status_ints: 8, status_source: 0,
    status_error: 2, truncated: 15, in_status: 19, no_memory: 39,
};

#[rustfmt::skip]
pub static OPEN_MPI: Abi = Abi {
    handle_width: size_of::<usize>(), in_place: 1, proc_null: -2, root: -4, cartesian: 1, graph: 2,
    distributed_graph: 3, bad_argument: 13, other_error: 16, fortran_order: 1, block: 0, cyclic: 1,
    default_block_length: -1,
    combiners: &[
        (0, Named), (1, Wrapper), (2, Contiguous), (3, Vector), (4, Hvector), (5, Hvector), (6, Indexed),
        (7, Hindexed), (8, Hindexed), (9, IndexedBlock), (10, Struct), (11, Struct), (12, Subarray), (13, Darray),
        (14, Named), (15, Named), (16, Named), (17, Wrapper), (18, HindexedBlock),
    ],
};
