//! Where tests find this crate's shared library.

use std::process::Command;

/// Has Cargo build it, since only Cargo's report says where it goes.
pub fn library_path() -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--target", env!("TARGET")]);
    let output =
        cargo.args(["--profile", "test", "--message-format", "json-render-diagnostics"]).output().unwrap();
    assert!(output.status.success(), "{cargo:?}: {}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8_lossy(&output.stdout);
    report.split('"').find(|word| word.ends_with("/libdtpack_cuda_mock.so")).unwrap().into()
}
