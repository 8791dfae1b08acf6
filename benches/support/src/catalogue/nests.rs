//! Constructors inside constructors.

use super::*;

pub const RECIPES: Recipes = &[
    ("thick_halo", |draw| fast_face::<2>((draw.bytes / 16).isqrt(), 3), EVERY_SIZE),
    ("list_of_vectors", list_of_vectors, EVERY_SIZE),
    ("vector_of_lists", vector_of_lists, IN_CACHE),
    ("hyperslab", hyperslab, IN_CACHE),
    ("five_loops", five_loops, IN_CACHE),
    ("patches", patches, IN_CACHE),
];

/// Every second of twelve numbers, in cells taken in random order.
fn list_of_vectors(draw: &mut Draw) -> Result<Layout> {
    let cells = draw.shuffled(draw.bytes / 48, draw.bytes / 40);
    let places: Vec<u32> = cells.iter().map(|cell| cell * 96).collect();
    let cell = Datatype::hvector(6, 1, 16, &Datatype::of::<f64>())?;
    layout!(Datatype::hindexed_block(1, &places, &cell)?, 1, |run| for &place in &places {
        for i in 0..6 {
            run!(place as usize + 16 * i, 8);
        }
    })
}

/// The same seven variables, chosen at run time, of every cell.
fn vector_of_lists(draw: &mut Draw) -> Result<Layout> {
    let (cells, mut variables) = (draw.bytes / 28, draw.shuffled(7, 22));
    variables.sort_unstable();
    let cell = Datatype::indexed_block(1, &variables, &Datatype::of::<f32>())?;
    layout!(Datatype::hvector(cells, 1, 88, &cell)?, 1, |run| for cell in 0..cells {
        for &variable in &variables {
            run!(88 * cell + 4 * variable as usize, 4);
        }
    })
}

/// A strided selection as an I/O library spells it: opaque bytes, then a shifted, resized vector for each axis.
fn hyperslab(draw: &mut Draw) -> Result<Layout> {
    let (rows, columns) = ((draw.bytes / 48).isqrt(), (draw.bytes / 12).isqrt());
    let axis = |count: usize, block: usize, stride: usize, child: Datatype| {
        let blocks = Datatype::vector(count, block, stride, &child)?;
        let shifted = Datatype::hindexed(&[1], &[child.extent()], &blocks)?;
        Datatype::resized(0, (count * stride + 1) as i64 * child.extent(), &shifted)
    };
    let value = Datatype::contig(4, &Datatype::of::<i8>())?;
    let row_bytes = 4 * (5 * columns + 1);
    layout!(axis(rows, 2, 3, axis(columns, 3, 5, value)?)?, 1, |run| for pair in 0..rows {
        for row in 3 * pair + 1..3 * pair + 3 {
            for column in 0..columns {
                run!(row * row_bytes + 4 + 20 * column, 12);
            }
        }
    })
}

/// Short loops whose strides do not line up, deeper than any kernel.
fn five_loops(draw: &mut Draw) -> Result<Layout> {
    let count = draw.bytes / 576;
    let mut nest = Datatype::contig(2, &Datatype::of::<f64>())?;
    for (count, stride) in [(3, 24), (2, 88), (3, 192), (2, 608), (count, 1280)] {
        nest = Datatype::hvector(count, 1, stride, &nest)?;
    }
    layout!(nest, 1, |run| for a in 0..count {
        for b in 0..2 {
            for c in 0..3 {
                for d in 0..2 {
                    for e in 0..3 {
                        run!(1280 * a + 608 * b + 192 * c + 88 * d + 24 * e, 16);
                    }
                }
            }
        }
    })
}

/// One struct member for each patch of an adaptive mesh, giving one of its two kinds of edge.
fn patches(draw: &mut Draw) -> Result<Layout> {
    let number = Datatype::of::<f64>();
    let edges = [Datatype::vector(2, 8, 12, &number)?, Datatype::vector(8, 2, 12, &number)?];
    let upright: Vec<bool> = (0..draw.bytes / 128).map(|_| draw.rng.bool()).collect();
    let places: Vec<_> = (0..upright.len()).map(|patch| 768 * patch).collect();
    let members: Vec<_> = upright.iter().map(|&upright| &edges[usize::from(upright)]).collect();
    layout!(Datatype::structure(&vec![1; places.len()], &places, &members)?, 1, |run| {
        for (&place, &upright) in places.iter().zip(&upright) {
            if upright {
                for row in 0..8 {
                    run!(place + 96 * row, 16);
                }
            } else {
                run!(place, 64);
                run!(place + 96, 64);
            }
        }
    })
}
