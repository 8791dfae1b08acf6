//! The basic types, and what each is made of.

use std::fmt;

use super::{Abi, FloatFormat};

macro_rules! elements {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A basic type. C's `short`, `int` and `long long` are `I16`, `I32` and `I64` on every known machine.
        ///
        /// A complex number or a value with its index moves as one element.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Element {
            $($(#[$doc])* $variant,)*
        }

        impl Element {
            /// Every element.
            pub const ALL: &[Element] = &[$(Element::$variant,)*];

            /// The element's name in the notation, such as `f64`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Element::$variant => $name,)*
                }
            }
        }
    };
}

// Flattened types and fingerprints store these positions: add at the end only.
elements! {
    /// An uninterpreted byte.
    Byte = "byte",
    /// `_Bool`.
    Bool = "bool",
    /// `char`, signed or not as the machine has it.
    Char = "char",
    /// `signed char`.
    SChar = "schar",
    /// `unsigned char`.
    UChar = "uchar",
    /// `wchar_t`.
    WChar = "wchar",
    /// `int8_t`.
    I8 = "i8",
    /// `int16_t`.
    I16 = "i16",
    /// `int32_t`.
    I32 = "i32",
    /// `int64_t`.
    I64 = "i64",
    /// `__int128`.
    I128 = "i128",
    /// `uint8_t`.
    U8 = "u8",
    /// `uint16_t`.
    U16 = "u16",
    /// `uint32_t`.
    U32 = "u32",
    /// `uint64_t`.
    U64 = "u64",
    /// `unsigned __int128`.
    U128 = "u128",
    /// `long`.
    Long = "long",
    /// `unsigned long`.
    ULong = "ulong",
    /// `intptr_t` and `ptrdiff_t`.
    Isize = "isize",
    /// `uintptr_t` and `size_t`.
    Usize = "usize",
    /// `_Float16`.
    F16 = "f16",
    /// `__bf16`.
    Bf16 = "bf16",
    /// `float`.
    F32 = "f32",
    /// `double`.
    F64 = "f64",
    /// `long double`.
    LongDouble = "ld",
    /// `float _Complex`.
    C64 = "c64",
    /// `double _Complex`.
    C128 = "c128",
    /// `long double _Complex`.
    ComplexLongDouble = "cld",
    /// `struct { short; int; }`.
    ShortInt = "short_int",
    /// `struct { int; int; }`.
    IntInt = "int_int",
    /// `struct { long; int; }`.
    LongInt = "long_int",
    /// `struct { float; int; }`.
    FloatInt = "float_int",
    /// `struct { double; int; }`.
    DoubleInt = "double_int",
    /// `struct { long double; int; }`.
    LongDoubleInt = "ld_int",
    /// Fortran's `LOGICAL(1)`.
    Logical1 = "logical1",
    /// Fortran's `LOGICAL(2)`.
    Logical2 = "logical2",
    /// Fortran's `LOGICAL(4)`, which is its default kind.
    Logical4 = "logical4",
    /// Fortran's `LOGICAL(8)`.
    Logical8 = "logical8",
    /// Fortran's `LOGICAL(16)`.
    Logical16 = "logical16",
    /// `_Float128`, and Fortran's `REAL(16)`.
    F128 = "f128",
    /// Two `F16`: `MPI_COMPLEX4`.
    C32 = "c32",
    /// Two `F128`: `MPI_COMPLEX32`.
    C256 = "c256",
    /// A `float`, and an index that is one too: `MPI_2REAL`.
    FloatFloat = "float_float",
    /// The same in `double`: `MPI_2DOUBLE_PRECISION`.
    DoubleDouble = "double_double",
    /// A byte of `MPI_PACKED`, which matches any [`Signature`](crate::Signature).
    Packed = "packed",
}

impl Element {
    /// The value and the index of a pair.
    #[inline]
    pub(crate) fn pair(self) -> Option<[Self; 2]> {
        Some(match self {
            Self::ShortInt => [Self::I16, Self::I32],
            Self::IntInt => [Self::I32; 2],
            Self::LongInt => [Self::Long, Self::I32],
            Self::FloatInt => [Self::F32, Self::I32],
            Self::DoubleInt => [Self::F64, Self::I32],
            Self::LongDoubleInt => [Self::LongDouble, Self::I32],
            Self::FloatFloat => [Self::F32; 2],
            Self::DoubleDouble => [Self::F64; 2],
            _ => return None,
        })
    }

