//! What dtpack's tests, benchmarks and fuzz targets share.
//!
//! A [`Spec`] is a tree of constructor calls. The engine makes a `Datatype` of it, the oracle makes a
//! [`Typemap`], and the functions in [`check`] panic where the two disagree. A [`Case`] is a random `Spec`
//! with a count, drawn from a fuzzer's bytes or by [`for_all`].

#![allow(clippy::missing_errors_doc, reason = "only this workspace uses it")]

pub mod arithmetic;
pub mod check;
mod external32;
pub mod fuzz;
mod generate;
mod guarded;
pub mod mpi;
mod property;
pub mod spec;
mod typemap;

pub use generate::{Case, Domain, Family};
pub use guarded::{Edge, Guarded};
pub use property::{cases, for_all};
pub use spec::Spec;
pub use typemap::{Bounds, Entry, Run, Typemap, bounds_of, scalars_of};
