//! Generates the kernels for Cargo's target, which need not be the machine that builds them.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let kernels = dtpack_codegen::generate(&env::var("CARGO_CFG_TARGET_ARCH")?);
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("kernels.rs"), kernels)?)
}
