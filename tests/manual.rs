//! No page's Rust code escapes being compiled.

use std::fs;
use std::path::Path;

#[test]
fn every_page_with_rust_code_is_a_doctest() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listed = include_str!("../src/doctests.rs");
    let opens_rust = |line: &str| line.starts_with("```rust") && !line.contains("ignore");
    for folder in ["", "docs/"] {
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let page = format!("{folder}{}", entry.unwrap().file_name().display());
            if page.ends_with(".md") && fs::read_to_string(root.join(&page)).unwrap().lines().any(opens_rust)
            {
                assert!(listed.contains(&format!("\"{page}\"")), "add {page} to src/doctests.rs");
            }
        }
    }
}
