//! Descriptions that are large, or that mislead a planner.

use super::*;

const ENTRIES: &[Size] = &[Size::Entries(30), Size::Entries(1000), Size::Entries(30_000)];

pub const RECIPES: Recipes = &[
    ("blocks_of_a_vector", blocks_of_a_vector, ENTRIES),
    ("blocks_of_a_record", blocks_of_a_record, ENTRIES),
    ("unlike_members", unlike_members, ENTRIES),
    ("nearly_regular", nearly_regular, ENTRIES),
    // Blocks this far apart share a few sets of the first-level cache.
    ("clashing_stride", |draw| blocks::<f64, 9>(draw.entries, 4608 / 8), ENTRIES),
];

/// A struct of blocks of 1 to 3 copies of `child`, with gaps between them, and the offset of every copy.
fn struct_of(child: &Datatype, draw: &mut Draw) -> Result<(Datatype, Vec<usize>)> {
    let (mut lengths, mut starts, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    let (extent, mut end) = (child.extent() as usize, 0);
    for _ in 0..draw.entries {
        let (start, length) = (end + 8 * draw.between(1..=4), draw.between(1..=3));
        starts.push(start);
        lengths.push(length);
        copies.extend((0..length).map(|copy| start + copy * extent));
        end = start + length * extent;
    }
    Ok((Datatype::structure(&lengths, &starts, &vec![child; draw.entries])?, copies))
}

fn blocks_of_a_vector(draw: &mut Draw) -> Result<Layout> {
    let (datatype, copies) = struct_of(&Datatype::vector(4, 1, 2, &Datatype::of::<f64>())?, draw)?;
    layout!(datatype, 1, |run| for &copy in &copies {
        for i in 0..4 {
            run!(copy + 16 * i, 8);
        }
    })
}

fn blocks_of_a_record(draw: &mut Draw) -> Result<Layout> {
    let record = Datatype::structure(&[1, 2], &[0, 8], &[Datatype::of::<i32>(), Datatype::of::<f64>()])?;
    let (datatype, copies) = struct_of(&record, draw)?;
    layout!(datatype, 1, |run| for &copy in &copies {
        run!(copy, 4);
        run!(copy + 8, 16);
    })
}

/// Each member is a few numbers of any of four kinds.
fn unlike_members(draw: &mut Draw) -> Result<Layout> {
    let kinds = [Datatype::of::<i8>(), Datatype::of::<i16>(), Datatype::of::<f32>(), Datatype::of::<f64>()];
    let (mut lengths, mut starts, mut children, mut runs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut end = 0usize;
    for _ in 0..draw.entries {
        let (child, length) = (&kinds[draw.between(0..=3)], draw.between(1..=4));
        let size = child.size() as usize;
        let start = (end + draw.between(0..=8)).next_multiple_of(size);
        lengths.push(length);
        starts.push(start);
        children.push(child);
        runs.push((start, length * size));
        end = start + length * size;
    }
    layout!(Datatype::structure(&lengths, &starts, &children)?, 1, |run| for &(start, bytes) in &runs {
        run!(start, bytes);
    })
}

/// Every third number, with one more skipped about every 100 entries and at least once.
fn nearly_regular(draw: &mut Draw) -> Result<Layout> {
    let (mut indices, mut next) = (Vec::new(), 0);
    for entry in 0..draw.entries {
        indices.push(next);
        next += 3 + u32::from(entry == draw.entries / 2 || draw.between(1..=100) == 1);
    }
    gather::<f64>(indices)
}
