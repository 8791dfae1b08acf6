//! Generates dtpack's kernels and their dispatch tables.
//!
//! Kernels are made for each shape of normalised loop nest, each class of run width and each direction, and
//! never for an element type. `catalogue` lists what exists; the other modules turn its entries into Rust.

mod catalogue;
mod loops;
mod nests;
mod routine;
mod vectors;

use quote::quote;

/// The source of the kernels for `arch`, which is a value of Cargo's `target_arch`.
///
/// ```
/// let source = dtpack_codegen::generate("x86_64");
/// assert!(source.contains("unsafe fn pack_blkhindx_hvector_8("));
/// ```
pub fn generate(arch: &str) -> String {
    let levels = catalogue::levels(arch);
    let mut routines = routine::Routines::default();
    let nests = nests::tables(&mut routines, levels);
    let vectors = vectors::tables(&mut routines, levels);
    let functions = routines.into_functions();
    let file = syn::parse2(quote!(#nests #vectors #functions)).expect("the generator emits valid Rust");
    prettyplease::unparse(&file)
}
