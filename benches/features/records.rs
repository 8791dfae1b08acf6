//! Layouts that come from Rust's types: derived structs and ndarray's views.

use std::hint::black_box;

use dtpack::{Datatype, Pack};
use dtpack_bench::report::SUBJECT;
use ndarray::{Array3, s};

use crate::Suite;

#[derive(Datatype, Clone, Default, PartialEq)]
struct Particle {
    kind: u8,
    position: [f64; 3],
    charge: f32,
}

const PACKED: usize = 29;

fn pack_by_hand(particles: &[Particle], packed: &mut [u8]) {
    for (particle, bytes) in particles.iter().zip(packed.as_chunks_mut::<PACKED>().0) {
        bytes[0] = particle.kind;
        bytes[1..25].copy_from_slice(bytemuck::bytes_of(&particle.position));
        bytes[25..].copy_from_slice(bytemuck::bytes_of(&particle.charge));
    }
}

fn unpack_by_hand(packed: &[u8], particles: &mut [Particle]) {
    for (particle, bytes) in particles.iter_mut().zip(packed.as_chunks::<PACKED>().0) {
        particle.kind = bytes[0];
        particle.position = bytemuck::pod_read_unaligned(&bytes[1..25]);
        particle.charge = bytemuck::pod_read_unaligned(&bytes[25..]);
    }
}

pub fn derived(suite: &mut Suite) {
    for count in [1, 500, 800_000] {
        let particle = |i| Particle { kind: i as u8, position: [i as f64, 0.5, -1.0], charge: i as f32 };
        let (case, particles) =
            (format!("{count} of 29 bytes"), (0..count).map(particle).collect::<Vec<_>>());
        let (mut packed, mut received) = (vec![0; count * PACKED], vec![Particle::default(); count]);
        pack_by_hand(&particles, &mut packed);
        received[..].unpack(&packed).unwrap();
        assert!(particles.pack_to_vec().unwrap() == packed && received == particles, "{case} is wrong");
        received.fill(Particle::default());
        unpack_by_hand(&packed, &mut received);
        assert!(received == particles);

        let (particles, received, packed) = (&particles[..], &mut received[..], &mut packed[..]);
        suite.time("derive pack", &case, SUBJECT, || black_box(particles).pack(packed).unwrap());
        suite.time("derive pack", &case, "hand loop", || pack_by_hand(black_box(particles), packed));
        suite.time("derive unpack", &case, SUBJECT, || received.unpack(black_box(packed)).unwrap());
        suite.time("derive unpack", &case, "hand loop", || unpack_by_hand(black_box(packed), received));
    }
}

pub fn views(suite: &mut Suite) {
    for side in [6, 40, 180] {
        let grid = Array3::from_shape_fn([side; 3], |(z, y, x)| ((z * side + y) * side + x) as f32);
        for (name, view) in [
            ("face", grid.slice(s![.., .., 1..2])),
            ("interior", grid.slice(s![1..side - 1, 1..side - 1, 1..side - 1])),
            ("every second", grid.slice(s![.., ..;-1, ..;2])),
            ("transposed", grid.t()),
        ] {
            // `for_each` lets ndarray run its own inner loop, which a `for` or a `zip` would not.
            let iterate = |packed: &mut [f32]| {
                black_box(&view).iter().enumerate().for_each(|(i, &value)| packed[i] = value);
            };
            let (case, mut packed) = (format!("cube of side {side}/{name}"), vec![0.0; view.len()]);
            iterate(&mut packed);
            assert!(view.pack_to_vec().unwrap() == bytemuck::cast_slice::<_, u8>(&packed), "{case} is wrong");
            suite.time("ndarray pack", &case, SUBJECT, || {
                black_box(&view).pack(bytemuck::cast_slice_mut(&mut packed)).unwrap()
            });
            suite.time("ndarray pack", &case, "iterate", || iterate(&mut packed));
        }
    }
}
