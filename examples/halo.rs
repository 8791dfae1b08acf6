//! Exchanges the six faces of a periodic 3-D grid, verifies them, and prints the throughput.
//!
//! `cargo run --release --example halo`

use std::time::{Duration, Instant};

use dtpack::{Datatype, Order, Result};

/// Interior cells along each axis. A layer of ghost cells surrounds them.
const N: usize = 128;
const SIDE: usize = N + 2;

/// The layer at `index` along `axis`, without its edges.
fn layer(axis: usize, index: usize) -> Result<Datatype> {
    let (mut subsizes, mut starts) = ([N; 3], [1; 3]);
    (subsizes[axis], starts[axis]) = (1, index);
    Datatype::subarray(Order::C, &[SIDE; 3], &subsizes, &starts, &Datatype::of::<f64>())
}

fn coordinates(cell: usize) -> [usize; 3] {
    [cell / (SIDE * SIDE), cell / SIDE % SIDE, cell % SIDE]
}

/// The value of the interior cell that `cell` is or mirrors, if it is a ghost along at most `ghost_axes` axes.
fn value(cell: usize, ghost_axes: usize) -> f64 {
    let place = coordinates(cell);
    if place.iter().filter(|&&index| index == 0 || index > N).count() > ghost_axes {
        return -1.0;
    }
    place.iter().fold(0, |value, index| value * N + (index + N - 1) % N) as f64
}

fn main() -> Result<()> {
    let mut grid: Vec<f64> = (0..SIDE.pow(3)).map(|cell| value(cell, 0)).collect();
    let mut report = Vec::new();

    for (axis, name) in ["z (rows)", "y (rows, a plane apart)", "x (single cells)"].into_iter().enumerate() {
        let faces_and_ghosts = [(layer(axis, 1)?, layer(axis, N + 1)?), (layer(axis, N)?, layer(axis, 0)?)];
        let (start, mut bytes) = (Instant::now(), 0.0);
        while start.elapsed() < Duration::from_millis(200) {
            for (face, ghosts) in &faces_and_ghosts {
                // Between two processes, this would be `face.pack` on one and `ghosts.unpack` on the other.
                bytes += face.items(1).copy_within(&ghosts.items(1), &mut grid)? as f64;
            }
        }
        report.push((name, bytes / start.elapsed().as_secs_f64() / 1e9));
    }

    for (cell, &found) in grid.iter().enumerate() {
        assert_eq!(found, value(cell, 1), "at {:?}", coordinates(cell));
    }
    println!("All six faces of a {N} x {N} x {N} grid of f64 are right. Copied to their ghosts:");
    for (name, throughput) in report {
        println!("  faces across {name:<24} {throughput:6.2} GB/s");
    }
    Ok(())
}
