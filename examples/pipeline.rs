//! Sends a strided array to another process through a pipe, a piece at a time. The receiver unpacks one piece
//! while the sender packs the next, and neither ever holds the whole message.
//!
//! `cargo run --release --example pipeline`

use std::error::Error;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use dtpack::Datatype;

const VALUES: usize = 1 << 20;
const PIECE: usize = 32 << 10;

/// Sends every third value.
fn send() -> Result<(), Box<dyn Error>> {
    let mut receiver = Command::new(std::env::current_exe()?).arg("receive").stdin(Stdio::piped()).spawn()?;
    let mut pipe = receiver.stdin.take().ok_or("the receiver has no input")?;

    let values: Vec<u32> = (0..3 * VALUES as u32).collect();
    let layout = Datatype::vector(VALUES, 1, 3, &Datatype::of::<u32>())?;
    let mut packer = layout.items(1).packer(&values)?;
    let mut piece = [0; PIECE];
    while packer.remaining() > 0 {
        let length = packer.pack(&mut piece)?;
        pipe.write_all(&piece[..length])?;
    }

    drop(pipe);
    if receiver.wait()?.success() { Ok(()) } else { Err("the receiver failed".into()) }
}

/// Stores them in every second place. A read may end anywhere, even inside a value.
fn receive() -> Result<(), Box<dyn Error>> {
    let mut values = vec![u32::MAX; 2 * VALUES];
    let layout = Datatype::vector(VALUES, 1, 2, &Datatype::of::<u32>())?;
    let mut unpacker = layout.items(1).unpacker(&mut values)?;
    let mut piece = [0; PIECE];
    while unpacker.remaining() > 0 {
        match io::stdin().read(&mut piece)? {
            0 => return Err("the message ended early".into()),
            length => unpacker.unpack(&piece[..length])?,
        };
    }

    for (index, pair) in values.chunks(2).enumerate() {
        assert_eq!(pair, [3 * index as u32, u32::MAX]);
    }
    println!("The second process received all {VALUES} values in their places.");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().nth(1).as_deref() == Some("receive") { receive() } else { send() }
}
