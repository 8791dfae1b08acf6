//! Arrays of records with padding, or with fields left out.

use super::*;

pub const RECIPES: Recipes = &[
    ("key_value", |draw| key_value(draw.bytes / 12), EVERY_SIZE),
    ("padded", |draw| padded(draw.bytes / 15), IN_CACHE),
    ("particle", |draw| particle(draw.bytes / 60), EVERY_SIZE),
    ("reordered", |draw| reordered(draw.bytes / 22), IN_CACHE),
    ("sparse_fields", |draw| sparse_fields(draw.bytes / 39), IN_CACHE),
];

/// An array of records of `$extent` bytes, with fields written as `offset: [type; length]`.
macro_rules! records {
    ($count:ident, $extent:literal, $($offset:literal: [$type:ty; $length:literal]),*) => {{
        let fields = Datatype::structure(&[$($length),*], &[$($offset),*], &[$(Datatype::of::<$type>()),*])?;
        layout!(Datatype::resized(0, $extent, &fields)?, $count, |run| for i in 0..$count {
            $(run!(i * $extent + $offset, size_of::<[$type; $length]>());)*
        })
    }};
}

fn key_value(count: usize) -> Result<Layout> {
    records!(count, 16, 0: [i32; 1], 8: [f64; 1])
}

pub fn padded(count: usize) -> Result<Layout> {
    records!(count, 24, 0: [i16; 1], 4: [f32; 1], 8: [i8; 1], 16: [f64; 1])
}

fn particle(count: usize) -> Result<Layout> {
    records!(count, 104, 0: [i64; 1], 8: [f64; 3], 56: [f64; 3], 96: [i32; 1])
}

fn reordered(count: usize) -> Result<Layout> {
    records!(count, 40, 32: [i16; 1], 16: [f32; 3], 0: [f64; 1])
}

fn sparse_fields(count: usize) -> Result<Layout> {
    records!(count, 176, 4: [i32; 1], 24: [f64; 1], 41: [i8; 5], 70: [i16; 1], 96: [f32; 2], 136: [i64; 1], 168: [f32; 1])
}
