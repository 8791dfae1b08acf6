//! Places given one by one.

use super::*;

pub const RECIPES: Recipes = &[
    ("ascending_f32", |draw| gather::<f32>(draw.half_of(draw.bytes / 2)), EVERY_SIZE),
    ("shuffled_f64", |draw| gather::<f64>(draw.shuffled(draw.bytes / 8, draw.bytes / 5)), EVERY_SIZE),
    (
        "hidden_stride",
        |draw| gather::<i32>((0..draw.bytes as u32 / 4).map(|i| 2 * i + 5).collect()),
        IN_CACHE,
    ),
    ("byte_runs", |draw| irregular::<i8>(draw, 30), IN_CACHE),
    ("f64_runs", |draw| irregular::<f64>(draw, 9), EVERY_SIZE),
    ("upper_triangle", upper_triangle, IN_CACHE),
];

/// Runs and gaps of 1 to `longest` numbers.
fn irregular<T: dtpack::Primitive>(draw: &mut Draw, longest: u32) -> Result<Layout> {
    let (mut lengths, mut starts, mut end) = (Vec::new(), Vec::new(), 0);
    for _ in 0..2 * draw.bytes / (size_of::<T>() * (longest as usize + 1)) {
        let (gap, length) = (draw.rng.u32(1..=longest), draw.rng.u32(1..=longest));
        starts.push(end + gap);
        lengths.push(length);
        end += gap + length;
    }
    runs::<T>(lengths, starts)
}

fn upper_triangle(draw: &mut Draw) -> Result<Layout> {
    let side = (draw.bytes as u32 / 4).isqrt();
    runs::<f64>((1..=side).rev().collect(), (0..side).map(|row| row * (side + 1)).collect())
}

fn runs<T: dtpack::Primitive>(lengths: Vec<u32>, starts: Vec<u32>) -> Result<Layout> {
    layout!(Datatype::indexed(&lengths, &starts, &Datatype::of::<T>())?, 1, |run| {
        for (&start, &length) in starts.iter().zip(&lengths) {
            run!(start as usize * size_of::<T>(), length as usize * size_of::<T>());
        }
    })
}
