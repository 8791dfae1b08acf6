//! Instances of the kernels in `kernel::vector`, which are written once over a trait.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::catalogue::{Level, Loop, MASKED_MOVES, PERMUTE_WINDOWS, TILE_WIDTHS, Trait, WEAVE_FIELDS};
use crate::loops::{self, Emitter};
use crate::routine::{Routines, combinations, number};

fn arguments() -> TokenStream {
    quote!(operands, typed, packed, first, count)
}

/// The `Access` of `level` with masks.
fn masked(routines: &mut Routines, level: &Level) -> TokenStream {
    let (isa, arguments) = (format_ident!("{}", level.isa), arguments());
    let mut permutes = |prefix: &str, body: &dyn Fn(TokenStream) -> TokenStream| {
        let pairs = PERMUTE_WINDOWS.map(|windows| {
            routines.pair(&format!("{prefix}permute{windows}"), &quote!(Pattern), level, |direction| {
                let (windows, pack) = (number(windows), direction.is_pack());
                body(quote!(permute::PatternRow::<#isa, #windows, #pack>::new))
            })
        });
        quote!(&[#(#pairs),*])
    };
    let permute = permutes(
        "",
        &|new_row| quote!(#new_row(operands, count).move_row(step(typed, first, operands.outer.stride), packed);),
    );
    let [hvector, blkhindx] = Loop::ALL.map(|kind| {
        let rows = Emitter::outer(kind).around(&quote!(row.move_row(typed, packed);));
        permutes(
            &format!("{}_", kind.name()),
            &|new_row| quote!(let row = #new_row(operands, operands.inner.count); #rows),
        )
    });
    let blocks = loops::hindexed(&quote!(row.move_block(operands, typed, packed, block * unit);));
    let ragged = permutes("hindexed_", &|new_row| quote!(let row = #new_row(operands, 0); #blocks));
    let hindexed = MASKED_MOVES.map(|moves| {
        let pair = routines.pair(&format!("hindexed_masked{moves}"), &quote!(Nest), level, |direction| {
            let (moves, ends) = (number(moves), direction.order(quote!(typed), quote!(packed)));
            loops::hindexed(&quote!(vector::masked_move::<#isa, #moves>(#ends, block * unit);))
        });
        quote!((#moves, #pair))
    });
    let windows = routines.pair("windows", &quote!(Windows), level, |direction| {
        let pack = direction.is_pack();
        quote!(windows::each_window::<#isa, #pack>(#arguments);)
    });
    quote! {
        Access::Masked(MaskedRoutines {
            permute: #permute,
            permute_rows: [#hvector, #blkhindx, #ragged],
            hindexed: &[#(#hindexed),*],
            windows: &#windows,
        })
    }
}

/// The `Access` of `level` without masks.
fn whole(routines: &mut Routines, level: &Level) -> TokenStream {
    let isa = format_ident!("{}", level.isa);
    let pack = Loop::ALL.map(|kind| {
        let ((windows, vectors), is_listed) = (kind.shuffle_limits(level.move_bytes), kind == Loop::Blkhindx);
        combinations(&Vec::from_iter(windows), (vectors, 1), |windows, name| {
            let windows = (0..3).map(|vector| number(windows.get(vector).copied().unwrap_or(0)));
            let body = quote!(shuffle::pack::<#isa, #(#windows),*>(operands, #is_listed, (typed, packed), first, count););
            routines.one(&format!("pack_{}_shuffle_{name}", kind.name()), &quote!(Group), level, body)
        })
    });
    let body = quote!(shuffle::unpack::<#isa>(operands, (typed, packed), first, count););
    let unpack = routines.one("unshuffle", &quote!(Group), level, body);
    quote!(Access::Whole { pack: [#(#pack),*], unpack: #unpack })
}

/// The `VectorUnit`s of `level`.
fn units(routines: &mut Routines, level: &Level) -> Vec<TokenStream> {
    let isa = format_ident!("{}", level.isa);
    let unit = |used: &Trait| {
        let access = match used {
            Trait::Unmasked => whole(routines, level),
            Trait::Masked => masked(routines, level),
            _ => return None,
        };
        Some(quote! {
            VectorUnit {
                isa: Isa::#isa,
                bytes: <#isa as Shuffle>::BYTES,
                grain: <#isa as Shuffle>::GRAIN,
                access: #access,
            }
        })
    };
    level.traits.iter().filter_map(unit).collect()
}

/// The `Weaves` of `level`, if it has any.
fn weaves(routines: &mut Routines, level: &Level) -> Option<TokenStream> {
    let weaver =
        level.traits.iter().find_map(|t| if let Trait::Weaver(name) = t { Some(name) } else { None })?;
    let (isa, weaver, arguments) = (format_ident!("{}", level.isa), format_ident!("{weaver}"), arguments());
    let by_fields = WEAVE_FIELDS.map(|fields| {
        routines.one(
            &format!("weave{fields}"),
            &quote!(Weave),
            level,
            quote!(weave::in_vectors::<#weaver, #fields>(#arguments);),
        )
    });
    Some(quote! {
        Weaves {
            isa: Isa::#isa,
            bytes: <#weaver as Shuffle>::BYTES,
            span: <#weaver as Weaver>::SPAN,
            by_fields: &[#(#by_fields),*],
        }
    })
}

/// The `Tiles` of `level`.
fn tiles(routines: &mut Routines, level: &Level) -> TokenStream {
    let (isa, arguments) = (format_ident!("{}", level.isa), arguments());
    let by_width = TILE_WIDTHS.into_iter().filter(|&width| width < level.move_bytes).map(|width| {
        let (name, bytes, per_lane) = (format!("transpose_{width}"), number(width), number(16 / width));
        routines.one(
            &name,
            &quote!(Pitches),
            level,
            quote!(transpose::in_tiles::<#isa, #bytes, #per_lane>(#arguments);),
        )
    });
    quote!(Tiles { isa: Isa::#isa, bytes: 16 * <#isa as Tile>::LANES, by_width: &[#(#by_width),*] })
}

pub fn tables(routines: &mut Routines, levels: &[Level]) -> TokenStream {
    let units: Vec<_> = levels.iter().flat_map(|level| units(routines, level)).collect();
    let with_tiles = levels.iter().filter(|level| level.traits.contains(&Trait::Tile));
    let tiles: Vec<_> = with_tiles.map(|level| tiles(routines, level)).collect();
    let weaves: Vec<_> = levels.iter().filter_map(|level| weaves(routines, level)).collect();
    quote! {
        pub(in crate::kernel) static WEAVES: &[Weaves] = &[#(#weaves),*];
        pub(in crate::kernel) static UNITS: &[VectorUnit] = &[#(#units),*];
        pub(in crate::kernel) static TILES: &[Tiles] = &[#(#tiles),*];
    }
}
