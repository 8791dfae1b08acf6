//! The engine against the oracle. These modules share one binary, since each binary costs a link.

mod bad_arguments;
mod queries;
