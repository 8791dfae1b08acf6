//! Sends the particles that have left a domain to its neighbour, straight from a slice of structs.
//!
//! `cargo run --release --example particles --features derive`

use dtpack::{Datatype, Pack, Record, Result, Selection};

#[derive(Datatype, Clone, Debug, Default, PartialEq)]
struct Particle {
    species: u8,
    position: [f64; 3],
    velocity: [f32; 3],
    /// Meaningful only in the domain that owns the particle.
    #[dtpack(skip)]
    neighbours: Vec<usize>,
}

fn main() -> Result<()> {
    let particles: Vec<Particle> = (0..10_000)
        .map(|id| Particle {
            species: (id % 3) as u8,
            position: [(id * 37 % 110) as f64 / 100.0, id as f64, 0.5],
            velocity: [1.0, 0.0, -(id as f32)],
            neighbours: vec![id + 1],
        })
        .collect();

    let leaving: Vec<usize> = (0..particles.len()).filter(|&id| particles[id].position[0] >= 1.0).collect();
    let message = Selection::indices(&leaving)?.pack_to_vec(&particles)?;

    let mut arrived = vec![Particle::default(); message.len() / Particle::PACKED_SIZE];
    arrived.unpack(&message)?;

    let expected = leaving.iter().map(|&id| Particle { neighbours: Vec::new(), ..particles[id] });
    assert_eq!(arrived, expected.collect::<Vec<_>>());
    let (in_memory, packed) = (size_of::<Particle>(), Particle::PACKED_SIZE);
    println!("{} particles arrived intact, as {packed} bytes each of {in_memory} in memory.", arrived.len());
    Ok(())
}
