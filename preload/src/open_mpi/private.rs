//! Everything here is private to Open MPI 4.1 and 5.0. Other versions and debug builds lay it out in other ways.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use libc::iovec;

use crate::abi::{self, Abi};
use crate::loader::{self, Symbol};
use crate::queries::Outcome;
use crate::types::{self, Bounds, Envelope, Source};
use crate::words::{Array, Handle};

const VERSIONS: [&str; 2] = ["Open MPI v4.1.", "Open MPI v5.0."];

type Destructor = unsafe extern "C" fn(*mut Datatype);
pub type Advance = unsafe extern "C" fn(&mut Convertor, *mut iovec, *mut u32, *mut usize) -> i32;

/// `opal_class_t`
#[repr(C)]
struct Class {
    _name_and_relatives: [*const c_void; 4],
    _epoch_and_depth: [c_int; 2],
    _constructors: *const c_void,
    destructors: *mut Destructor,
    size: usize,
}

/// `opal_object_t`
#[repr(C)]
struct Object {
    class: *const Class,
    _references: i32,
}

/// `opal_datatype_t`, with which an `MPI_Datatype` starts. Other threads count references in it, so it is read
/// only through pointers.
#[repr(C)]
pub struct Datatype {
    object: Object,
    flags: u16,
    _id: u16,
    _basic_types: u32,
    size: usize,
    true_lb: isize,
    true_ub: isize,
    lb: isize,
    ub: isize,
    _elements: usize,
    _alignment_and_loops: [u32; 2],
    _name: [c_char; 64],
    _description: [usize; 4],
    optimised_entries: usize,
    optimised: *const Entry,
    _element_counts: *const c_void,
}

/// `dt_elem_desc_t`, as a loop lays it out. For data, `length` is the number of its blocks.
#[repr(C)]
struct Entry {
    flags: u16,
    _kind: u16,
    /// For a loop, the entries from here to its end.
    length: u32,
    iterations: u32,
    _rest: [usize; 2],
}

/// The blocks that Open MPI copies for a short description.
fn blocks_of(mut entries: &[Entry]) -> usize {
    let mut blocks = 0usize;
    while let Some((entry, rest)) = entries.split_first() {
        let length = if entry.flags & DATA != 0 { 0 } else { rest.len().min(entry.length as usize) };
        let own = match rest[..length].split_last() {
            Some((_end, body)) => blocks_of(body).saturating_mul(entry.iterations as usize),
            None => entry.length as usize,
        };
        (blocks, entries) = (blocks.saturating_add(own), &rest[length..]);
    }
    blocks
}

const UNAVAILABLE: u16 = 1 << 0;
const COMMITTED: u16 = 1 << 2;
const CONTIGUOUS: u16 = 1 << 4;
const NO_GAPS: u16 = 1 << 5;
const DATA: u16 = 1 << 8;

/// `opal_convertor_t`, without the two pointers that builds for GPUs add at its end.
#[repr(C)]
pub struct Convertor {
    _object: Object,
    remote_machine: u32,
    flags: u32,
    pub size: usize,
    _remote_size: usize,
    pub datatype: Handle,
    _description: *const c_void,
    pub count: usize,
    _stack_size: u32,
    pub buffer: *mut u8,
    _stack: *const c_void,
    pub advance: Option<Advance>,
    _master: *const c_void,
    _stack_position: u32,
    _partial_length: usize,
    pub position: usize,
    _checksums: ([u32; 2], usize),
    _first_stack: [([u32; 2], [usize; 2]); 5],
}

const HOMOGENEOUS: u32 = 1 << 19;
const NO_OP: u32 = 1 << 20;
const CHECKSUM: u32 = 1 << 21;
const ON_DEVICE: u32 = 1 << 22;
const COMPLETED: u32 = 1 << 27;

impl Convertor {
    /// Whether Open MPI moves the data without `advance`, which may then be left over from an earlier use.
    pub fn is_trivial(&self) -> bool {
        self.flags & (NO_OP | COMPLETED) != 0
    }

    pub fn is_on_device(&self) -> bool {
        self.flags & ON_DEVICE != 0
    }

    pub fn complete(&mut self) {
        self.flags |= COMPLETED;
    }
}

type Arguments = unsafe extern "C" fn(
    Handle,
    i32,
    &mut i32,
    *mut c_int,
    &mut i32,
    *mut isize,
    &mut i32,
    *mut Handle,
    &mut i32,
) -> i32;

// SAFETY: it is called only in the versions that have this signature. Unlike `MPI_Type_get_contents`, it copies no type.
static ARGUMENTS: Symbol<Arguments> = unsafe { Symbol::new("ompi_datatype_get_args\0") };

/// The destructor that [`forget_and_destroy`] stands in for.
static DESTROY: OnceLock<Destructor> = OnceLock::new();

/// Evidence that the process has an Open MPI with the layouts above.
pub struct OpenMpi {
    machine: &'static AtomicU32,
    datatype_class: usize,
    pub comm_null: Handle,
}

