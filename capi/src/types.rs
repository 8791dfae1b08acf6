//! Type handles: making, finding, asking and freeing them.

use std::ffi::c_int;

use dtpack::{Datatype, Error};

use crate::arguments::Out;
use crate::builtin;
use crate::fault::{Fault, Outcome, status};
use crate::table::Table;

static TYPES: Table<Datatype, 32> = Table::new();

/// `yaksa_type_t`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type(pub u64);

impl Type {
    pub const NULL: Self = Self(builtin::NULL);

    pub(crate) fn register(datatype: Datatype) -> Outcome<Self> {
        // Bounds are reported modulo the address range, so a longer span would pass for a short one.
        let span = datatype.extent().unsigned_abs().max(datatype.true_extent().unsigned_abs());
        usize::try_from(span).map_err(|_| Error::Overflow { what: "the type's extent" })?;
        TYPES.insert(datatype).map(Self).ok_or(Fault::NoHandle)
    }

    #[inline(always)]
    pub(crate) fn find(&self) -> Option<&Datatype> {
        // SAFETY: by the C contract the handle outlives the call, and the result cannot outlive the argument.
        unsafe { TYPES.get(self.0) }
    }

    #[inline(always)]
    pub(crate) fn find_near(&self) -> Option<&Datatype> {
        // SAFETY: as for `find`.
        unsafe { TYPES.get_near(self.0) }
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Outcome<&Datatype> {
        self.find().ok_or_else(|| self.missing())
    }

    #[cold]
    fn missing(self) -> Fault {
        match Self::NULL.find() {
            Some(_) => Fault::BadHandle { kind: "type", handle: self.0 },
            None => Fault::Uninitialised,
        }
    }
}

/// A failure leaves the table empty, so that the next attempt gives the same handles.
pub(crate) fn predefine() -> Outcome {
    builtin::all()
        .try_for_each(|datatype| TYPES.insert_permanent(datatype?).map(drop).ok_or(Fault::NoHandle))
        .inspect_err(|_| free_all())
}

pub(crate) fn free_all() {
    TYPES.clear();
}

pub(crate) fn require_initialised() -> Outcome {
    Type::NULL.get().map(drop)
}

fn set_bounds(lb: Out<isize>, extent: Out<isize>, bounds: (i64, i64)) -> Outcome {
    let (lb, extent) = (lb.required("lb")?, extent.required("extent")?);
    // On 32 bits these wrap, as the absolute addresses that they come from did.
    lb.set(bounds.0 as isize)?;
    extent.set(bounds.1 as isize)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_free(datatype: Type) -> c_int {
    status("yaksa_type_free", || match datatype.0 {
        builtin::NULL => require_initialised(),
        1..=builtin::LAST => Err(Fault::Predefined(datatype.0)),
        handle => TYPES.remove(handle).map(drop).ok_or_else(|| datatype.missing()),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_get_size(datatype: Type, size: Out<usize>) -> c_int {
    status("yaksa_type_get_size", || size.required("size")?.set(datatype.get()?.size() as usize))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_get_extent(datatype: Type, lb: Out<isize>, extent: Out<isize>) -> c_int {
    status("yaksa_type_get_extent", || {
        let datatype = datatype.get()?;
        set_bounds(lb, extent, (datatype.lb(), datatype.extent()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_get_true_extent(
    datatype: Type,
    lb: Out<isize>,
    extent: Out<isize>,
) -> c_int {
    status("yaksa_type_get_true_extent", || {
        let datatype = datatype.get()?;
        set_bounds(lb, extent, (datatype.true_lb(), datatype.true_extent()))
    })
}
