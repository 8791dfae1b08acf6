//! Rust types that know their own layout, and the safe transfers that this allows.

mod append;
mod cache;
mod describe;
mod direct;
mod fields;
mod pack;
mod places;
mod records;
mod selection;
#[cfg(feature = "ndarray")]
mod view;

use std::marker::PhantomData;
use std::num::{Saturating, Wrapping};

pub use append::{Append, Receivable};
pub use fields::Fields;
pub use pack::Pack;
pub use records::Records;
pub use selection::Selection;

use crate::{Datatype, Primitive, Result};

/// A number, an array of records, or a struct of records with `#[derive(Datatype)]`.
///
/// Its packed form is its fields in the order of their declaration, without padding or skipped fields.
/// [`Pack`] and [`Selection`] move records safely.
///
/// ```
/// use dtpack::Record;
///
/// let matrix = <[[f32; 3]; 3]>::datatype()?;
/// assert_eq!((matrix.size(), <[[f32; 3]; 3]>::PACKED_SIZE), (36, 36));
/// # Ok::<(), dtpack::Error>(())
/// ```
///
/// # Safety
///
/// Only the derive should implement this trait. `fields` must always name the same fields, with their true
/// offsets and types; any value of each must be valid; and `PACKED_SIZE` must be the sum of theirs.
/// `as_field` and `IS_NUMBERS` must not be replaced.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be packed, because it is not known to be plain numbers",
    label = "not a number, an array or a struct with `#[derive(Datatype)]`",
    note = "unpacking can store any bits, so `bool`, `char` and enums, which have invalid bit patterns, are refused",
    note = "pointers, references, `Box`, `Vec` and `String` hold addresses, which mean nothing to a receiver",
    note = "a tuple is no record, even if its members are: use an array or a struct",
    note = "store an integer instead, or leave the field out with `#[dtpack(skip)]`"
)]
pub unsafe trait Record: Sized {
    /// The packed bytes of one record.
    const PACKED_SIZE: usize;

    /// Whether the record is its own packed form: a number, or an array of those.
    #[doc(hidden)]
    const IS_NUMBERS: bool = false;

    #[doc(hidden)]
    fn fields(visitor: &mut impl FieldVisitor);

    /// Visits a field of an `S`. The unused function makes the compiler prove that the field has this type.
    #[doc(hidden)]
    #[inline(always)]
    fn as_field<S>(visitor: &mut impl FieldVisitor, offset: usize, _: fn(&S) -> *const Self) {
        visitor.array::<Self>(offset, 1);
    }

    /// The layout of one record, whose extent is `size_of::<Self>()`. It is built and planned once per type.
    ///
    /// # Errors
    /// It fails only for a type that is nested past [`MAX_DEPTH`](crate::MAX_DEPTH).
    #[inline]
    fn datatype() -> Result<&'static Datatype> {
        cache::datatype_of::<Self>()
    }
}

/// What a record tells about itself: either one `primitive`, or its fields.
#[doc(hidden)]
pub trait FieldVisitor {
    fn primitive<P: Primitive>(&mut self);

    fn array<F: Record>(&mut self, offset: usize, count: usize);
}

// SAFETY: an array is `N` records side by side.
#[diagnostic::do_not_recommend]
unsafe impl<T: Record, const N: usize> Record for [T; N] {
    const PACKED_SIZE: usize = N * T::PACKED_SIZE;
    const IS_NUMBERS: bool = T::IS_NUMBERS;

    #[inline(always)]
    fn fields(visitor: &mut impl FieldVisitor) {
        visitor.array::<T>(0, N);
    }
}

// SAFETY: it has no bytes.
#[diagnostic::do_not_recommend]
unsafe impl<T: ?Sized> Record for PhantomData<T> {
    const PACKED_SIZE: usize = 0;

    fn fields(_: &mut impl FieldVisitor) {}
}

macro_rules! transparent_records {
    ($($wrapper:ident)*) => {$(
        // SAFETY: the wrapper is `repr(transparent)`, and its field is public.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Record> Record for $wrapper<T> {
            const PACKED_SIZE: usize = T::PACKED_SIZE;
            const IS_NUMBERS: bool = T::IS_NUMBERS;

            #[inline(always)]
            fn fields(visitor: &mut impl FieldVisitor) {
                T::fields(visitor);
            }
        }
    )*};
}

transparent_records!(Wrapping Saturating);
