//! `libyaksa`: Yaksa's C interface on top of dtpack.
//!
//! Each function checks and converts its arguments, calls dtpack and maps the error. `include/yaksa.h` and
//! `include/dtpack.h` document them.
//!
//! # Safety
//!
//! Every function here asks the same of its caller, and the crate's comments call this the C contract:
//!
//! - a pointer that is not null points to as much memory as the other arguments say;
//! - a typed buffer holds the data that its type describes, and does not overlap the other buffer;
//! - no thread frees a handle, finalizes the library or changes the environment while another's call uses it.

#![allow(
    missing_docs,
    clippy::missing_safety_doc,
    reason = "the headers and the text above document the API"
)]
#![allow(clippy::too_many_arguments, reason = "the signatures are Yaksa's")]

mod arguments;
mod builtin;
mod constructors;
mod copy;
mod fault;
mod flatten;
mod gpu;
mod info;
mod iov;
mod lifecycle;
mod op;
mod pack;
mod pairs;
mod table;
mod transfer;
mod types;
mod variants;

pub use arguments::Out;
pub use constructors::*;
pub use copy::*;
pub use fault::dtpack_last_error;
pub use flatten::*;
pub use info::*;
pub use iov::*;
pub use lifecycle::*;
pub use op::*;
pub use pack::*;
pub use transfer::dtpack_check_alignment;
pub use types::*;
pub use variants::*;
