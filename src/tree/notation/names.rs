//! The words of the notation, and their other spellings.

use crate::abi::Element;
use crate::tree::arguments::Kind;
use crate::tree::{Distribution, Order};

impl Kind {
    pub(super) fn usage(self) -> &'static str {
        match self {
            Self::Contig => "contig(count,T)",
            Self::Vector => "vector(count,block,stride,T)",
            Self::Hvector => "hvector(count,block,bytes,T)",
            Self::Indexed => "indexed([blocks],[displacements],T)",
            Self::Hindexed => "hindexed([blocks],[bytes],T)",
            Self::IndexedBlock => "blkindx(block,[displacements],T)",
            Self::HindexedBlock => "blkhindx(block,[bytes],T)",
            Self::Struct => "struct([blocks],[bytes],[T,...])",
            Self::Resized => "resized(lb,extent,T)",
            Self::Subarray => "subarray(C|F,[sizes],[subsizes],[starts],T)",
            Self::Darray => "darray(C|F,[sizes],[distributions],[grid],rank,T)",
        }
    }

    pub(super) fn name(self) -> &'static str {
        self.usage().split('(').next().unwrap_or_default()
    }
}

/// A name without what makes no difference: letter case, separators, and a library's prefix.
fn bare(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let mut words: Vec<_> = name.split(['_', ' ']).filter(|w| !w.is_empty()).collect();
    // With a space, `long int` is C's integer; `long_int` is MPI's pair.
    if matches!(words[..], [.., _, "t"])
        || (!name.contains('_') && matches!(words[..], [.., "long" | "short", "int"]))
    {
        words.pop();
    }
    let prefixes = ["mpi", "mpix", "yaksa", "type", "create", "order", "distribute", "c", "cxx"];
    let start =
        words.iter().position(|word| !prefixes.contains(word)).unwrap_or(words.len().saturating_sub(1));
    words[start..].concat()
}

pub(super) fn constructor(name: &str) -> Option<Kind> {
    let exactly = |name: &str| Kind::ALL.into_iter().find(|kind| kind.name() == name);
    exactly(name).or_else(|| match &*bare(name) {
        "contiguous" => Some(Kind::Contig),
        "indexedblock" | "blockindexed" => Some(Kind::IndexedBlock),
        "hindexedblock" | "blockhindexed" => Some(Kind::HindexedBlock),
        "structure" => Some(Kind::Struct),
        name => exactly(name),
    })
}

pub(super) fn element(name: &str) -> Option<Element> {
    use Element::*;
    let exactly = |name: &str| Element::ALL.iter().copied().find(|element| element.name() == name);
    if let Some(element) = exactly(name) {
        return Some(element);
    }
    Some(match &*bare(name) {
        "logical" => Logical4,
        "character" => Char,
        "signedchar" => SChar,
        "unsignedchar" => UChar,
        "int8" | "integer1" => I8,
        "int16" | "integer2" | "short" | "signedshort" => I16,
        "int32" | "integer4" | "int" | "integer" | "signed" | "signedint" => I32,
        "int64" | "integer8" | "longlong" | "longlongint" | "signedlonglong" | "offset" | "count" => I64,
        "int128" | "integer16" => I128,
        "uint8" => U8,
        "uint16" | "ushort" | "unsignedshort" => U16,
        "uint32" | "uint" | "unsigned" | "unsignedint" => U32,
        "uint64" | "unsignedlonglong" => U64,
        "uint128" | "unsignedint128" => U128,
        "signedlong" => Long,
        "unsignedlong" => ULong,
        "intptr" | "ptrdiff" | "ssize" | "aint" => Isize,
        "uintptr" | "size" => Usize,
        "float16" | "half" | "real2" => F16,
        "bfloat16" => Bf16,
        "float32" | "float" | "real" | "real4" => F32,
        "float64" | "double" | "doubleprecision" | "real8" => F64,
        "float128" | "real16" => F128,
        "longdouble" => LongDouble,
        "complex4" => C32,
        "complex256" | "complex32" => C256,
        "complex64" | "complex" | "complex8" | "floatcomplex" | "complexfloat" => C64,
        "complex128" | "complex16" | "doublecomplex" | "complexdouble" => C128,
        "longdoublecomplex" | "complexlongdouble" => ComplexLongDouble,
        "shortint" => ShortInt,
        "intint" | "2int" | "2integer" => IntInt,
        "longint" => LongInt,
        "floatint" => FloatInt,
        "doubleint" => DoubleInt,
        "floatfloat" | "2real" => FloatFloat,
        "doubledouble" | "2doubleprecision" => DoubleDouble,
        "ldint" | "longdoubleint" => LongDoubleInt,
        name => return exactly(name),
    })
}

pub(super) fn order(name: &str) -> Option<Order> {
    match &*bare(name) {
        "c" | "rowmajor" => Some(Order::C),
        "f" | "fortran" | "columnmajor" => Some(Order::Fortran),
        _ => None,
    }
}

/// With the default block length.
pub(super) fn distribution(name: &str) -> Option<Distribution> {
    match &*bare(name) {
        "block" => Some(Distribution::Block(None)),
        "cyclic" => Some(Distribution::Cyclic(None)),
        "none" | "undistributed" => Some(Distribution::Undistributed),
        _ => None,
    }
}