impl OpenMpi {
    pub fn recognise(name: &str) -> Result<Self, &'static str> {
        if !VERSIONS.iter().any(|version| name.starts_with(version)) {
            return Err("only versions 4.1 and 5.0 of Open MPI are known");
        }
        Self::with_known_layout().ok_or("its structures have other sizes than usual, as in a debug build")
    }

    fn with_known_layout() -> Option<Self> {
        // SAFETY: a class has this layout in debug builds too.
        let size = |class| loader::variable::<Class>(class).map(|class| unsafe { (*class.as_ptr()).size });
        let address = |name| loader::variable::<u8>(name).map(|variable| variable.addr().get());
        let for_gpus = size(c"opal_convertor_t_class")?.checked_sub(size_of::<Convertor>())?;
        let is_known = [0, 2 * size_of::<usize>()].contains(&for_gpus)
            && size(c"opal_datatype_t_class")? == size_of::<Datatype>();
        ARGUMENTS.get().filter(|_| is_known)?;
        Some(Self {
            // SAFETY: it is a `uint32_t` of a library that stays loaded.
            machine: unsafe { loader::variable(c"opal_local_arch")?.as_ref() },
            datatype_class: address(c"ompi_datatype_t_class")?,
            comm_null: Handle(address(c"ompi_mpi_comm_null")? as isize),
        })
    }

    /// Whether the convertor moves plain bytes, between machines of one kind.
    pub fn only_copies(&self, convertor: &Convertor) -> bool {
        convertor.flags & (HOMOGENEOUS | CHECKSUM) == HOMOGENEOUS
            && convertor.remote_machine == self.machine.load(Relaxed)
    }

    /// Whether `MPI_Pack` accepts the type, which must be null or alive.
    #[inline(always)]
    pub unsafe fn is_committed(&self, handle: Handle) -> bool {
        // SAFETY: the caller's promise.
        handle.0 != 0 && unsafe { (*datatype(handle)).flags } & (COMMITTED | UNAVAILABLE) == COMMITTED
    }
}

/// Whether `count` items are one run. The type must be alive, in an Open MPI that is recognised.
#[inline(always)]
pub unsafe fn is_contiguous(handle: Handle, count: i64) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*datatype(handle)).flags & if count == 1 { CONTIGUOUS } else { NO_GAPS } != 0 }
}

fn datatype(handle: Handle) -> *const Datatype {
    std::ptr::with_exposed_provenance(handle.0 as usize)
}

impl Source for OpenMpi {
    const HANDS_OUT_CHILDREN: bool = false;
    const LEAST_COST: u32 = 500;
    const CONSTRUCTOR_COST: u32 = 200;

    fn abi(&self) -> &'static Abi {
        &abi::OPEN_MPI
    }

    unsafe fn checked_size(&self, handle: Handle) -> Outcome<usize> {
        // SAFETY: the type is alive.
        Ok(unsafe { (*datatype(handle)).size })
    }

    unsafe fn share_of_time(&self, handle: Handle, bytes: usize) -> usize {
        // SAFETY: the type is alive, and so is its description.
        let (size, blocks) = unsafe {
            let Datatype { size, optimised_entries, optimised, .. } = *datatype(handle);
            match optimised_entries {
                1..=32 => (size, blocks_of(std::slice::from_raw_parts(optimised, optimised_entries))),
                _ => (size, optimised_entries.saturating_mul(4)),
            }
        };
        blocks.saturating_mul(if bytes == size { 1 } else { bytes / size.max(1) }).saturating_add(4)
    }

    unsafe fn bounds(&self, handle: Handle) -> Bounds {
        // SAFETY: the type is alive, and only these fields are read.
        unsafe {
            let Datatype { size, true_lb, true_ub, lb, ub, .. } = *datatype(handle);
            Bounds {
                size: size as u64,
                lb,
                extent: ub.wrapping_sub(lb),
                true_lb,
                true_extent: true_ub.wrapping_sub(true_lb),
            }
        }
    }

    unsafe fn envelope(&self, handle: Handle) -> Option<Envelope> {
        let ([mut ints, mut addresses, mut children, mut combiner], none) =
            ([0; 4], NonNull::<usize>::dangling().as_ptr());
        // SAFETY: the type is alive, and question 0 fills no array. It fails for a type that Open MPI made for itself.
        let code = unsafe {
            ARGUMENTS.get()?(
                handle,
                0,
                &mut ints,
                none.cast(),
                &mut addresses,
                none.cast(),
                &mut children,
                none.cast(),
                &mut combiner,
            )
        };
        let [ints, addresses, children] = [ints, addresses, children].map(|length| length.max(0) as usize);
        let combiner = self.abi().combiner(combiner).filter(|_| code == 0)?;
        Some(Envelope { combiner, ints, addresses, counts: 0, children })
    }

    unsafe fn contents(
        &self,
        handle: Handle,
        envelope: Envelope,
        [ints, addresses, _, children]: [Array; 4],
    ) -> Option<()> {
        let [a, b, c] =
            &mut [envelope.ints, envelope.addresses, envelope.children].map(|length| length as i32);
        // SAFETY: the type is alive, and the arrays have these lengths.
        let code = unsafe {
            ARGUMENTS.get()?(
                handle,
                1,
                a,
                ints.pointer(),
                b,
                addresses.pointer(),
                c,
                children.pointer(),
                &mut 0,
            )
        };
        (code == 0).then_some(())
    }

    /// Types are released by inline code, so only their class's destructor sees every death. Open MPI lists the
    /// destructors anew when it starts again, so each translation looks at the list.
    unsafe fn watch(&self, handle: Handle) -> bool {
        // SAFETY: the type is alive, so its class has a list of destructors, which only this function changes.
        unsafe {
            let class = (*datatype(handle)).object.class;
            if class.addr() != self.datatype_class {
                return false;
            }
            let first = (*class).destructors;
            if *first as usize != forget_and_destroy as Destructor as usize {
                DESTROY.get_or_init(|| *first);
                AtomicPtr::from_ptr(first.cast()).store(forget_and_destroy as *mut c_void, Release);
            }
        }
        true
    }
}

unsafe extern "C" fn forget_and_destroy(dying: *mut Datatype) {
    // SAFETY: Open MPI is destroying the type. Its attributes' callbacks may use it once more, so it is forgotten last.
    unsafe {
        DESTROY.wait()(dying);
        types::forget(Handle(dying.addr() as isize));
    }
}
