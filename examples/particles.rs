//! One step of molecular dynamics between two domains: particles migrate whole, ghosts get only positions, and only
//! forces are summed back into their owners.
//!
//! `cargo run --release --example particles --features derive`

use dtpack::{Append, Datatype, Op, Pack, Record, Result, fields};

#[derive(Datatype, Clone, Debug, Default, PartialEq)]
struct Particle {
    species: u8,
    position: [f64; 3],
    force: [f64; 3],
    /// Meaningful only in the domain that owns the particle.
    #[dtpack(skip)]
    neighbours: Vec<usize>,
}

fn indices(particles: &[Particle], is_wanted: impl Fn(f64) -> bool) -> Vec<usize> {
    (0..particles.len()).filter(|&index| is_wanted(particles[index].position[0])).collect()
}

fn main() -> Result<()> {
    let (position, force) = (fields!(Particle: position), fields!(Particle: force));
    let mut here = Vec::from_iter((0..10_000).map(|id| Particle {
        species: (id % 3) as u8,
        position: [(id * 37 % 110) as f64 / 100.0, id as f64, 0.5],
        force: [1.0; 3],
        neighbours: vec![id + 1],
    }));

    // The particles beyond the border move to the other domain.
    let (leaving, mut there) = (indices(&here, |x| x >= 1.0), Vec::<Particle>::new());
    there.append_packed(&here.records().at(&leaving)?.pack_to_vec()?)?;
    assert!(
        there.iter().zip(&leaving).all(|(new, &old)| *new == Particle { neighbours: vec![], ..here[old] })
    );
    here.retain(|particle| particle.position[0] < 1.0);

    // The other domain keeps ghosts of those near the border.
    let near = indices(&here, |x| x >= 0.9);
    let mut ghosts = vec![Particle::default(); near.len()];
    let message = here.records().at(&near)?.only(position).pack_to_vec()?;
    ghosts.records_mut().only(position).unpack(&message)?;

    // It works out forces on them, which go back to their owners.
    ghosts.iter_mut().for_each(|ghost| ghost.force = ghost.position);
    let message = ghosts.records().only(force).pack_to_vec()?;
    here.records_mut().at(&near)?.only(force).reduce(Op::Sum).unpack(&message)?;
    for particle in &here {
        let is_near = particle.position[0] >= 0.9;
        assert_eq!(particle.force, particle.position.map(|x| if is_near { 1.0 + x } else { 1.0 }));
    }

    let (in_memory, packed) = (size_of::<Particle>(), Particle::PACKED_SIZE);
    println!("{} particles migrated, as {packed} bytes each of {in_memory} in memory.", there.len());
    println!("{} ghosts got their positions, and their forces were summed into the owners.", ghosts.len());
    Ok(())
}
