//! Nests of loops over runs.
//!
//! One or two loops are spelled out around moves of one width class. A third loop calls such a kernel, so
//! the emitted set grows with the sum of the choices and not with their product.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::catalogue::{BUNDLE_WIDTHS, Level, Loop, PORTABLE, WIDTHS, Width, sorted_widths};
use crate::loops::{self, Axis, Emitter};
use crate::routine::{Direction, Routines, combinations, number};

/// The loops around a run.
#[derive(Clone, Copy)]
enum Shape {
    Single(Loop),
    /// The outer loop, then the inner.
    Double(Loop, Loop),
}

impl Shape {
    fn name(self) -> String {
        match self {
            Self::Single(only) => only.name().into(),
            Self::Double(outer, inner) => format!("{}_{}", outer.name(), inner.name()),
        }
    }

    fn body(self, width: Width, direction: Direction, level: &Level) -> TokenStream {
        let isa = format_ident!("{}", level.isa);
        let whole_turn = match (width, direction) {
            (Width::Exact(bytes @ ..=4), Direction::Unpack) => {
                Some(quote!(words::scatter::<#bytes>(packed, typed, offsets, order);))
            }
            _ => level.gathers(width, direction).then(|| quote!(#isa::gather(typed, offsets, packed);)),
        };
        let (bytes, one_run) = run_of(width, direction, quote!(operands.inner.packed_step));
        let innermost = |kind, axis| Emitter {
            kind,
            axis,
            packed_step: Some(quote!(width)),
            unroll: width.unroll(),
            is_doubled: axis == Axis::Outer && matches!(width, Width::Exact(..=4)),
            whole_turn: whole_turn.clone(),
        };
        let nest = match self {
            Self::Single(only) => innermost(only, Axis::Outer).around(&one_run),
            Self::Double(outer, inner) => {
                let (operands, row) = innermost(inner, Axis::Inner).emit(&one_run);
                let rows = Emitter::outer(outer).around(&row);
                quote!(#operands #rows)
            }
        };
        quote! {
            let width: usize = #bytes;
            #nest
        }
    }
}

/// The length of a run of this class, which is `variable` unless the class fixes it, and the statement that
/// moves such a run, given that length as `width`.
fn run_of(width: Width, direction: Direction, variable: TokenStream) -> (TokenStream, TokenStream) {
    let (ends, size) = (direction.order(quote!(typed), quote!(packed)), number(width.move_bytes()));
    match width {
        Width::Exact(bytes) => match bytes - width.move_bytes() {
            0 => (quote!(#size), quote!(moves::exact::<#size>(#ends);)),
            tail => (quote!(#bytes), quote!(moves::double::<#size, #tail>(#ends, width);)),
        },
        Width::Double(_, tail) => (variable, quote!(moves::double::<#size, #tail>(#ends, width);)),
        Width::Long => (variable, quote!(moves::long(#ends, width);)),
    }
}

/// A loop for each width class, under the walk over sorted runs.
fn sorted(direction: Direction) -> TokenStream {
    let arms = sorted_widths().into_iter().enumerate().map(|(class, width)| {
        let (bytes, one_run) = run_of(width, direction, quote!(run.length.into()));
        let unroll = number(width.unroll());
        let each = quote!({
            let width: usize = #bytes;
            let (typed, packed) = (typed.wrapping_offset(run.offset as isize), stream.wrapping_add(run.position.into()));
            #one_run
        });
        quote!(#class => {
            let (turns, rest) = runs.as_chunks::<#unroll>();
            for &turn in turns { for run in turn #each }
            for run in rest #each
        })
    });
    let direction = if direction.is_pack() { quote!(Direction::Pack) } else { quote!(Direction::Unpack) };
    quote! {
        sorted::each_batch(operands, #direction, typed, packed, first..first + count, &|class, runs, typed, stream| {
            match class { #(#arms)* _ => unreachable!() }
        });
    }
}

/// The `Combinations` of moves, none above `widest`, for strided items or for those that are `listed`.
fn bundles(
    routines: &mut Routines,
    levels: &[Level],
    widest: usize,
    listed: Option<Direction>,
) -> TokenStream {
    let (kind, prefix, listed) = match listed {
        None => (Loop::Hvector, "", quote!(None)),
        Some(Direction::Pack) => (Loop::Blkhindx, "pack_", quote!(Some(Direction::Pack))),
        Some(Direction::Unpack) => (Loop::Blkhindx, "unpack_", quote!(Some(Direction::Unpack))),
    };
    let widths: Vec<_> = BUNDLE_WIDTHS.into_iter().filter(|&width| width <= widest).collect();
    combinations(&widths, kind.bundle_moves(), |widths, name| {
        let moves = widths.iter().enumerate().map(|(index, &width)| {
            let (index, width) = (number(index), number(width));
            quote!(moves::exact::<#width>(from[#index], to[#index]);)
        });
        let body = quote!(bundle::each_item(operands, #listed, (typed, packed), first, count, |from, to| { #(#moves)* }););
        routines.one(
            &format!("{prefix}{}_bundle_{name}", kind.name()),
            &quote!(Bundle),
            lowest_with_moves(levels, widths.iter().copied().max().unwrap_or(1)),
            body,
        )
    })
}

/// The lowest of `levels` whose moves are as wide as those of the highest, or as `bytes`.
fn lowest_with_moves(levels: &[Level], bytes: usize) -> &Level {
    let wanted = levels.iter().map(|level| level.move_bytes).max().unwrap_or(0).min(bytes);
    levels.iter().find(|level| level.move_bytes >= wanted).unwrap_or(&PORTABLE)
}

/// The `Nests` of the highest of `levels`.
fn table(routines: &mut Routines, levels: &[Level]) -> TokenStream {
    let mut by_width = |shape: Shape| {
        let pairs = WIDTHS.map(|width| {
            let name = format!("{}_{}", shape.name(), width.name());
            let level = |way| {
                let gathering = levels.iter().find(|level| level.gathers(width, way));
                gathering.unwrap_or(lowest_with_moves(levels, width.move_bytes()))
            };
            routines.pair_at(&name, &quote!(Nest), level, |way| shape.body(width, way, level(way)))
        });
        quote!([#(&#pairs),*])
    };
    let single = Loop::ALL.map(|only| by_width(Shape::Single(only)));
    let double = Loop::ALL.map(|outer| {
        let by_inner = Loop::ALL.map(|inner| by_width(Shape::Double(outer, inner)));
        quote!([#(#by_inner),*])
    });

    let widest = lowest_with_moves(levels, Width::Long.move_bytes());
    let contig = routines.pair("contig", &quote!(()), widest, |direction| {
        let ends = direction.order(quote!(typed.wrapping_add(first)), quote!(packed));
        match widest.move_bytes {
            64 => quote!(vector::masked_move::<Avx512, 1>(#ends, count);),
            _ => quote!(moves::any(#ends, count);),
        }
    });
    let hindexed = routines.pair("hindexed", &quote!(Nest), widest, |direction| {
        let ends = direction.order(quote!(typed), quote!(packed));
        loops::hindexed(&quote!(moves::any(#ends, block * unit);))
    });
    // Runs are sorted only in place of masked moves, so never with the widest vectors.
    let sorted = routines.pair("sorted", &quote!(SortedRuns), lowest_with_moves(levels, 32), sorted);
    let [strided, pack_listed, unpack_listed] = [None, Some(Direction::Pack), Some(Direction::Unpack)]
        .map(|listed| bundles(routines, levels, widest.move_bytes, listed));
    quote! {
        Nests {
            contig: &#contig,
            hindexed: &#hindexed,
            sorted: &#sorted,
            bundles: &(#strided, [#pack_listed, #unpack_listed]),
            single: [#(#single),*],
            double: [#(#double),*],
        }
    }
}

/// The index of the first of `widths` that holds `width`.
fn class_of_width(widths: &[Width]) -> TokenStream {
    let arms = widths.iter().enumerate().map(|(class, width)| {
        let (class, least, most) =
            (number(class), number(*width.bytes().start()), number(*width.bytes().end()));
        match width {
            Width::Long => quote!(_ => #class,),
            _ => quote!(#least..=#most => #class,),
        }
    });
    quote!(match width { #(#arms)* })
}

pub fn tables(routines: &mut Routines, levels: &[Level]) -> TokenStream {
    let arms: Vec<_> = (1..levels.len())
        .filter(|&top| levels[top].move_bytes > levels[top - 1].move_bytes)
        .map(|top| {
            let (isa, table) = (format_ident!("{}", levels[top].isa), table(routines, &levels[..=top]));
            quote!(Isa::#isa => &const { #table },)
        })
        .collect();
    let baseline = table(routines, &levels[..1]);
    let (class, sorted_class) = (class_of_width(&WIDTHS), class_of_width(&sorted_widths()));
    let (class_count, sorted_count) = (number(WIDTHS.len()), number(sorted_widths().len()));
    quote! {
        pub(in crate::kernel) const WIDTH_CLASSES: usize = #class_count;

        #[inline]
        pub(in crate::kernel) fn width_class(width: usize) -> usize {
            #class
        }

        pub(in crate::kernel) const SORTED_CLASSES: usize = #sorted_count;

        pub(in crate::kernel) fn sorted_class(width: usize) -> usize {
            #sorted_class
        }

        pub(in crate::kernel) fn nests(isa: Isa) -> &'static Nests {
            match isa {
                #(#arms)*
                _ => &const { #baseline },
            }
        }
    }
}
