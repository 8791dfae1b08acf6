//! Nests of loops over runs.
//!
//! One or two loops are spelled out around moves of one width class. A third loop calls such a kernel, so
//! the emitted set grows with the sum of the choices and not with their product.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::catalogue::{Level, Loop, PORTABLE, WIDTHS, Width};
use crate::loops::{self, Axis, Emitter};
use crate::routine::{Direction, Routines, number};

/// The loops around a run.
#[derive(Clone, Copy)]
enum Shape {
    /// Runs that follow each other in the stream.
    Single(Loop),
    /// One field of each item, so the stream has a stride too.
    Column(Loop),
    /// The outer loop, then the inner.
    Double(Loop, Loop),
}

impl Shape {
    fn name(self) -> String {
        match self {
            Self::Single(only) => only.name().into(),
            Self::Column(only) => format!("{}_column", only.name()),
            Self::Double(outer, inner) => format!("{}_{}", outer.name(), inner.name()),
        }
    }

    fn body(self, width: Width, direction: Direction) -> TokenStream {
        let ends = direction.order(quote!(typed), quote!(packed));
        let size = number(width.move_bytes());
        let (bytes, one_run) = match width {
            Width::Exact(_) => (quote!(#size), quote!(moves::exact::<#size>(#ends);)),
            Width::Double(_) => (quote!(kernel.width), quote!(moves::double::<#size>(#ends, width);)),
            Width::Long => (quote!(kernel.width), quote!(moves::long(#ends, width);)),
        };
        let innermost = |kind, axis, packed_step| Emitter { kind, axis, packed_step, unroll: width.unroll() };
        let nest = match self {
            Self::Single(only) => innermost(only, Axis::Outer, Some(quote!(width))).around(&one_run),
            Self::Column(only) => innermost(only, Axis::Outer, None).around(&one_run),
            Self::Double(outer, inner) => {
                let (operands, row) = innermost(inner, Axis::Inner, Some(quote!(width))).emit(&one_run);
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
            routines.pair(&name, lowest_with_moves(levels, width.move_bytes()), |way| shape.body(width, way))
        });
        quote!([#(#pairs),*])
    };
    let single = Loop::ALL.map(|only| by_width(Shape::Single(only)));
    let column = Loop::ALL.map(|only| by_width(Shape::Column(only)));
    let double = Loop::ALL.map(|outer| {
        let by_inner = Loop::ALL.map(|inner| by_width(Shape::Double(outer, inner)));
        quote!([#(#by_inner),*])
    });

    let widest = lowest_with_moves(levels, Width::Long.move_bytes());
    let contig = routines.pair("contig", widest, |direction| {
        let ends = direction.order(quote!(typed.wrapping_add(first)), quote!(packed));
        quote!(moves::any(#ends, count);)
    });
    let hindexed = routines.pair("hindexed", widest, |direction| {
        let ends = direction.order(quote!(typed), quote!(packed));
        loops::hindexed(true, &quote!(moves::any(#ends, block * unit);))
    });
    quote! {
        Nests {
            contig: #contig,
            hindexed: #hindexed,
            single: [#(#single),*],
            column: [#(#column),*],
            double: [#(#double),*],
        }
    }
}

/// The loops that call another kernel. They move nothing themselves, so they have no direction or level.
fn outer_loops(routines: &mut Routines) -> TokenStream {
    let mut emit = |name: &str, code: TokenStream| {
        let body = quote! {
            let (body, iterations) = (kernel.part(0).unwrap_unchecked(), kernel.inner.count);
            #code
        };
        routines.one(&format!("outer_{name}"), &PORTABLE, body)
    };
    let whole_body = quote!(body.run(typed, packed, 0, iterations););
    let hvector = emit("hvector", Emitter::outer(Loop::Hvector).around(&whole_body));
    // These two also serve lists whose entries need 64 bits.
    let blkhindx = emit(
        "blkhindx",
        quote! {
            for index in 0..count {
                let typed = typed.wrapping_offset(kernel.outer.offset(first + index));
                let packed = packed.wrapping_add(index * kernel.outer.packed_step);
                #whole_body
            }
        },
    );
    let hindexed =
        emit("hindexed", loops::hindexed(false, &quote!(body.run(typed, packed, 0, block * iterations);)));
    quote! {
        pub(in crate::kernel) const OUTER_LOOPS: [Routine; 2] = [#hvector, #blkhindx];
        pub(in crate::kernel) const OUTER_HINDEXED: Routine = #hindexed;
    }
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
    let classes = WIDTHS.iter().enumerate().map(|(class, width)| {
        let (class, least, most) =
            (number(class), number(*width.bytes().start()), number(*width.bytes().end()));
        match width {
            Width::Long => quote!(_ => #class,),
            _ => quote!(#least..=#most => #class,),
        }
    });
    let class_count = number(WIDTHS.len());
    let outer_loops = outer_loops(routines);
    quote! {
        pub(in crate::kernel) const WIDTH_CLASSES: usize = #class_count;

        pub(in crate::kernel) fn width_class(width: usize) -> usize {
            match width { #(#classes)* }
        }

        pub(in crate::kernel) fn nests(isa: Isa) -> &'static Nests {
            match isa {
                #(#arms)*
                _ => &const { #baseline },
            }
        }

        #outer_loops
    }
}
