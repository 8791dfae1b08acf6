//! `#[derive(Datatype)]`. Use it through the `derive` feature of `dtpack`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Data, DeriveInput, Error, Field, Ident, Path, Result, Type, parse_macro_input, parse_quote,
};

/// Implements `dtpack::Record` for a struct, so that it, slices of it and selections from those pack safely.
///
/// The packed form is the fields in the order of their declaration, without padding, whatever the `repr`.
/// Each field must be a number, an array of records or a derived struct. Unpacking can store any bits in those,
/// so skip a field that has an invariant.
///
/// | Attribute | Place | Meaning |
/// | --- | --- | --- |
/// | `#[dtpack(skip)]` | A field, of any type | It is neither packed nor written |
/// | `#[dtpack(crate = path)]` | The struct | Where `dtpack` is, if it has another name |
///
/// ```
/// use dtpack::{Datatype, Pack};
///
/// #[derive(Datatype, Default)]
/// struct Particle {
///     kind: u8,
///     position: [f64; 3],
///     #[dtpack(skip)]
///     label: String,
/// }
///
/// let sent = [Particle { kind: 7, position: [1.0, 2.0, 3.0], label: "here only".into() }];
/// let packed = sent.pack_to_vec()?;
/// assert_eq!(packed.len(), 25);
///
/// let mut received = [Particle::default()];
/// received.unpack(&packed)?;
/// assert_eq!((received[0].kind, received[0].label.as_str()), (7, ""));
/// # Ok::<(), dtpack::Error>(())
/// ```
#[proc_macro_derive(Datatype, attributes(dtpack))]
pub fn derive_datatype(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(data) => &data.fields,
        Data::Enum(data) => {
            let reason = "an enum cannot be packed: unpacking could store a bit pattern that is no variant";
            return Err(Error::new(data.enum_token.span, reason));
        }
        Data::Union(data) => {
            let reason = "a union cannot be packed: some of its bytes may be uninitialised";
            return Err(Error::new(data.union_token.span, reason));
        }
    };
    let dtpack = crate_path(&input.attrs)?;
    let parameters: Vec<Ident> = input.generics.type_params().map(|each| each.ident.clone()).collect();

    let (mut sizes, mut visits) = (Vec::new(), Vec::new());
    let (mut starts, mut needs, mut skips) = (Vec::new(), Vec::new(), false);
    for (field, member) in fields.iter().zip(fields.members()) {
        if is_skipped(field)? {
            skips = true;
            continue;
        }
        let ty = &field.ty;
        refuse_tuple(ty)?;
        // Other fields get no bound, so that a bad one is an error here and not where the struct is used.
        if mentions(ty.to_token_stream(), &parameters) {
            input.generics.make_where_clause().predicates.push(parse_quote!(#ty: #dtpack::Record));
        }
        let (record, offset) =
            (quote!(<#ty as #dtpack::Record>), quote!(::core::mem::offset_of!(Self, #member)));
        sizes.push(quote!(#record::PACKED_SIZE));
        visits.push(quote!(#record::as_field::<Self>(visitor, #offset, |whole| &raw const whole.#member);));
        starts.push(quote!(<#ty as #dtpack::Receivable>::start(&raw mut (*place).#member);));
        needs.push(quote!(#ty: #dtpack::Receivable));
    }
    // Only the struct itself can know what its skipped fields may hold.
    if skips {
        starts = vec![quote!(place.write_unaligned(::core::default::Default::default());)];
        needs = vec![quote!(Self: ::core::default::Default)];
    }
    // The unused lifetime makes a bound that does not hold leave the trait out, instead of being an error.
    let mut receivable = input.generics.clone();
    for need in needs {
        receivable.make_where_clause().predicates.push(parse_quote!(for<'dtpack> #need));
    }
    let receivable = receivable.where_clause;

    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        unsafe impl #impl_generics #dtpack::Record for #name #type_generics #where_clause {
            const PACKED_SIZE: ::core::primitive::usize = 0 #(+ #sizes)*;

            #[inline]
            fn fields(visitor: &mut impl #dtpack::FieldVisitor) {
                #(#visits)*
            }
        }

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        unsafe impl #impl_generics #dtpack::Receivable for #name #type_generics #receivable {
            #[inline]
            unsafe fn start(place: *mut Self) {
                unsafe { #(#starts)* }
            }
        }
    })
}

fn refuse_tuple(ty: &Type) -> Result<()> {
    match ty {
        Type::Array(array) => refuse_tuple(&array.elem),
        Type::Tuple(tuple) => Err(Error::new_spanned(
            tuple,
            "a tuple cannot be packed, even if its members can: use an array, or a struct with `#[derive(Datatype)]`",
        )),
        _ => Ok(()),
    }
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("dtpack"))
}

fn crate_path(attributes: &[Attribute]) -> Result<Path> {
    let mut path = parse_quote!(::dtpack);
    for attribute in ours(attributes) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("crate") {
                return Err(option.error("the only option of a struct is `crate = path`"));
            }
            path = option.value()?.parse()?;
            Ok(())
        })?;
    }
    Ok(path)
}

fn is_skipped(field: &Field) -> Result<bool> {
    let mut skipped = false;
    for attribute in ours(&field.attrs) {
        attribute.parse_nested_meta(|option| {
            skipped = option.path.is_ident("skip");
            if skipped { Ok(()) } else { Err(option.error("the only option of a field is `skip`")) }
        })?;
    }
    Ok(skipped)
}

fn mentions(tokens: TokenStream, names: &[Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => names.contains(&name),
        TokenTree::Group(group) => mentions(group.stream(), names),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}
