//! Gives the shared library Yaksa's name, and tells the tests which build they belong to.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for name in ["HOST", "PROFILE", "TARGET"] {
        println!("cargo::rustc-env={name}={}", env::var(name).unwrap());
    }
    match env::var("CARGO_CFG_TARGET_OS").unwrap().as_str() {
        "linux" => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libyaksa.so.0"),
        "macos" => println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libyaksa.0.dylib"),
        _ => {}
    }
}
