//! A few bytes, where the cost of the call is everything.

use super::*;

pub const RECIPES: Recipes = &[
    ("scalar", |_| layout!(Datatype::of::<f64>(), 1, |run| run!(0, 8)), NATURAL),
    ("record", |_| structs::padded(1), NATURAL),
    ("column", |draw| blocks::<f64, 1>(draw.between(5..=12), draw.between(13..=20)), NATURAL),
    ("face", |draw| fast_face::<1>(draw.between(4..=8), 8), NATURAL),
    ("list", |draw| gather::<i32>(draw.shuffled(14, 120)), NATURAL),
];
