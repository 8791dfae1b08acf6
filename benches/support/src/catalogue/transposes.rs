//! Matrices read column by column.

use super::*;

pub const RECIPES: Recipes = &[
    ("square_f32", |draw| square::<4>(draw, &Datatype::of::<f32>()), IN_CACHE),
    ("square_f64", |draw| square::<8>(draw, &Datatype::of::<f64>()), EVERY_SIZE),
    ("power_of_two_f64", power_of_two, IN_CACHE),
    ("records_to_columns", records_to_columns, EVERY_SIZE),
];

/// The first `count` columns of `rows` rows of `pitch` elements, each `WIDTH` bytes.
pub fn columns<const WIDTH: usize>(
    element: &Datatype,
    count: usize,
    rows: usize,
    pitch: usize,
) -> Result<Layout> {
    let column = Datatype::vector(rows, 1, pitch, element)?;
    layout!(Datatype::resized(0, WIDTH, &column)?, count, |run| for column in 0..count {
        for row in 0..rows {
            run!((row * pitch + column) * WIDTH, WIDTH);
        }
    })
}

fn square<const WIDTH: usize>(draw: &mut Draw, element: &Datatype) -> Result<Layout> {
    let side = (draw.bytes / WIDTH).isqrt();
    columns::<WIDTH>(element, side, side, side + draw.between(0..=6))
}

/// The pitch at which a column falls into the fewest cache sets.
fn power_of_two(draw: &mut Draw) -> Result<Layout> {
    let pitch = (draw.bytes / 8).isqrt().next_power_of_two();
    columns::<8>(&Datatype::of::<f64>(), pitch, draw.bytes / 8 / pitch, pitch)
}

fn records_to_columns(draw: &mut Draw) -> Result<Layout> {
    let fields = draw.between(3..=6);
    columns::<4>(&Datatype::of::<f32>(), fields, draw.bytes / 4 / fields, fields)
}
