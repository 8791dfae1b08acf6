//! A running `peer.c`, which says what a real MPI library makes of a type.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use dtpack_oracle::{Bounds, Case, Spec, mpi};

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
        requests.write_all(mpi::constructors(spec).as_bytes())?;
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
