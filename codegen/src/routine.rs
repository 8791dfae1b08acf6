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

/// The `Combinations` of up to `most` of `numbers`, in every order up to `most_in_any_order`, and else from the
/// greatest down. `routine` takes each, with a name for it.
pub fn combinations(
    numbers: &[usize],
    (most, most_in_any_order): (usize, usize),
    mut routine: impl FnMut(&[usize], &str) -> TokenStream,
) -> TokenStream {
    let is_wanted = |chosen: &Vec<usize>| {
        chosen.len() <= most_in_any_order || (chosen.len() <= most && chosen.is_sorted_by(|a, b| a >= b))
    };
    let (mut pending, mut entries) = (vec![Vec::new()], BTreeMap::new());
    while let Some(chosen) = pending.pop() {
        for longer in numbers.iter().map(|&next| [&chosen[..], &[next]].concat()).filter(is_wanted) {
            let name = longer.iter().map(usize::to_string).collect::<Vec<_>>().join("_");
            let key = (0..4).map(|index| number(longer.get(index).copied().unwrap_or(0)));
            let routine = routine(&longer, &name);
            entries.insert(longer.clone(), quote!(([#(#key),*], #routine)));
            pending.push(longer);
        }
    }
    let entries = entries.into_values();
    quote!(Combinations(&[#(#entries),*]))
}

/// The functions so far, by name, so that tables can share one.
#[derive(Default)]
pub struct Routines(BTreeMap<String, TokenStream>);

impl Routines {
    /// Emits a function whose operands have the type `operands`, and returns the `Routine` that names it.
    pub fn one(
        &mut self,
        name: &str,
        operands: &TokenStream,
        level: &Level,
        body: TokenStream,
    ) -> TokenStream {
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
            unsafe fn #function(operands: &#operands, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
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
        operands: &TokenStream,
        level: &Level,
        body: impl Fn(Direction) -> TokenStream,
    ) -> TokenStream {
        self.pair_at(name, operands, |_| level, body)
    }

    /// The same, with a level for each direction.
    pub fn pair_at<'l>(
        &mut self,
        name: &str,
        operands: &TokenStream,
        level: impl Fn(Direction) -> &'l Level,
        body: impl Fn(Direction) -> TokenStream,
    ) -> TokenStream {
        let [pack, unpack] =
            [("pack", Direction::Pack), ("unpack", Direction::Unpack)].map(|(verb, direction)| {
                self.one(&format!("{verb}_{name}"), operands, level(direction), body(direction))
            });
        quote!([#pack, #unpack])
    }

    pub fn into_functions(self) -> TokenStream {
        self.0.into_values().collect()
    }
}
