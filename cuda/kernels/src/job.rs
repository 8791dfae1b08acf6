//! What the host tells a kernel. Every size, stride and position counts words.

/// The threads in a block.
pub const THREADS: u32 = 256;

/// The outermost levels travel in the job, so a nest of so many strided loops needs no table.
pub const CHAIN: usize = 5;

/// In [`Level::next`], this bit says that a run has been reached. For a reduction the low bits are its
/// [`Number`](crate::Number).
pub const RUN: u32 = 1 << 31;

/// The addresses of a launch.
#[derive(Clone, Copy)]
pub struct Buffers {
    /// The first byte of the first item.
    pub typed: *mut u8,
    /// The place of the piece's first word.
    pub packed: *mut u8,
    /// The type's tables, which start with its levels.
    pub tables: *const u8,
}

/// Divides by multiplying, where both numbers are below 2^31.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Divisor {
    /// The number to divide by.
    pub value: u64,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// The value must not be zero.
    #[inline]
    pub fn new(value: u64) -> Self {
        let narrow = value.min(1 << 31);
        let shift = narrow.next_power_of_two().ilog2();
        Self { value, multiplier: (1u64 << (31 + shift)).div_ceil(narrow) as u32, shift }
    }

    /// `number` must be below 2^31.
    #[inline(always)]
    pub fn quotient(self, number: u32) -> u32 {
        (((u64::from(number << 1) * u64::from(self.multiplier)) >> 32) as u32).wrapping_shr(self.shift)
    }
}

/// One step from a position in a term's stream to the part that holds it.
///
/// A table is named by its place among the tables, in units of 8 bytes. Place 0 means that there is none. Positions and
/// offsets in tables have 32 bits, or 64 in a job for the far kernels.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Level {
    /// The words in a part, if all parts are equal.
    pub part: Divisor,
    /// From one part to the next, unless there is a table of offsets.
    pub stride: i64,
    /// The table of the parts' offsets.
    pub offsets: u32,
    /// The level of the parts, or [`RUN`].
    pub next: u32,
    /// For parts of unequal length.
    pub search: Search,
}

/// The stream is cut into buckets, about as many as it has parts, so that few parts have to be compared.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Search {
    /// The table of the part that holds each bucket's first word, in 32 bits, with one more entry for the last part.
    pub buckets: u32,
    /// A bucket has `1 << bucket_bits` words.
    pub bucket_bits: u32,
    /// The table of where each part starts in the stream.
    pub starts: u32,
    /// The table of each part's level, in 32 bits, if those differ.
    pub members: u32,
}

/// One launch.
///
/// The stream is seen as rows, and each block takes a tile of them. Most transfers are one row. In a transpose,
/// neighbouring rows are adjacent in typed memory, so a tile uses whole sectors on both sides.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Job {
    /// The outermost levels with equal parts, each of which leads to the next.
    pub chain: [Level; CHAIN],
    /// The first position of the piece.
    pub first: u64,
    /// The number of its words.
    pub length: u64,
    /// The position at which the first row starts.
    pub first_row: u64,
    /// The words in a row.
    pub row: u64,
    /// The tiles that cover a row.
    pub tiles: Divisor,
    /// A tile has `1 << row_bits` rows.
    pub row_bits: u32,
    /// So many low bits of a thread's number choose its column, and the next `row_bits` choose its row.
    pub column_bits: u32,
    /// The levels in the chain.
    pub depth: u32,
    /// What follows the chain.
    pub next: u32,
    /// Not zero for an unpack.
    pub unpacks: u32,
    /// For a reduction: its [`Operation`](crate::Operation).
    pub operation: u32,
    /// For a reduction: a word has `1 << word_bits` bytes.
    pub word_bits: u32,
}
