//! Blocks of one length, evenly spaced.

use super::*;

pub const RECIPES: Recipes = &[
    ("colour_channel", |draw| spaced::<i8, 1>(draw, 3..=4), IN_CACHE),
    ("odd_bytes", |draw| spaced::<i8, 7>(draw, 10..=15), IN_CACHE),
    ("audio_channel", |draw| spaced::<i16, 1>(draw, 2..=6), IN_CACHE),
    ("three_of_four_f32", |draw| spaced::<f32, 3>(draw, 4..=4), EVERY_SIZE),
    ("alternate_f64", |draw| spaced::<f64, 1>(draw, 2..=2), EVERY_SIZE),
    ("column_f64", |draw| spaced::<f64, 1>(draw, 10..=20), IN_CACHE),
    ("short_rows", |draw| spaced::<f64, 11>(draw, 15..=30), IN_CACHE),
    ("long_rows", |draw| spaced::<f64, 400>(draw, 450..=600), EVERY_SIZE),
    ("backwards", backwards, IN_CACHE),
];

fn spaced<T: dtpack::Primitive, const BLOCK: usize>(
    draw: &mut Draw,
    stride: RangeInclusive<u32>,
) -> Result<Layout> {
    blocks::<T, BLOCK>(draw.bytes / (BLOCK * size_of::<T>()), draw.between(stride))
}

fn backwards(draw: &mut Draw) -> Result<Layout> {
    let count = draw.bytes / 4;
    let reversed = Datatype::vector(count, 1, -1, &Datatype::of::<f32>())?;
    layout!(Datatype::hindexed(&[1], &[4 * (count - 1)], &reversed)?, 1, |run| for i in (0..count).rev() {
        run!(4 * i, 4);
    })
}
