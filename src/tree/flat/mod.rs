//! Types as bytes that another process can rebuild them from. `docs/flattened-format.md` defines the format.

mod decode;
mod encode;
mod header;

pub(crate) use decode::unflatten;
pub(crate) use header::{HEADER_LEN, stated_length};

use super::{BoundsPolicy, Order};

/// The entries of a list that share one base and one width.
const GROUP: usize = 64;

/// References below this stand for elements, the others for records.
const FIRST_RECORD: u64 = 64;

// A value is stored as its position in one of these.
const POLICIES: [BoundsPolicy; 2] = [BoundsPolicy::Standard, BoundsPolicy::Yaksa];
const ORDERS: [Order; 2] = [Order::C, Order::Fortran];

// A distribution is stored as one of these and a block length, which is zero for the default.
const UNDISTRIBUTED: u64 = 0;
const BLOCK: u64 = 1;
const CYCLIC: u64 = 2;
