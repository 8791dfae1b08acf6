//! Real Yaksa with its CUDA back end, loaded from a path.

use std::ffi::{OsStr, c_int, c_void};
use std::ptr::null;

use dtpack::{Constructor, Datatype, Direction, Element, Order};
use libloading::Library;

const REPLACE: u64 = 10;

pub struct Yaksa(Library);

/// Calls a function, which must succeed.
macro_rules! call {
    ($yaksa:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: each use gives the signature in `yaksa.h`, and arguments that suit it.
        let code = unsafe { $yaksa.0.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)).unwrap()($($argument),*) };
        assert_eq!(code, 0, stringify!($name));
    }};
}

impl Yaksa {
    pub fn load(path: &OsStr) -> Self {
        // SAFETY: the user has named a Yaksa.
        let yaksa = Self(unsafe { Library::new(path) }.unwrap());
        call!(yaksa, yaksa_init(null() => *const c_void));
        yaksa
    }

    /// The handle is never freed. `None` if this does not know one of the type's parts.
    pub fn build(&self, datatype: &Datatype) -> Option<u64> {
        use Constructor::*;
        let mut made = 0;
        macro_rules! make {
            ($name:ident($($argument:expr => $type:ty),*)) => {
                call!(self, $name($($argument => $type,)* null() => *const c_void, &mut made => &mut u64))
            };
        }
        type List = *const i64;
        let mut is_known = true;
        let call = datatype
            .constructor()
            .map(|child| self.build(&child).unwrap_or_else(|| std::mem::take(&mut is_known).into()));
        match is_known.then_some(call)? {
            Basic(element) => return handle_of(element),
            Contig { count, child } => make!(yaksa_type_create_contig(count => i64, child => u64)),
            Vector { count, block, stride, child } => {
                make!(yaksa_type_create_vector(count => i64, block => i64, stride => i64, child => u64))
            }
            Hvector { count, block, stride, child } => {
                make!(yaksa_type_create_hvector(count => i64, block => i64, stride => i64, child => u64))
            }
            Indexed { blocks, displacements: at, child } => {
                make!(yaksa_type_create_indexed(at.len() => usize, blocks.as_ptr() => List, at.as_ptr() => List, child => u64))
            }
            Hindexed { blocks, displacements: at, child } => {
                make!(yaksa_type_create_hindexed(at.len() => usize, blocks.as_ptr() => List, at.as_ptr() => List, child => u64))
            }
            IndexedBlock { block, displacements: at, child } => {
                make!(yaksa_type_create_indexed_block(at.len() => usize, block => i64, at.as_ptr() => List, child => u64))
            }
            HindexedBlock { block, displacements: at, child } => {
                make!(yaksa_type_create_hindexed_block(at.len() => usize, block => i64, at.as_ptr() => List, child => u64))
            }
            Struct { blocks, displacements: at, children } => make!(yaksa_type_create_struct(
                at.len() => usize, blocks.as_ptr() => List, at.as_ptr() => List, children.as_ptr() => *const u64)),
            Resized { lb, extent, child } => {
                make!(yaksa_type_create_resized(child => u64, lb => i64, extent => i64))
            }
            Subarray { order, sizes, subsizes, starts, child } => make!(yaksa_type_create_subarray(
                sizes.len() as c_int => c_int, sizes.as_ptr() => List, subsizes.as_ptr() => List, starts.as_ptr() => List,
                (order == Order::Fortran).into() => c_int, child => u64)),
            _ => return None,
        }
        Some(made)
    }

    /// Puts a whole transfer of so many `bytes` on the stream.
    pub fn transfer(
        &self,
        direction: Direction,
        (count, datatype): (usize, u64),
        [typed, packed]: [*mut u8; 2],
        bytes: usize,
        stream: *mut c_void,
    ) {
        let mut moved = 0;
        match direction {
            Direction::Pack => call!(self, yaksa_pack_stream(
                typed => *mut u8, count => usize, datatype => u64, 0 => usize, packed => *mut u8, bytes => usize,
                &mut moved => &mut usize, null() => *const c_void, REPLACE => u64, &stream => &*mut c_void)),
            Direction::Unpack => call!(self, yaksa_unpack_stream(
                packed => *mut u8, bytes => usize, typed => *mut u8, count => usize, datatype => u64, 0 => usize,
                &mut moved => &mut usize, null() => *const c_void, REPLACE => u64, &stream => &*mut c_void)),
        }
        assert_eq!(moved, bytes);
    }
}

/// Yaksa's GPU kernels have no `long double`.
fn handle_of(element: Element) -> Option<u64> {
    use Element::*;
    Some(match element {
        I8 | U8 | Byte | Char => 6,
        I16 | U16 => 7,
        I32 | U32 => 8,
        I64 | U64 => 9,
        F32 => 45,
        F64 => 46,
        C64 => 48,
        C128 => 49,
        _ => return None,
    })
}
