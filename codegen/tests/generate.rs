//! The generator's output, read as Rust. What the kernels do is tested in `dtpack`, against the oracle.

use std::collections::BTreeSet;

use dtpack_codegen::generate;

const ARCHES: [&str; 5] = ["x86_64", "x86", "aarch64", "s390x", "arm"];

fn functions(arch: &str) -> Vec<syn::ItemFn> {
    let items = syn::parse_file(&generate(arch)).expect("the output parses").items.into_iter();
    items.filter_map(|item| if let syn::Item::Fn(function) = item { Some(function) } else { None }).collect()
}

fn kernels(arch: &str) -> BTreeSet<String> {
    functions(arch).iter().filter(|f| f.sig.unsafety.is_some()).map(|f| f.sig.ident.to_string()).collect()
}

#[test]
fn every_target_gets_every_nest_in_both_directions() {
    for arch in ARCHES {
        let kernels = kernels(arch);
        let loops = ["hvector", "blkhindx"];
        let nests = loops.iter().flat_map(|outer| loops.map(|inner| format!("{outer}_{inner}")));
        for nest in nests.chain(loops.map(String::from)) {
            for width in ["1", "2", "4", "8", "16", "upto4", "upto32", "upto128", "long"] {
                for direction in ["pack", "unpack"] {
                    assert!(
                        kernels.contains(&format!("{direction}_{nest}_{width}")),
                        "{arch} {nest} {width}"
                    );
                }
            }
        }
        for name in ["pack_contig", "unpack_hindexed", "outer_hvector", "outer_blkhindx", "outer_hindexed"] {
            assert!(kernels.contains(name), "{arch} {name}");
        }
    }
}

#[test]
fn the_target_chooses_the_instruction_sets() {
    let levels = |arch| {
        let is_used = |level: &&str| kernels(arch).iter().any(|name| name.ends_with(&format!("_{level}")));
        ["sse2", "ssse3", "avx2", "avx512", "neon"].into_iter().filter(is_used).collect::<Vec<_>>()
    };
    assert_eq!(levels("x86_64"), ["sse2", "ssse3", "avx2", "avx512"]);
    assert_eq!(levels("aarch64"), ["neon"]);
    assert_eq!(levels("s390x"), [""; 0]);
}

#[test]
fn one_source_serves_32_and_64_bit_x86() {
    assert!(generate("x86") == generate("x86_64"));
}

#[test]
fn exactly_the_kernels_named_for_a_level_enable_features() {
    for function in ARCHES.into_iter().flat_map(functions) {
        let name = function.sig.ident.to_string();
        let has_level =
            ["_sse2", "_ssse3", "_avx2", "_avx512", "_neon"].iter().any(|level| name.ends_with(level));
        assert_eq!(function.attrs.iter().any(|a| a.path().is_ident("target_feature")), has_level, "{name}");
    }
}

#[test]
fn a_table_reaches_every_kernel() {
    for arch in ARCHES {
        let source = generate(arch);
        let entries = source.split("entry: ").skip(1).filter_map(|rest| rest.split([',', ' ', '\n']).next());
        assert_eq!(entries.map(String::from).collect::<BTreeSet<_>>(), kernels(arch), "{arch}");
    }
}

#[test]
fn narrow_runs_are_not_compiled_again_for_wider_vectors() {
    let kernels = kernels("x86_64");
    assert!(kernels.contains("pack_hvector_upto128_avx512") && kernels.contains("pack_hvector_upto64_avx2"));
    assert!(!kernels.contains("pack_hvector_8_avx2") && !kernels.contains("pack_hvector_upto64_avx512"));
    assert!(kernels.len() < 1000, "{} kernels", kernels.len());
}
