//! Two MPI ranks swap their border columns. dtpack packs, and MPI carries plain bytes.
//!
//! With `mpicc` on the path, in this folder:
//! `cargo build --release && mpiexec -n 2 target/release/dtpack-mpi-example`

use std::error::Error;

use dtpack::{Datatype, Order};
use mpi::point_to_point::send_receive_into;
use mpi::traits::Communicator;

const ROWS: usize = 1000;
const COLUMNS: usize = 64;
const GHOST: usize = COLUMNS - 1;

fn column(index: usize) -> dtpack::Result<Datatype> {
    Datatype::subarray(Order::C, &[ROWS, COLUMNS], &[ROWS, 1], &[0, index], &Datatype::of::<f64>())
}

fn initial(rank: i32, cell: usize) -> f64 {
    f64::from(rank) * 1e6 + cell as f64
}

fn main() -> Result<(), Box<dyn Error>> {
    let universe = mpi::initialize().ok_or("MPI is initialised already")?;
    let world = universe.world();
    if world.size() != 2 {
        return Err("run this with `mpiexec -n 2`".into());
    }
    let (rank, other) = (world.rank(), 1 - world.rank());
    let mut grid: Vec<f64> = (0..ROWS * COLUMNS).map(|cell| initial(rank, cell)).collect();

    let outgoing = column(0)?.pack_to_vec(&grid)?;
    let mut incoming = vec![0u8; outgoing.len()];
    let peer = world.process_at_rank(other);
    send_receive_into(&outgoing[..], &peer, &mut incoming[..], &peer);
    column(GHOST)?.unpack(&incoming, &mut grid)?;

    for (cell, &found) in grid.iter().enumerate() {
        let expected =
            if cell % COLUMNS == GHOST { initial(other, cell - GHOST) } else { initial(rank, cell) };
        assert_eq!(found, expected);
    }
    println!("Rank {rank} has rank {other}'s border in its ghost column.");
    Ok(())
}
