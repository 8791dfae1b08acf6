//! The type constructors, and which of their results are the null handle.

use std::borrow::Borrow;
use std::ffi::c_int;

use dtpack::{Datatype, Distribution, Error, Order};

use crate::arguments::{Out, list};
use crate::fault::{Fault, Outcome, status};
use crate::info::Info;
use crate::types::{Type, require_initialised};

const DEFAULT_BLOCK: isize = -1;

/// `build` gives `None` for the null handle.
#[inline(always)]
fn create(
    function: &'static str,
    info: Info,
    result: Out<Type>,
    build: impl FnOnce() -> Outcome<Option<Datatype>>,
) -> c_int {
    status(function, || {
        let result = result.required("newtype")?;
        info.alignment_request()?;
        result.set(build()?.map_or(Ok(Type::NULL), Type::register)?)
    })
}

/// Blocks of one length make a type even if that length is zero.
#[inline(always)]
fn equal_blocks(
    count: isize,
    child: Type,
    build: impl FnOnce(&Datatype) -> dtpack::Result<Datatype>,
) -> Outcome<Option<Datatype>> {
    let child = child.get()?;
    Ok((count != 0 && child.size() != 0).then_some(build(child)?))
}

fn with_data(datatype: Datatype) -> Option<Datatype> {
    Some(datatype).filter(|datatype| datatype.size() != 0)
}

fn order(value: c_int) -> Outcome<Order> {
    match value {
        0 => Ok(Order::C),
        1 => Ok(Order::Fortran),
        _ => Err(Fault::BadConstant { value: value.into(), expected: "an array order" }),
    }
}

fn distribution(kind: c_int, block: isize) -> Outcome<Distribution> {
    let block = (block != DEFAULT_BLOCK).then_some(block as i64);
    match kind {
        0 => Ok(Distribution::Block(block)),
        1 => Ok(Distribution::Cyclic(block)),
        2 => Ok(Distribution::Undistributed),
        _ => Err(Fault::BadConstant { value: kind.into(), expected: "a distribution" }),
    }
}

/// A struct's member that has been checked, so that the caller's array can serve as it is.
#[repr(transparent)]
struct Member(Type);

