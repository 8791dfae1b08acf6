//! What a particle or a stencil code does in each step, beside the loop that its author would write.

use std::hint::black_box;

use bytemuck::{cast_slice, cast_slice_mut};
use dtpack::{Append, Datatype, Op, Order, Pack, fields};
use dtpack_bench::report::SUBJECT;
use ndarray::{Array3, s};

use crate::Suite;

#[derive(Datatype, Clone, Copy, PartialEq)]
struct Atom {
    id: u64,
    position: [f64; 3],
    force: [f64; 3],
    species: u32,
}

const ATOM: usize = 60;

fn atoms(count: usize) -> Vec<Atom> {
    (0..count)
        .map(|i| Atom { id: i as u64, position: [i as f64, 0.5, -1.0], force: [1.0; 3], species: 3 })
        .collect()
}

/// Checks that both change `state` alike, and then times them on it.
fn race<S: Clone + PartialEq>(
    suite: &mut Suite,
    [group, case]: [&str; 2],
    mut state: S,
    ours: impl Fn(&mut S),
    by_hand: impl Fn(&mut S),
) {
    let (mut expected, before) = (state.clone(), state.clone());
    ours(&mut state);
    by_hand(&mut expected);
    assert!(state == expected && state != before, "{group} {case} is wrong");
    suite.time(group, case, SUBJECT, || ours(black_box(&mut state)));
    suite.time(group, case, "hand loop", || by_hand(black_box(&mut state)));
}

pub fn changing_indices(suite: &mut Suite) {
    let (position, force) = (fields!(Atom: position), fields!(Atom: force));
    for count in [10, 100, 1000, 100_000] {
        let (case, atoms, mut rng) =
            (&format!("{count} atoms"), atoms(8 * count), fastrand::Rng::with_seed(1));
        let indices = Vec::from_iter((0..count).map(|_| rng.usize(..atoms.len())));
        let given = || black_box((&atoms[..], &indices[..]));
        race(
            suite,
            ["new indices, pack", case],
            vec![0; count * ATOM],
            |packed| {
                let (atoms, indices) = given();
                atoms.records().at(indices).unwrap().pack(packed).unwrap();
            },
            |packed| {
                let (atoms, indices) = given();
                for (&index, bytes) in indices.iter().zip(packed.as_chunks_mut::<ATOM>().0) {
                    let atom = &atoms[index];
                    bytes[..8].copy_from_slice(&atom.id.to_ne_bytes());
                    bytes[8..32].copy_from_slice(cast_slice(&atom.position));
                    bytes[32..56].copy_from_slice(cast_slice(&atom.force));
                    bytes[56..].copy_from_slice(&atom.species.to_ne_bytes());
                }
            },
        );
        race(
            suite,
            ["new indices, positions", case],
            vec![[0.0; 3]; count],
            |packed| {
                let (atoms, indices) = given();
                atoms.records().at(indices).unwrap().only(position).pack(cast_slice_mut(packed)).unwrap();
            },
            |packed| {
                let (atoms, indices) = given();
                indices.iter().zip(packed).for_each(|(&index, place)| *place = atoms[index].position);
            },
        );
        let terms = vec![[0.25f64; 3]; count];
        let given = || black_box((&terms[..], &indices[..]));
        race(
            suite,
            ["new indices, sum of forces", case],
            atoms.clone(),
            |atoms| {
                let (terms, indices) = given();
                atoms
                    .records_mut()
                    .at(indices)
                    .unwrap()
                    .only(force)
                    .reduce(Op::Sum)
                    .unpack(cast_slice(terms))
                    .unwrap();
            },
            |atoms| {
                let (terms, indices) = given();
                for (&index, term) in indices.iter().zip(terms) {
                    atoms[index].force.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
                }
            },
        );
    }
}

pub fn appending(suite: &mut Suite) {
    for count in [10, 100_000] {
        let packed = atoms(count).pack_to_vec().unwrap();
        race(
            suite,
            ["append", &format!("{count} atoms")],
            Vec::<Atom>::new(),
            |atoms| {
                atoms.clear();
                atoms.append_packed(black_box(&packed)).unwrap();
            },
            |atoms| {
                atoms.clear();
                atoms.extend(black_box(&packed).as_chunks::<ATOM>().0.iter().map(|bytes| Atom {
                    id: bytemuck::pod_read_unaligned(&bytes[..8]),
                    position: bytemuck::pod_read_unaligned(&bytes[8..32]),
                    force: bytemuck::pod_read_unaligned(&bytes[32..56]),
                    species: bytemuck::pod_read_unaligned(&bytes[56..]),
                }));
            },
        );
    }
}

/// The hand loop knows that the face is two wide, and goes through the array's slice.
pub fn faces(suite: &mut Suite) {
    for side in [8, 16, 32, 64, 200] {
        let (case, grid) =
            (&format!("side {side}"), Array3::from_shape_fn([side; 3], |(z, y, x)| (z + y + x) as f64));
        let (face, cells) = (grid.slice(s![.., .., 2..4]), grid.as_slice().unwrap());
        race(
            suite,
            ["x face of a view, pack", case],
            vec![[0.0; 2]; side * side],
            |packed| assert!(black_box(&face).pack(cast_slice_mut(packed)).is_ok()),
            |packed| {
                for (row, pair) in black_box(cells).chunks_exact(side).zip(packed) {
                    pair.copy_from_slice(&row[2..4]);
                }
            },
        );
    }
}

pub fn periodic_halos(suite: &mut Suite) {
    for side in [12, 36, 132] {
        let layer = |start| {
            Datatype::subarray(Order::C, &[side; 3], &[side, side, 2], &[0, 0, start], &Datatype::of::<f64>())
                .unwrap()
        };
        let (face, ghosts) = (layer(2), layer(side - 2));
        race(
            suite,
            ["x face to its ghosts", &format!("side {side}")],
            Vec::from_iter((0..side * side * side).map(|cell| cell as f64)),
            |grid| assert!(face.items(1).copy_within(&ghosts.items(1), grid).is_ok()),
            |grid| grid.chunks_exact_mut(side).for_each(|row| row.copy_within(2..4, side - 2)),
        );
    }
}

pub fn struct_pairs(suite: &mut Suite) {
    #[derive(Datatype, Clone, PartialEq)]
    struct Best(f64, i64);

    for count in [10, 100_000] {
        let arrived = Vec::from_iter((0..count).map(|i| Best((i % 5) as f64, i)));
        let packed = arrived.pack_to_vec().unwrap();
        race(
            suite,
            ["MAXLOC of structs", &format!("{count} pairs")],
            vec![Best(2.0, 7); count as usize],
            |best| best.records_mut().reduce(Op::MaxLoc).unpack(&packed).unwrap(),
            |best| {
                for (old, new) in best.iter_mut().zip(black_box(&arrived)) {
                    if new.0 > old.0 || (new.0 == old.0 && new.1 <= old.1) {
                        *old = new.clone();
                    }
                }
            },
        );
    }
}
