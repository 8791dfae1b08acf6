//! Emits one loop. Its body sees `typed` and `packed` at one iteration, so loops nest by shadowing.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::catalogue::Loop;
use crate::routine::number;

/// Which of a kernel's two axes a loop follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    /// The iterations that the caller asks for.
    Outer,
    /// All iterations.
    Inner,
}

pub struct Emitter {
    pub kind: Loop,
    pub axis: Axis,
    /// The stream's bytes for each iteration, if the compiler should know them.
    pub packed_step: Option<TokenStream>,
    /// A power of two.
    pub unroll: usize,
    /// Whether to take two turns to a branch, as one is so short that its speed depends on where its code lies.
    pub is_doubled: bool,
    /// Does a whole turn at once, in place of its iterations. It sees their `offsets` from `typed`, and the
    /// `order` in which to visit them.
    pub whole_turn: Option<TokenStream>,
}

impl Emitter {
    /// The loop with nothing specialised.
    pub fn outer(kind: Loop) -> Self {
        Self { kind, axis: Axis::Outer, packed_step: None, unroll: 1, is_doubled: false, whole_turn: None }
    }

    /// The statements that load the loop's operands, and the loop itself. The operands go before any
    /// enclosing loop, since the compiler cannot always tell that stores leave them alone.
    pub fn emit(&self, body: &TokenStream) -> (TokenStream, TokenStream) {
        let name = if self.axis == Axis::Outer { "outer" } else { "inner" };
        let [axis, step, stride, offsets, count] =
            ["", "_step", "_stride", "_offsets", "_count"].map(|suffix| format_ident!("{name}{suffix}"));
        let packed_step = self.packed_step.clone().unwrap_or(quote!(operands.#axis.packed_step));
        let (first, iterations) = match self.axis {
            Axis::Outer => (quote!(first), quote!(count)),
            Axis::Inner => (quote!(0), quote!(operands.#axis.count)),
        };
        let (places, start) = match self.kind {
            Loop::Hvector => {
                (quote!(let #stride = operands.#axis.stride;), quote!(step(typed, #first, #stride)))
            }
            Loop::Blkhindx => (quote!(let #offsets = operands.#axis.offsets;), quote!(#offsets.add(#first))),
        };
        let operands = quote! {
            #places
            let (#step, #count): (usize, usize) = (#packed_step, #iterations);
        };

        let turn = |length: usize, is_reversed: bool| {
            let (size, indices) = (number(length), (0..length).map(number));
            // Offsets are read first, so that none of them waits for a store that another placed.
            let (places, next) = match self.kind {
                Loop::Hvector => (
                    quote!((place, [#(#stride.wrapping_mul(#indices)),*])),
                    quote!(opaque(step(place, #size, #stride))),
                ),
                Loop::Blkhindx => (quote!((typed, words::entries::<#size>(place))), quote!(place.add(#size))),
            };
            let moves = self.moves(length, is_reversed, &step, body);
            quote!({
                let ((typed, offsets), packed) = (#places, stream);
                #moves
                (place, stream) = (#next, opaque(stream.wrapping_add(#size * #step)));
            })
        };
        let unroll = number(self.unroll);
        let [forwards, backwards] = [false, true].map(|is_reversed| {
            let turn = turn(self.unroll, is_reversed);
            match self.is_doubled && !is_reversed {
                true => quote!({
                    for _ in 0..#count / (2 * #unroll) { #turn #turn }
                    if #count & #unroll != 0 #turn
                }),
                false => quote!({ for _ in 0..#count / #unroll #turn }),
            }
        });
        let turns = match self.kind == Loop::Hvector && self.unroll == 4 {
            true => quote!(if operands.reverses #backwards else #forwards),
            false => forwards,
        };
        let leftovers = (0..self.unroll.ilog2()).rev().map(|bit| {
            let (mask, turn) = (number(1 << bit), turn(1 << bit, false));
            quote!(if #count & #mask != 0 #turn)
        });
        let code = quote! {
            let (mut place, mut stream) = (#start, packed);
            #turns
            #(#leftovers)*
        };
        (operands, code)
    }

    /// The iterations of a turn of this `length`.
    fn moves(&self, length: usize, is_reversed: bool, step: &Ident, body: &TokenStream) -> TokenStream {
        let mut order = Vec::from_iter((0..length).map(number));
        if is_reversed {
            order.reverse();
        }
        match self.whole_turn.as_ref().filter(|_| length == self.unroll) {
            Some(whole) => quote!(let order = [#(#order),*]; #whole),
            None => quote!(#({
                let (typed, packed) = (typed.wrapping_offset(offsets[#order]), packed.wrapping_add(#order * #step));
                #body
            })*),
        }
    }

    pub fn around(&self, body: &TokenStream) -> TokenStream {
        let (operands, code) = self.emit(body);
        quote!(#operands #code)
    }
}

/// An hindexed loop over the outer axis. Its body also sees `block`, the length of the block.
pub fn hindexed(body: &TokenStream) -> TokenStream {
    quote! {
        let Axis { offsets, lengths, packed_step: unit, .. } = operands.outer;
        let mut packed = packed;
        for index in first..first + count {
            let (offset, block) = (*offsets.add(index) as isize, *lengths.add(index) as usize);
            let typed = typed.wrapping_offset(offset);
            #body
            packed = packed.wrapping_add(block * unit);
        }
    }
}
