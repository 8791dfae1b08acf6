//! Replays the fuzz targets' seeds.

use std::fs;
use std::path::Path;

use dtpack_oracle::fuzz;

#[test]
fn every_seed_passes_its_target() {
    let targets = [
        ("transfer", fuzz::transfer as fn(&[u8])),
        ("checkers", fuzz::checkers),
        ("unflatten", fuzz::unflatten),
        ("notation", fuzz::notation),
    ];
    for (name, target) in targets {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(name);
        let seeds: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert!(!seeds.is_empty(), "{name} has no seeds");
        for seed in seeds {
            println!("{}", seed.display());
            target(&fs::read(seed).unwrap());
        }
    }
}