    /// The bytes that external32 gives to the element.
    #[inline]
    pub(crate) fn external_size(self) -> usize {
        match self {
            Self::WChar => 2,
            Self::Long | Self::ULong => 4,
            Self::LongInt => 8,
            // In all else, the standard's table agrees with this machine.
            _ => Abi::S390X.size_of(self),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The kinds of element that occur in a type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ElementSet(u64);

impl ElementSet {
    pub const EMPTY: Self = Self(0);

    pub fn of(element: Element) -> Self {
        Self(1 << element as u32)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The one member, if there is exactly one.
    #[inline]
    pub fn only(self) -> Option<Element> {
        self.0.is_power_of_two().then(|| Element::ALL[self.0.trailing_zeros() as usize])
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Element> {
        let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        std::iter::successors(Some(self.0), without_lowest)
            .map_while(|bits| Element::ALL.get(bits.trailing_zeros() as usize).copied())
    }
}

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Bool,
    Signed,
    Unsigned,
    Float(FloatFormat),
}

/// One number on one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scalar {
    pub class: Class,
    pub(super) size: u8,
    pub(super) align: u8,
}

impl Scalar {
    pub const INT: Self = Self::natural(Class::Signed, 4);

    pub(super) const fn natural(class: Class, size: u8) -> Self {
        Self { class, size, align: size }
    }

    pub const fn size(self) -> usize {
        self.size as usize
    }
}

/// The scalars in an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parts {
    Single(Scalar),
    Complex(Scalar),
    /// A value, then its index.
    Pair(Scalar, Scalar),
}

impl Abi {
    pub(crate) const fn parts(&self, element: Element) -> Parts {
        use {
            Class::*,
            Element as E,
            FloatFormat::{Bfloat16, Binary16, Binary32, Binary64, Binary128},
            Parts::*,
        };
        match element {
            E::Bool | E::Logical1 => Single(self.scalar(Bool, 1)),
            E::Logical2 => Single(self.scalar(Bool, 2)),
            E::Logical4 => Single(self.scalar(Bool, 4)),
            E::Logical8 => Single(self.scalar(Bool, 8)),
            E::Logical16 => Single(self.scalar(Bool, 16)),
            E::Char => Single(self.scalar(self.char_class, 1)),
            E::WChar => Single(self.wchar),
            E::I8 | E::SChar => Single(self.scalar(Signed, 1)),
            E::I16 => Single(self.scalar(Signed, 2)),
            E::I32 => Single(Scalar::INT),
            E::I64 => Single(self.scalar(Signed, 8)),
            E::I128 => Single(self.scalar(Signed, 16)),
            E::U8 | E::UChar | E::Byte | E::Packed => Single(self.scalar(Unsigned, 1)),
            E::U16 => Single(self.scalar(Unsigned, 2)),
            E::U32 => Single(self.scalar(Unsigned, 4)),
            E::U64 => Single(self.scalar(Unsigned, 8)),
            E::U128 => Single(self.scalar(Unsigned, 16)),
            E::Long => Single(self.scalar(Signed, self.long_size)),
            E::ULong => Single(self.scalar(Unsigned, self.long_size)),
            E::Isize => Single(self.scalar(Signed, self.pointer_size)),
            E::Usize => Single(self.scalar(Unsigned, self.pointer_size)),
            E::F16 => Single(self.scalar(Float(Binary16), 2)),
            E::Bf16 => Single(self.scalar(Float(Bfloat16), 2)),
            E::F32 => Single(self.scalar(Float(Binary32), 4)),
            E::F64 => Single(self.scalar(Float(Binary64), 8)),
            E::F128 => Single(self.scalar(Float(Binary128), 16)),
            E::C32 => Complex(self.scalar(Float(Binary16), 2)),
            E::C256 => Complex(self.scalar(Float(Binary128), 16)),
            E::LongDouble => Single(self.long_double),
            E::C64 => Complex(self.scalar(Float(Binary32), 4)),
            E::C128 => Complex(self.scalar(Float(Binary64), 8)),
            E::ComplexLongDouble => Complex(self.long_double),
            E::ShortInt => Pair(self.scalar(Signed, 2), Scalar::INT),
            E::IntInt => Pair(Scalar::INT, Scalar::INT),
            E::LongInt => Pair(self.scalar(Signed, self.long_size), Scalar::INT),
            E::FloatInt => Pair(self.scalar(Float(Binary32), 4), Scalar::INT),
            E::DoubleInt => Pair(self.scalar(Float(Binary64), 8), Scalar::INT),
            E::LongDoubleInt => Pair(self.long_double, Scalar::INT),
            E::FloatFloat => Pair(self.scalar(Float(Binary32), 4), self.scalar(Float(Binary32), 4)),
            E::DoubleDouble => Pair(self.scalar(Float(Binary64), 8), self.scalar(Float(Binary64), 8)),
        }
    }

    const fn scalar(&self, class: Class, size: u8) -> Scalar {
        let align = match size {
            8 => self.align_of_64_bits,
            16 => self.align_of_i128,
            _ => size,
        };
        Scalar { class, size, align }
    }
}
