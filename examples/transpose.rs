//! Transposes a matrix by packing its columns, and shows the kernel that does it.
//!
//! `cargo run --release --example transpose`

use dtpack::{Datatype, Direction, Result};

const ROWS: usize = 300;
const COLUMNS: usize = 500;

fn main() -> Result<()> {
    let matrix: Vec<f32> = (0..ROWS * COLUMNS).map(|cell| cell as f32).collect();

    // With the extent of one cell, each column starts beside the one before.
    let cell = Datatype::of::<f32>();
    let column = Datatype::resized(0, cell.extent(), &Datatype::vector(ROWS, 1, COLUMNS, &cell)?)?;
    let columns = column.items(COLUMNS);

    let mut transposed = vec![0.0f32; COLUMNS * ROWS];
    columns.pack(&matrix, bytemuck::cast_slice_mut(&mut transposed))?;

    for (index, &found) in transposed.iter().enumerate() {
        assert_eq!(found, matrix[index % ROWS * COLUMNS + index / ROWS]);
    }
    let kernels = columns.explain(Direction::Pack)?.kernels.join(", ");
    println!("The transpose of {ROWS} x {COLUMNS} cells is right. Kernel: {kernels}");
    Ok(())
}
