//! Compiles the programs in `c/` for Cargo's target, against the libraries that Cargo built, and runs them.

#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// Cargo's `LINKER` or `RUNNER` for the target, which `scripts/cross` sets.
fn target_tool(setting: &str, default: &str) -> Command {
    let name = format!("CARGO_TARGET_{}_{setting}", env!("TARGET").to_uppercase().replace('-', "_"));
    let line = env::var(name).unwrap_or(default.into());
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// Only Cargo knows where it put the libraries, so this asks for the build that `cargo test --workspace` has
/// just done, and reads the report.
fn built_files() -> Vec<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(PACKAGE).args(["build", "--workspace", "--test", env!("CARGO_CRATE_NAME")]);
    cargo.args(["--profile", if env!("PROFILE") == "release" { "release" } else { "test" }]);
    cargo.args(["--message-format", "json-render-diagnostics"]);
    if env!("TARGET") != env!("HOST") {
        cargo.args(["--target", env!("TARGET")]);
    }
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{cargo:?}: {}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let mut of_library = messages.map(Result::unwrap).filter(|message| message["target"]["name"] == "yaksa");
    serde_json::from_value(of_library.next().unwrap()["filenames"].take()).unwrap()
}

fn library(name: &str) -> &'static Path {
    static FILES: LazyLock<Vec<PathBuf>> = LazyLock::new(built_files);
    FILES.iter().find(|file| file.ends_with(name)).unwrap_or_else(|| panic!("no {name} in {:?}", *FILES))
}

/// The standard output of a command that must succeed without a word on standard error.
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8_lossy(&output.stdout).into()
}

fn run_program(name: &str, library_name: &str) {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{name}-{library_name}", env!("TARGET")));
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    // The loader looks for the soname, so this also checks that.
    std::os::unix::fs::symlink(library("libyaksa.so"), folder.join("libyaksa.so.0")).unwrap();
    let program = folder.join(name);
    output_of(
        target_tool("LINKER", "cc")
            .current_dir(PACKAGE)
            .args(["-std=gnu11", "-g", "-Wall", "-Wextra", "-Werror", "-Iinclude", "-pthread"])
            .arg(format!("tests/c/{name}.c"))
            .arg(library(library_name))
            .args(["-ldl", "-lm", "-o"])
            .arg(&program),
    );
    assert_eq!(output_of(target_tool("RUNNER", "env").arg(&program).env("LD_LIBRARY_PATH", &folder)), "");
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run_program(stringify!($name), "libyaksa.so");
        }
    )*};
}

programs!(additions bounds careless flatten gpu handles machine pack reduce segments threads);

#[test]
fn the_static_library_links() {
    run_program("pack", "libyaksa.a");
}

#[test]
fn the_soname_is_yaksas() {
    let dynamic = output_of(Command::new("readelf").arg("--dynamic").arg(library("libyaksa.so")));
    assert!(dynamic.lines().any(|line| line.contains("SONAME") && line.ends_with("[libyaksa.so.0]")));
}

#[test]
fn exactly_the_declared_functions_are_exported() {
    let headers = concat!(include_str!("../include/yaksa.h"), include_str!("../include/dtpack.h"));
    let declared: BTreeSet<_> = headers
        .lines()
        .filter_map(|line| line.strip_prefix("int ").or(line.strip_prefix("const char *"))?.split('(').next())
        .collect();
    let symbols = output_of(Command::new("nm").args(["-D", "--defined-only"]).arg(library("libyaksa.so")));
    let exported: BTreeSet<_> = symbols.lines().filter_map(|line| line.split(' ').next_back()).collect();
    assert_eq!(exported, declared);
    assert_eq!(declared.iter().filter(|name| name.starts_with("yaksa_")).count(), 34);
}
