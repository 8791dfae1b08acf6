//! Why a call was refused.

use crate::Op;
use crate::abi::{Abi, Element};

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. A refused call has changed nothing.
///
/// ```
/// use dtpack::{Datatype, Error};
///
/// let error = Datatype::contig(-1, &Datatype::of::<f64>()).unwrap_err();
/// assert_eq!(error, Error::Negative { what: "count", value: -1 });
/// assert_eq!(error.to_string(), "count is -1, but may not be negative");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("{what} is {value}, but may not be negative")]
    Negative { what: &'static str, value: i64 },

    #[error("{what} does not fit the machine's address range")]
    Overflow { what: &'static str },

    #[error("there are {found} {what}, but {expected} are needed")]
    LengthMismatch { what: &'static str, expected: usize, found: usize },

    #[error("an array needs at least one dimension")]
    NoDimensions,

    #[error("in dimension {dimension}, {subsize} elements from {start} lie outside the array's {size}")]
    OutsideArray { dimension: usize, start: i64, subsize: i64, size: i64 },

    #[error("rank {rank} is not among the {ranks} ranks of the grid")]
    OutsideGrid { rank: i64, ranks: i64 },

    #[error("dimension {dimension} cannot be distributed: {reason}")]
    BadDistribution { dimension: usize, reason: &'static str },

    #[error("the members of a struct were made for different machines or bounds policies")]
    MixedDialects,

    #[error("the type is nested more than {limit} deep")]
    TooDeep { limit: usize },

    #[error("there is no memory for a list of {length} entries")]
    OutOfMemory { length: usize },

    #[error("the flattened type has {found} bytes, but should have {expected}")]
    FlatLength { expected: usize, found: usize },

    #[error("the flattened type is in version {found} of the format, but only version {known} can be read")]
    FlatVersion { found: u8, known: u8 },

    #[error("the flattened type cannot be read: {reason}")]
    BadFlat { reason: &'static str },

    #[error(
        "{element} has {} bytes on {}, but {} on {}",
        from.size_of(*element), from.name(), to.size_of(*element), to.name()
    )]
    ElementSizeDiffers { element: Element, from: &'static Abi, to: &'static Abi },

    #[error(
        "{element} is in {:?} format on {}, but in {:?} on {}",
        from.long_double_format(), from.name(), to.long_double_format(), to.name()
    )]
    ElementFormatDiffers { element: Element, from: &'static Abi, to: &'static Abi },

    #[error("the instruction set is none of portable, sse2, ssse3, avx2, avx512 and neon")]
    UnknownIsa,

    #[error(
        "the strategy is none of direct, estimated, masked, unmasked, loops, narrow, streams and prefetch"
    )]
    UnknownStrategy,

    #[error("the data lies in bytes {start}..{end} of a buffer that has {length}")]
    OutOfBounds { start: i64, end: i64, length: usize },

    #[error("index {index} is outside a slice of {length} records")]
    OutsideSlice { index: i128, length: usize },

    #[error("{found} packed bytes are not a whole number of records of {each}")]
    PartialRecord { found: usize, each: usize },

    #[error("the packed buffer has {found} bytes, but {needed} are needed")]
    PackedTooShort { needed: usize, found: usize },

    #[error("{found} packed bytes were given, but only {room} remain to be unpacked")]
    PackedTooLong { room: usize, found: usize },

    #[error("two segments overlap at byte {offset}, so they cannot both be borrowed for writing")]
    Overlap { offset: usize },

    #[error("{count} segments would have to be sorted, and the limit is {limit}")]
    TooManySegments { count: usize, limit: usize },

    #[error("offset {offset} is past the end, which is at {end}")]
    PastEnd { offset: usize, end: usize },

    #[error("offset {offset} is inside the element that starts at {start}")]
    InsideElement { offset: usize, start: usize },

    #[error("the operation {op} does not apply to {element}")]
    Unsupported { op: Op, element: Element },

    #[error("a reduction needs a destination that already holds values")]
    NothingToCombine,

    #[error("a transfer cannot both reduce and use external32")]
    ReducingExternal32,

    #[error("segments name typed memory as it is, so they cannot be used with {option}")]
    NoSegments { option: &'static str },

    #[error("the type is for {machine}, whose numbers have the other byte order")]
    OtherByteOrder { machine: &'static str },

    #[error("the {element} at offset {offset} of the external32 stream does not fit its destination")]
    DoesNotFit { element: Element, offset: usize },

    #[error("the {element} at offset {offset} is aligned to {found} bytes, but needs {needed}")]
    Misaligned { element: Element, offset: i64, found: usize, needed: usize },
}
