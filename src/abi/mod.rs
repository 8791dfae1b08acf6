//! C's basic types on each machine. This is plain data, so any host can work out any machine's layouts.

mod element;
mod table;

pub use element::Element;
pub(crate) use element::{Class, ElementSet, Parts, Scalar};

/// The sizes, alignments and formats that one machine's C compiler uses.
///
/// ```
/// use dtpack::{Abi, Element};
///
/// assert_eq!(Abi::I686.size_of(Element::LongDouble), 12);
/// assert_eq!(Abi::I686.align_of(Element::LongDouble), 4);
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Abi {
    name: &'static str,
    byte_order: ByteOrder,
    pointer_size: u8,
    long_size: u8,
    /// Of `double` and the 64-bit integers.
    align_of_64_bits: u8,
    /// Rust's figure where C has no such integer.
    align_of_i128: u8,
    char_class: Class,
    wchar: Scalar,
    long_double: Scalar,
}

/// Which end of a number comes first in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

/// The encoding of a floating-point number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatFormat {
    /// IEEE 754 binary16.
    Binary16,
    /// The upper half of a binary32.
    Bfloat16,
    /// IEEE 754 binary32.
    Binary32,
    /// IEEE 754 binary64.
    Binary64,
    /// The x87 unit's 80 bits, followed by padding.
    X87,
    /// IEEE 754 binary128.
    Binary128,
    /// IBM's sum of two binary64 numbers.
    DoubleDouble,
}

impl Abi {
    /// The short name, such as `i686`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The known machine of this name, in any letter case.
    pub fn named(name: &str) -> Option<&'static Abi> {
        Self::ALL.iter().copied().find(|abi| abi.name.eq_ignore_ascii_case(name.trim()))
    }

    /// The machine's byte order.
    pub const fn byte_order(&self) -> ByteOrder {
        self.byte_order
    }

    /// The encoding of the machine's `long double`.
    pub const fn long_double_format(&self) -> FloatFormat {
        match self.long_double.class {
            Class::Float(format) => format,
            _ => unreachable!(),
        }
    }

    /// Whether `element` has negative values. For `char` and `wchar_t` that depends on the machine.
    pub const fn is_signed(&self, element: Element) -> bool {
        let (Parts::Single(value) | Parts::Complex(value) | Parts::Pair(value, _)) = self.parts(element);
        matches!(value.class, Class::Signed | Class::Float(_))
    }

    /// The bytes that `element` takes in a packed stream. A pair's padding is left out.
    pub const fn size_of(&self, element: Element) -> usize {
        match self.parts(element) {
            Parts::Single(value) => value.size(),
            Parts::Complex(real) => 2 * real.size(),
            Parts::Pair(value, index) => value.size() + index.size(),
        }
    }

    /// C's `_Alignof`.
    pub const fn align_of(&self, element: Element) -> usize {
        match self.parts(element) {
            Parts::Pair(value, index) if value.align < index.align => index.align as usize,
            Parts::Single(value) | Parts::Complex(value) | Parts::Pair(value, _) => value.align as usize,
        }
    }

    /// The distance from the first byte of `element` in memory to the end of its last.
    pub(crate) const fn span_of(&self, element: Element) -> usize {
        match self.parts(element) {
            Parts::Pair(value, index) => value.size().next_multiple_of(index.align as usize) + index.size(),
            _ => self.size_of(element),
        }
    }

    /// The machine's `PTRDIFF_MAX`.
    pub(crate) const fn max_size(&self) -> u64 {
        (1 << (8 * self.pointer_size - 1)) - 1
    }
}
