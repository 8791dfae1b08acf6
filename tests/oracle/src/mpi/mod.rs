//! Random types for real MPI libraries, which build them with `tests/mpi/programs/read-type.h`.

pub mod faults;

use std::convert::Infallible;

use dtpack::{Constructor, Distribution, Element, Order};

use crate::{Family, Spec};

/// The elements that `read-type.h` knows.
#[rustfmt::skip]
pub const ELEMENTS: &[Element] = {
    use Element::*;
    &[
        I8, Byte, Bool, Char, SChar, UChar, WChar, I16, I32, I64, U8, U16, U32, U64, Long, ULong, Isize, F32,
        F64, LongDouble, C64, C128, ComplexLongDouble, ShortInt, IntInt, LongInt, FloatInt, DoubleInt,
        LongDoubleInt,
    ]
};

/// Far displacements do not fit the `int`s of MPI's constructors.
pub const FAMILIES: &[Family] = {
    use Family::*;
    &[Tree, Tree, Tree, Tree, Array, Array, Strided, Records, List, Runs, Loops, Transpose, Nested, BigStruct]
};

/// One line for each constructor call, children first.
pub fn constructors(spec: &Spec) -> String {
    let (mut text, mut places) = (String::new(), 0..);
    let Ok(_) = spec.try_fold(|_, call| {
        text += &request(call);
        Ok::<_, Infallible>(places.next().unwrap())
    });
    text
}

fn list(numbers: impl IntoIterator<Item = i64>) -> String {
    let words: Vec<_> = numbers.into_iter().map(|number| number.to_string()).collect();
    format!("{} {}", words.len(), words.join(" "))
}

fn request(call: Constructor<i64>) -> String {
    use Constructor::*;
    let fortran = |order| u8::from(order == Order::Fortran);
    let line = match call {
        Basic(element) => element.to_string(),
        Contig { count, child } => format!("contig {count} {child}"),
        Vector { count, block, stride, child } => format!("vector {count} {block} {stride} {child}"),
        Hvector { count, block, stride, child } => format!("hvector {count} {block} {stride} {child}"),
        Indexed { blocks, displacements: at, child } => {
            format!("indexed {} {} {child}", list(blocks), list(at))
        }
        Hindexed { blocks, displacements: at, child } => {
            format!("hindexed {} {} {child}", list(blocks), list(at))
        }
        IndexedBlock { block, displacements: at, child } => format!("blkindx {block} {} {child}", list(at)),
        HindexedBlock { block, displacements: at, child } => format!("blkhindx {block} {} {child}", list(at)),
        Struct { blocks, displacements: at, children } => {
            format!("struct {} {} {}", list(blocks), list(at), list(children))
        }
        Resized { lb, extent, child } => format!("resized {lb} {extent} {child}"),
        Subarray { order, sizes, subsizes, starts, child } => {
            format!("subarray {} {} {child}", fortran(order), [sizes, subsizes, starts].map(list).join(" "))
        }
        Darray { order, sizes, distributions, grid, rank, child } => {
            let coded = distributions.into_iter().map(|distribution| match distribution {
                Distribution::Undistributed => (0, 0),
                Distribution::Block(length) => (1, length.unwrap_or(0)),
                Distribution::Cyclic(length) => (2, length.unwrap_or(0)),
            });
            let (kinds, lengths) = coded.unzip();
            let lists = [sizes, kinds, lengths, grid].map(list).join(" ");
            format!("darray {} {lists} {rank} {child}", fortran(order))
        }
        _ => panic!("give the line of the new constructor"),
    };
    line + "\n"
}
