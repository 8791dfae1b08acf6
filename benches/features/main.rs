//! Everything but plain pack and unpack, on small and large input, each beside its natural baseline.

#[path = "../common/mod.rs"]
mod common;
mod elementwise;
mod huge_list;
mod records;
mod time_step;
mod transfers;
mod types;

use common::Suite;
use dtpack_bench::{DEFAULT_SEED, Layout, catalogue};

/// The length of a piece of the stream.
const PIECE: usize = 8 << 10;

fn main() {
    Suite::run("features", |suite| {
        transfers::pieces(suite);
        transfers::segments(suite);
        transfers::copies(suite);
        transfers::io_adapters(suite);
        transfers::threads(suite);
        elementwise::sums(suite);
        elementwise::other_reductions(suite);
        elementwise::external32(suite);
        types::flattening(suite);
        types::introspection(suite);
        types::darray(suite);
        types::single_use(suite);
        records::derived(suite);
        records::views(suite);
        time_step::changing_indices(suite);
        time_step::appending(suite);
        time_step::faces(suite);
        time_step::periodic_halos(suite);
        time_step::struct_pairs(suite);
        huge_list::scaling(suite);
    });
}

/// The catalogue's layout of that name.
fn layout(name: &str) -> Layout {
    let entry = catalogue().find(|entry| entry.name == name);
    entry.unwrap_or_else(|| panic!("the catalogue has no {name}")).build(DEFAULT_SEED)
}
