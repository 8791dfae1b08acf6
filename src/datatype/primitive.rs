//! Rust's numbers as elements.

use crate::abi::Element;

/// A Rust type that is one basic element, for [`Datatype::of`](crate::Datatype::of).
pub trait Primitive {
    /// The element with the same representation.
    const ELEMENT: Element;
}

macro_rules! primitives {
    ($($rust:ty => $element:ident,)*) => {$(
        impl Primitive for $rust {
            const ELEMENT: Element = Element::$element;
        }
    )*};
}

primitives! {
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, i128 => I128, isize => Isize,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, u128 => U128, usize => Usize,
    f32 => F32, f64 => F64,
}
