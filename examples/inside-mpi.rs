//! The datatype layer of an MPI: handles, a request that sends in pieces, short and truncated receives, and a file view.
//!
//! `cargo run --release --example inside-mpi`

use dtpack::{Constructor, Datatype, Result, Signature};

const MPI_INT: u64 = 1;
const MPI_INTEGER: u64 = 2;

/// The bytes in one packet. It is odd, so packets split elements.
const PACKET: usize = 7;

/// It owns a clone of its type, so the program may free its own at once.
struct SendRequest<'buffer> {
    buffer: &'buffer [i32],
    datatype: Datatype,
    count: usize,
    sent: usize,
}

impl SendRequest<'_> {
    fn next_packet(&mut self) -> Result<Option<Vec<u8>>> {
        let mut packet = vec![0; PACKET];
        let length = self.datatype.items(self.count).pack_at(self.buffer, self.sent, &mut packet)?;
        packet.truncate(length);
        self.sent += length;
        Ok((length > 0).then_some(packet))
    }
}

#[derive(Debug, PartialEq)]
enum Status {
    /// What `MPI_Get_elements` gives.
    Elements(Option<u64>),
    Truncated,
}

/// A message may be shorter than the buffer. Of one that is too long, the part that fits is kept.
fn receive(
    packets: &[Vec<u8>],
    sent: Signature,
    datatype: &Datatype,
    count: usize,
    buffer: &mut [i32],
) -> Result<Status> {
    let mut unpacker = datatype.items(count).unpacker(buffer)?;
    for packet in packets {
        unpacker.unpack(&packet[..packet.len().min(unpacker.remaining())])?;
    }
    assert!(datatype.can_receive(usize::MAX, sent), "the types do not match");
    let fits = datatype.can_receive(count, sent);
    Ok(if fits {
        Status::Elements(datatype.elements_in(unpacker.position() as u64))
    } else {
        Status::Truncated
    })
}

fn main() -> Result<()> {
    // Tags let `MPI_Type_get_contents` tell two predefined types with one layout apart, and see a duplicate.
    let (int, integer) = (Datatype::of::<i32>().tagged(MPI_INT)?, Datatype::of::<i32>().tagged(MPI_INTEGER)?);
    let column = Datatype::vector(4, 1, 2, &integer)?.tagged(100)?;
    assert!(
        matches!(column.constructor(), Constructor::Vector { child, .. } if child.tag() == Some(MPI_INTEGER))
    );
    assert_eq!(column.tagged(101)?.before_tag().and_then(|original| original.tag()), Some(100));

    let signature = column.signature(1)?;
    let mut request =
        SendRequest { buffer: &[1, 0, 2, 0, 3, 0, 4], datatype: column.clone(), count: 1, sent: 0 };
    drop(column);
    let packets = std::iter::from_fn(|| request.next_packet().transpose()).collect::<Result<Vec<_>>>()?;

    let (mut long, mut short) = ([0; 6], [0; 3]);
    assert_eq!(receive(&packets, signature, &int, 6, &mut long)?, Status::Elements(Some(4)));
    assert_eq!(receive(&packets, signature, &int, 3, &mut short)?, Status::Truncated);
    assert_eq!((long, short), ([1, 2, 3, 4, 0, 0], [1, 2, 3]));
    println!("{} packets made a short receive and a truncated one.", packets.len());

    // A file view tiles the file with its type, after a displacement. This rank has 3 of every 8 bytes.
    let (filetype, displacement) =
        (Datatype::resized(0, 8, &Datatype::contig(3, &Datatype::of::<u8>())?)?, 4);
    let (mut file, mut data, position) = ([b'.'; 32], &b"abcdef"[..], 2);
    let end = position + data.len();
    let view = filetype.items(end.div_ceil(filetype.size() as usize)).origin(displacement);
    for part in view.segments_in(position..end)? {
        file[part.offset as usize..][..part.len].copy_from_slice(data.split_off(..part.len).unwrap());
    }
    assert_eq!(&file, b"......a.....bcd.....ef..........");
    println!("A write through a file view gave {}", file.escape_ascii());
    Ok(())
}
