//! Pack and unpack through the safe API, beside a hand-written loop and `memcpy`, on the whole catalogue.

mod common;

use std::hint::black_box;

use common::Suite;
use dtpack_bench::report::SUBJECT;
use dtpack_bench::{DEFAULT_SEED, Layout, catalogue};

fn main() {
    Suite::run("pack", |suite| {
        for entry in catalogue() {
            let layout = entry.build(DEFAULT_SEED);
            verify(&entry.name, &layout);
            time(suite, &entry.name, &layout);
        }
    });
}

fn verify(case: &str, layout: &Layout) {
    // A type's first transfer may use another plan than the ones that are timed.
    for _ in 0..2 {
        let (mut typed, mut packed) = layout.buffers();
        let (right_stream, right_typed) = (layout.packed(&typed), layout.unpacked(&packed, &typed));
        let noise = packed.to_vec();
        layout.items().pack(&typed, &mut packed).unwrap();
        assert!(*packed == right_stream, "{case} packs wrong bytes");
        layout.items().unpack(&noise, &mut typed).unwrap();
        assert!(*typed == right_typed, "{case} unpacks wrong bytes");
    }
}

fn time(suite: &mut Suite, case: &str, layout: &Layout) {
    let (mut typed, mut packed) = layout.buffers();
    let (typed, packed, size) = (&mut *typed, &mut *packed, layout.size());
    let layout = || black_box(layout);

    suite.time("pack", case, SUBJECT, || layout().items().pack(typed, packed).unwrap());
    suite.time("pack", case, "hand loop", || layout().pack_by_hand(typed, packed));
    suite.time("pack", case, "memcpy", || black_box(&mut *packed).copy_from_slice(&typed[..size]));

    suite.time("unpack", case, SUBJECT, || layout().items().unpack(packed, typed).unwrap());
    suite.time("unpack", case, "hand loop", || layout().unpack_by_hand(packed, typed));
    suite.time("unpack", case, "memcpy", || black_box(&mut typed[..size]).copy_from_slice(packed));
}
