//! Generates the kernels for Cargo's target, which need not be the machine that builds them. On ppc64le it also
//! finds the format of `long double`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(long_double_is_binary128)");
    let architecture = env::var("CARGO_CFG_TARGET_ARCH")?;
    let out = env::var("OUT_DIR")?;
    let out = Path::new(&out);
    if env::var("TARGET")? == "powerpc64le-unknown-linux-gnu" && long_double_is_binary128(out)? {
        println!("cargo::rustc-cfg=long_double_is_binary128");
    }
    Ok(fs::write(out.join("kernels.rs"), dtpack_codegen::generate(&architecture))?)
}

/// One Rust target serves both of POWER's formats, so only the C compiler can tell. A guess would give wrong
/// numbers, so the build fails without an answer.
fn long_double_is_binary128(out: &Path) -> Result<bool, Box<dyn Error>> {
    let probe = out.join("long_double.c");
    fs::write(&probe, "#if defined __powerpc64__\ndigits __LDBL_MANT_DIG__\n#endif\n")?;
    let advice =
        "dtpack asks the target's C compiler for the format of long double; name that compiler in CC";
    let text = target_compiler().file(probe).try_expand().map_err(|error| format!("{advice}: {error}"))?;
    // GCC may put a line marker between the two words.
    let text = String::from_utf8_lossy(&text);
    match text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).next_back() {
        Some("113") => Ok(true),
        Some("106") => Ok(false),
        _ => Err(format!("{advice}: this one is not for POWER with a 128-bit long double").into()),
    }
}

/// The compiler that the environment names, or else the one that Cargo links with, or else the usual one.
fn target_compiler() -> cc::Build {
    let target = env::var("TARGET").unwrap_or_default();
    let names = ["CC", "TARGET_CC", &format!("CC_{target}"), &format!("CC_{}", target.replace('-', "_"))];
    let mut build = cc::Build::new();
    names.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    if names.iter().all(|name| env::var_os(name).is_none())
        && let Some(linker) = env::var_os("RUSTC_LINKER")
    {
        build.compiler(linker);
    }
    build
}
