//! Rust's numbers as elements.

use crate::abi::Element;
use crate::record::{FieldVisitor, Receivable, Record};

/// A Rust type that is one basic element, for [`Datatype::of`](crate::Datatype::of).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one of dtpack's basic elements",
    note = "for an array or a derived struct, call `<{Self} as dtpack::Record>::datatype()`"
)]
pub trait Primitive {
    /// The element with the same representation.
    const ELEMENT: Element;
}

// It is no `Record`, since most bytes are not a `bool`.
impl Primitive for bool {
    const ELEMENT: Element = Element::Bool;
}

macro_rules! primitives {
    ($($rust:ty => $element:ident,)*) => {$(
        impl Primitive for $rust {
            const ELEMENT: Element = Element::$element;
        }

        // SAFETY: a number has its element's size, no padding and no invalid bits.
        #[diagnostic::do_not_recommend]
        unsafe impl Record for $rust {
            const PACKED_SIZE: usize = size_of::<Self>();
            const IS_NUMBERS: bool = true;

            #[inline(always)]
            fn fields(visitor: &mut impl FieldVisitor) {
                visitor.primitive::<Self>();
            }
        }

        // SAFETY: all its bytes are packed.
        #[diagnostic::do_not_recommend]
        unsafe impl Receivable for $rust {}
    )*};
}

primitives! {
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, i128 => I128, isize => Isize,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, u128 => U128, usize => Usize,
    half::f16 => F16, half::bf16 => Bf16, f32 => F32, f64 => F64,
}

#[cfg(feature = "num-complex")]
primitives! {
    num_complex::Complex<f32> => C64, num_complex::Complex<f64> => C128,
}