impl Borrow<Datatype> for Member {
    #[inline]
    fn borrow(&self) -> &Datatype {
        self.0.find().expect("a member was freed while its struct was being made")
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_create_dup(child: Type, info: Info, result: Out<Type>) -> c_int {
    create("yaksa_type_create_dup", info, result, || Ok(Some(child.get()?.clone())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_create_resized(
    child: Type,
    lb: isize,
    extent: isize,
    info: Info,
    result: Out<Type>,
) -> c_int {
    create("yaksa_type_create_resized", info, result, || {
        Ok(Some(Datatype::resized(lb, extent, child.get()?)?))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_create_contig(
    count: isize,
    child: Type,
    info: Info,
    result: Out<Type>,
) -> c_int {
    create("yaksa_type_create_contig", info, result, || Ok(with_data(Datatype::contig(count, child.get()?)?)))
}

/// Defines a constructor and its `h` form, which differ only in dtpack's method.
macro_rules! vector {
    ($($name:ident => $method:ident,)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            count: isize,
            block: isize,
            stride: isize,
            child: Type,
            info: Info,
            result: Out<Type>,
        ) -> c_int {
            create(stringify!($name), info, result, || {
                equal_blocks(count, child, |child| Datatype::$method(count, block, stride, child))
            })
        }
    )*};
}

vector! {
    yaksa_type_create_vector => vector,
    yaksa_type_create_hvector => hvector,
}

macro_rules! indexed_block {
    ($($name:ident => $method:ident,)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            count: isize,
            block: isize,
            displacements: *const isize,
            child: Type,
            info: Info,
            result: Out<Type>,
        ) -> c_int {
            create(stringify!($name), info, result, || {
                // SAFETY: by the C contract, the array has `count` entries.
                let displacements = unsafe { list("displacements", displacements, count) }?;
                equal_blocks(count, child, |child| Datatype::$method(block, displacements, child))
            })
        }
    )*};
}

indexed_block! {
    yaksa_type_create_indexed_block => indexed_block,
    yaksa_type_create_hindexed_block => hindexed_block,
}

macro_rules! indexed {
    ($($name:ident => $method:ident,)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            count: isize,
            blocks: *const isize,
            displacements: *const isize,
            child: Type,
            info: Info,
            result: Out<Type>,
        ) -> c_int {
            create(stringify!($name), info, result, || {
                // SAFETY: by the C contract, each array has `count` entries.
                let (blocks, displacements) = unsafe {
                    (list("blocklengths", blocks, count)?, list("displacements", displacements, count)?)
                };
                Ok(with_data(Datatype::$method(blocks, displacements, child.get()?)?))
            })
        }
    )*};
}

indexed! {
    yaksa_type_create_indexed => indexed,
    yaksa_type_create_hindexed => hindexed,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_create_struct(
    count: isize,
    blocks: *const isize,
    displacements: *const isize,
    members: *const Type,
    info: Info,
    result: Out<Type>,
) -> c_int {
    create("yaksa_type_create_struct", info, result, || {
        require_initialised()?;
        // SAFETY: by the C contract, each array has `count` entries. `Member` is laid out as `Type`.
        let (blocks, displacements, members) = unsafe {
            (
                list("blocklengths", blocks, count)?,
                list("displacements", displacements, count)?,
                list("types", members.cast::<Member>(), count)?,
            )
        };
        members.iter().try_for_each(|member| member.0.get().map(drop))?;
        Ok(with_data(Datatype::structure(blocks, displacements, members)?))
    })
}

fn dimensions(count: c_int) -> Outcome<isize> {
    match count {
        0.. => Ok(count as isize),
        _ => Err(Error::Negative { what: "the number of dimensions", value: count.into() }.into()),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn yaksa_type_create_subarray(
    dimension_count: c_int,
    sizes: *const isize,
    subsizes: *const isize,
    starts: *const isize,
    array_order: c_int,
    child: Type,
    info: Info,
    result: Out<Type>,
) -> c_int {
    create("yaksa_type_create_subarray", info, result, || {
        let (count, order, child) = (dimensions(dimension_count)?, order(array_order)?, child.get()?);
        if count == 0 {
            return Ok(None);
        }
        // SAFETY: by the C contract, each array has `count` entries.
        let (sizes, subsizes, starts) = unsafe {
            (list("sizes", sizes, count)?, list("subsizes", subsizes, count)?, list("starts", starts, count)?)
        };
        Ok((child.size() != 0).then_some(Datatype::subarray(order, sizes, subsizes, starts, child)?))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dtpack_type_create_darray(
    rank: isize,
    dimension_count: c_int,
    sizes: *const isize,
    kinds: *const c_int,
    blocks: *const isize,
    grid: *const isize,
    array_order: c_int,
    child: Type,
    info: Info,
    result: Out<Type>,
) -> c_int {
    create("dtpack_type_create_darray", info, result, || {
        let (count, order, child) = (dimensions(dimension_count)?, order(array_order)?, child.get()?);
        // SAFETY: by the C contract, each array has `count` entries.
        let (sizes, kinds, blocks, grid) = unsafe {
            (
                list("sizes", sizes, count)?,
                list("distributions", kinds, count)?,
                list("blocklengths", blocks, count)?,
                list("grid", grid, count)?,
            )
        };
        let (mut distributions, length) = (Vec::new(), kinds.len());
        distributions.try_reserve_exact(length).map_err(|_| Error::OutOfMemory { length })?;
        for (&kind, &block) in kinds.iter().zip(blocks) {
            distributions.push(distribution(kind, block)?);
        }
        Ok(Some(Datatype::darray(order, sizes, &distributions, grid, rank, child)?))
    })
}
