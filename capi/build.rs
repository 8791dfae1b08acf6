//! Gives the shared library Yaksa's soname, and tells the tests which machine to compile C for.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=TARGET={}", env::var("TARGET").unwrap());
    if env::var("CARGO_CFG_TARGET_OS").unwrap() == "linux" {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libyaksa.so.0");
    }
}
