//! Runs the Rust code in the manual as doctests.

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    external32 = "docs/external32.md",
    flattened_format = "docs/flattened-format.md",
    guide = "docs/guide.md",
    notation = "docs/notation.md",
    portability = "docs/portability.md",
    readme = "README.md",
    reductions = "docs/reductions.md",
}
