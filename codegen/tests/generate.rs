//! The generator's output, read as Rust. What the kernels do is tested in `dtpack`, against the oracle.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use dtpack_codegen::generate;

const ARCHES: [&str; 5] = ["x86_64", "x86", "aarch64", "s390x", "arm"];

struct Output {
    source: String,
    /// For each kernel, whether it enables target features.
    kernels: BTreeMap<String, bool>,
}

static OUTPUTS: LazyLock<BTreeMap<&str, Output>> =
    LazyLock::new(|| ARCHES.map(|arch| (arch, output(arch))).into());

fn output(arch: &str) -> Output {
    let source = generate(arch);
    let kernel = |item| match item {
        syn::Item::Fn(function) if matches!(function.sig.safety, syn::Safety::Unsafe(_)) => {
            let has_features = function.attrs.iter().any(|a| a.path().is_ident("target_feature"));
            Some((function.sig.ident.to_string(), has_features))
        }
        _ => None,
    };
    let items = syn::parse_file(&source).expect("the output parses").items;
    Output { kernels: items.into_iter().filter_map(kernel).collect(), source }
}

fn kernels(arch: &str) -> BTreeSet<String> {
    OUTPUTS[arch].kernels.keys().cloned().collect()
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
        for name in ["pack_contig", "unpack_contig", "pack_hindexed", "unpack_hindexed"] {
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
    assert!(OUTPUTS["x86"].source == OUTPUTS["x86_64"].source);
}

#[test]
fn exactly_the_kernels_named_for_a_level_enable_features() {
    for (name, &has_features) in OUTPUTS.values().flat_map(|output| &output.kernels) {
        let has_level =
            ["_sse2", "_ssse3", "_avx2", "_avx512", "_neon"].iter().any(|level| name.ends_with(level));
        assert_eq!(has_features, has_level, "{name}");
    }
}

#[test]
fn a_table_reaches_every_kernel() {
    for arch in ARCHES {
        let source = &OUTPUTS[arch].source;
        let entries = source.split("entry: ").skip(1).filter_map(|rest| rest.split([',', ' ', '\n']).next());
        assert_eq!(entries.map(String::from).collect::<BTreeSet<_>>(), kernels(arch), "{arch}");
    }
}

#[test]
fn narrow_runs_are_not_compiled_again_for_wider_vectors() {
    let kernels = kernels("x86_64");
    assert!(kernels.contains("pack_hvector_upto128_avx512") && kernels.contains("pack_hvector_upto64_avx2"));
    assert!(!kernels.contains("pack_hvector_8_avx2") && !kernels.contains("pack_hvector_upto64_avx512"));
    assert!(kernels.len() < 1200, "{} kernels", kernels.len());
}
