//! The engine against the oracle. These modules share one binary, since each binary costs a link.

mod allocation;
mod bad_arguments;
mod checkers;
mod cursors;
mod known_faults;
mod limits;
mod parallel;
mod queries;
mod reach;
mod seeds;
mod tiers;
mod transfers;
mod uncached;
mod untrusted;
