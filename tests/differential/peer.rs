//! A running `peer.c`, which says what a real MPI library makes of a type.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use dtpack::{Constructor, Distribution, Order};
use dtpack_oracle::{Bounds, Case, Spec};

pub struct Peer {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    pub fn start(name: &str) -> Self {
        let programs = std::env::var_os("DTPACK_PEER_PROGRAMS").expect("use tests/differential/run");
        let mut command = Command::new(Path::new(&programs).join(name));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub fn bounds(&mut self, spec: &Spec) -> io::Result<Bounds> {
        match self.ask(spec, b"bounds\n")?[..] {
            [size, lb, extent, true_lb, true_extent] => Ok((size as u64, lb, extent, true_lb, true_extent)),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    /// `request` is `pack` or `external32`.
    pub fn packed(&mut self, request: &str, case: &Case, typed: &[u8], origin: usize) -> io::Result<Vec<u8>> {
        let room = 2 * case.datatype().size() as usize * case.count;
        let question = format!("{request} {} {origin} {room} {} ", case.count, typed.len());
        let mut packed = vec![0; self.ask(&case.spec, &[question.as_bytes(), typed].concat())?[0] as usize];
        self.answers.read_exact(&mut packed)?;
        Ok(packed)
    }

    /// The numbers on the first line of the answer. An error means that the library gave up.
    fn ask(&mut self, spec: &Spec, question: &[u8]) -> io::Result<Vec<i64>> {
        let requests = self.process.stdin.as_mut().unwrap();
        let mut places = 0..;
        spec.try_fold(|_, call| {
            requests.write_all(request(call).as_bytes()).map(|()| places.next().unwrap())
        })?;
        requests.write_all(question)?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        line.trim().split(' ').map(|word| word.parse().map_err(|_| io::Error::other("no answer"))).collect()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes the peer's input, which ends it.
        self.process.wait().unwrap();
    }
}

fn list(numbers: impl IntoIterator<Item = i64>) -> String {
    let words: Vec<_> = numbers.into_iter().map(|number| number.to_string()).collect();
    format!("{} {}", words.len(), words.join(" "))
}

fn request(call: Constructor<i64>) -> String {
    use Constructor::*;
    let fortran = |order| u8::from(order == Order::Fortran);
    let line = match call {
        Basic(element) => element.to_string(),
        Contig { count, child } => format!("contig {count} {child}"),
        Vector { count, block, stride, child } => format!("vector {count} {block} {stride} {child}"),
        Hvector { count, block, stride, child } => format!("hvector {count} {block} {stride} {child}"),
        Indexed { blocks, displacements: at, child } => {
            format!("indexed {} {} {child}", list(blocks), list(at))
        }
        Hindexed { blocks, displacements: at, child } => {
            format!("hindexed {} {} {child}", list(blocks), list(at))
        }
        IndexedBlock { block, displacements: at, child } => format!("blkindx {block} {} {child}", list(at)),
        HindexedBlock { block, displacements: at, child } => format!("blkhindx {block} {} {child}", list(at)),
        Struct { blocks, displacements: at, children } => {
            format!("struct {} {} {}", list(blocks), list(at), list(children))
        }
        Resized { lb, extent, child } => format!("resized {lb} {extent} {child}"),
        Subarray { order, sizes, subsizes, starts, child } => {
            format!("subarray {} {} {child}", fortran(order), [sizes, subsizes, starts].map(list).join(" "))
        }
        Darray { order, sizes, distributions, grid, rank, child } => {
            let coded = distributions.into_iter().map(|distribution| match distribution {
                Distribution::Undistributed => (0, 0),
                Distribution::Block(length) => (1, length.unwrap_or(0)),
                Distribution::Cyclic(length) => (2, length.unwrap_or(0)),
            });
            let (kinds, lengths) = coded.unzip();
            let lists = [sizes, kinds, lengths, grid].map(list).join(" ");
            format!("darray {} {lists} {rank} {child}", fortran(order))
        }
    };
    line + "\n"
}
