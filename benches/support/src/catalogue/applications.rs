//! The faces and halos that simulation codes exchange, at one rank's usual size.

use super::*;

pub const RECIPES: Recipes = &[
    ("stencil_x", stencil_x, NATURAL),
    ("stencil_y", |draw| slow_face(draw, 1), NATURAL),
    ("stencil_z", |draw| slow_face(draw, 0), NATURAL),
    ("flow_variables", |draw| blocks::<f64, 5>(draw.between(300..=400), 5 * draw.between(30..=40)), NATURAL),
    ("weather_halo", weather_halo, NATURAL),
    ("lattice_face", lattice_face, NATURAL),
    ("ghost_atoms", ghost_atoms, NATURAL),
    ("mesh_boundary", mesh_boundary, NATURAL),
    ("fft_slab", fft_slab, NATURAL),
];

fn stencil_x(draw: &mut Draw) -> Result<Layout> {
    let side = draw.between(56..=72);
    fast_face::<1>(side, side)
}

/// The face of a cube across one of its two slower axes: whole rows.
fn slow_face(draw: &mut Draw, axis: usize) -> Result<Layout> {
    let side = draw.between(80..=100);
    let grid = Grid { sizes: [side + 2; 3], starts: [1; 3] };
    let mut face = [side; 3];
    face[axis] = 1;
    layout!(grid.subarray(face, &Datatype::of::<f64>())?, 1, |run| for z in 0..face[0] {
        for y in 0..face[1] {
            run!(grid.row(z, y) * 8, side * 8);
        }
    })
}

/// Three columns of several fields, some of the surface and some with many levels, in one message.
fn weather_halo(draw: &mut Draw) -> Result<Layout> {
    let (rows, columns, height) = (draw.between(36..=48), draw.between(28..=40), draw.between(40..=60));
    let (mut fields, mut types, mut end) = (Vec::new(), Vec::new(), 0);
    for levels in [1, 1, 1, height, height, height, height + 1] {
        let grid = Grid { sizes: [rows + 6, levels, columns + 6], starts: [3, 0, columns] };
        let halo = grid.subarray([rows, levels, 3], &Datatype::of::<f32>())?;
        fields.push((end, grid));
        end += halo.extent() as usize + 320;
        types.push(halo);
    }
    let bases: Vec<_> = fields.iter().map(|field| field.0).collect();
    layout!(Datatype::structure(&[1; 7], &bases, &types)?, 1, |run| for &(base, grid) in &fields {
        for row in 0..rows {
            for level in 0..grid.sizes[1] {
                run!(base + grid.row(row, level) * 4, 12);
            }
        }
    })
}

/// Colour vectors on one face of a 4-D lattice, whose even and odd sites are stored apart.
fn lattice_face(draw: &mut Draw) -> Result<Layout> {
    let side = 2 * draw.between(4..=6);
    let (slices, sites) = (2 * side, side * side / 2);
    let (slice_bytes, parity_bytes) = (24 * sites * side, 24 * sites * side * slices);
    let colour = Datatype::contig(6, &Datatype::of::<f32>())?;
    let parity = Datatype::hvector(slices, sites, slice_bytes, &colour)?;
    layout!(Datatype::hvector(2, 1, parity_bytes, &parity)?, 1, |run| for parity in 0..2 {
        for slice in 0..slices {
            run!(parity * parity_bytes + slice * slice_bytes, 24 * sites);
        }
    })
}

/// The positions, charges and tags of the atoms near a border, from three arrays.
fn ghost_atoms(draw: &mut Draw) -> Result<Layout> {
    let among = draw.between(5000..=7000);
    let mut atoms = draw.shuffled(among / 4, among);
    atoms.sort_unstable();
    let arrays = [Datatype::contig(3, &Datatype::of::<f64>())?, Datatype::of::<f64>(), Datatype::of::<i32>()];
    let picked = arrays.iter().map(|array| Datatype::indexed_block(1, &atoms, array));
    let picked = picked.collect::<Result<Vec<_>>>()?;
    layout!(Datatype::structure(&[1; 3], &[0, 24 * among, 32 * among], &picked)?, 1, |run| {
        for &atom in &atoms {
            run!(24 * atom as usize, 24);
        }
        for &atom in &atoms {
            run!(24 * among + 8 * atom as usize, 8);
        }
        for &atom in &atoms {
            run!(32 * among + 4 * atom as usize, 4);
        }
    })
}

/// Displacement vectors at the scattered nodes that an unstructured mesh shares with a neighbour.
fn mesh_boundary(draw: &mut Draw) -> Result<Layout> {
    let count = draw.between(4000..=6000);
    let nodes = draw.shuffled(count, 20 * count);
    let vector = Datatype::contig(3, &Datatype::of::<f32>())?;
    layout!(Datatype::indexed_block(1, &nodes, &vector)?, 1, |run| for &node in &nodes {
        run!(12 * node as usize, 12);
    })
}

/// One rank's columns of a slab of complex numbers, transposed on the way out.
fn fft_slab(draw: &mut Draw) -> Result<Layout> {
    let side = 16 * draw.between(5..=7);
    transposes::columns::<16>(&Datatype::basic(dtpack::Element::C128), side, side, 4 * side)
}
