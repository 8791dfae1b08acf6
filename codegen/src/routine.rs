//! Wraps a kernel's body in a function and collects the functions.

use std::collections::BTreeMap;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use crate::catalogue::Level;

#[derive(Clone, Copy)]
pub enum Direction {
    Pack,
    Unpack,
}

impl Direction {
    /// The source and the destination.
    pub fn order(self, typed: TokenStream, packed: TokenStream) -> TokenStream {
        match self {
            Self::Pack => quote!(#typed, #packed),
            Self::Unpack => quote!(#packed, #typed),
        }
    }

    /// The `PACK` parameter of the generic kernels.
    pub fn is_pack(self) -> bool {
        matches!(self, Self::Pack)
    }
}

pub fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// The functions so far, by name, so that tables can share one.
#[derive(Default)]
pub struct Routines(BTreeMap<String, TokenStream>);

impl Routines {
    /// Emits a function of type `Entry`, and returns the `Routine` that names it.
    pub fn one(&mut self, name: &str, level: &Level, body: TokenStream) -> TokenStream {
        let (name, features) = match level.features {
            "" => (name.to_string(), quote!()),
            features => (
                format!("{name}_{}", level.isa.to_lowercase()),
                quote!(#[target_feature(enable = #features)]),
            ),
        };
        let function = format_ident!("{name}");
        let definition = quote! {
            #features
            unsafe fn #function(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
                unsafe { #body }
            }
        };
        self.0.insert(name.clone(), definition);
        quote!(Routine { name: #name, entry: #function })
    }

    /// Emits both directions of one description, and returns their `Pair`.
    pub fn pair(
        &mut self,
        name: &str,
        level: &Level,
        body: impl Fn(Direction) -> TokenStream,
    ) -> TokenStream {
        let pack = self.one(&format!("pack_{name}"), level, body(Direction::Pack));
        let unpack = self.one(&format!("unpack_{name}"), level, body(Direction::Unpack));
        quote!(&[#pack, #unpack])
    }

    pub fn into_functions(self) -> TokenStream {
        self.0.into_values().collect()
    }
}
