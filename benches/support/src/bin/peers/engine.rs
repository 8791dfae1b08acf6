//! A running `engine.c`, and the memory that all of them work in.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use dtpack::{Constructor, Datatype, Element, Order};
use dtpack_bench::Layout;
use memmap2::MmapMut;

/// In the order of `enum operation` in `engine.c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Operation {
    Pack,
    Unpack,
    /// Create the type, pack once and free it.
    Oneshot,
    /// Create the type, pack 4 times and free it.
    Uses4,
    /// Create the type, pack 32 times and free it.
    Uses32,
    /// Pack 8 KiB at a time.
    Pieces,
    /// Unpack with a sum.
    Sum,
    /// List every segment, 1024 at a time.
    Iov,
}

impl Operation {
    /// Whether all repeats use one type.
    pub fn keeps_type(self) -> bool {
        !(Self::Oneshot..=Self::Uses32).contains(&self)
    }
}

const IOV_GATHER: i64 = Operation::Iov as i64 + 1;
const OPEN: i64 = IOV_GATHER + 1;

/// In the order of `basic` in the C headers.
const ELEMENTS: [Element; 7] =
    [Element::I8, Element::I16, Element::I32, Element::I64, Element::F32, Element::F64, Element::C128];

/// The same pages for every engine, so that none is luckier in the caches.
pub struct Memory {
    file: File,
    map: MmapMut,
}

impl Memory {
    const LENGTH: usize = 256 << 20;
    const STREAM: usize = (224 << 20) + 21 * 64;

    pub fn new() -> Result<Self> {
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"buffers".as_ptr(), 0) };
        ensure!(descriptor >= 0, "cannot make shared memory: {}", io::Error::last_os_error());
        // SAFETY: the descriptor is new, and nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(Self::LENGTH as u64)?;
        // SAFETY: engines write only during `Engine::check` and `Engine::time`, which borrow the memory mutably.
        Ok(Self { map: unsafe { MmapMut::map_mut(&file)? }, file })
    }

    /// The start of the typed buffer and of the stream.
    pub fn buffers(&mut self, span: usize, size: usize) -> (&mut [u8], &mut [u8]) {
        let (typed, packed) = self.map.split_at_mut(Self::STREAM);
        (&mut typed[..span], &mut packed[..size])
    }
}

pub struct Engine {
    /// The library's name and version.
    pub name: String,
    is_mpi: bool,
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Engine {
    pub fn start(program: &Path, memory: &Memory) -> Result<Self> {
        let name = program.display().to_string();
        let mut process = Command::new(program)
            .args([memory.file.as_raw_fd() as usize, Memory::LENGTH, Memory::STREAM].map(|n| n.to_string()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {name}"))?;
        let answers = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut engine = Self { name, is_mpi: false, process, answers };
        let introduction = engine.ask(&[])?;
        let mut words = introduction.split_whitespace().filter(|&word| word != "Version:");
        engine.is_mpi = words.next() == Some("mpi");
        engine.name = words.collect::<Vec<_>>().join(" ");
        Ok(engine)
    }

    pub fn offers(&self, operation: Operation) -> bool {
        !self.is_mpi || operation <= Operation::Uses32
    }

    pub fn open(&mut self, request: &OpenRequest) -> Result<()> {
        self.ask(&request.0).map(drop)
    }

    /// Performs `operation` once, so that its effect can be seen in memory.
    pub fn check(&mut self, operation: Operation, _: &mut Memory) -> Result<()> {
        self.ask(&[if operation == Operation::Iov { IOV_GATHER } else { operation as i64 }, 1]).map(drop)
    }

    /// The nanoseconds that `repeats` of `operation` take together.
    pub fn time(&mut self, operation: Operation, repeats: u32, _: &mut Memory) -> Result<f64> {
        let answer = self.ask(&[operation as i64, repeats.into()])?;
        answer.trim().parse().with_context(|| format!("{} said {answer:?}", self.name))
    }

    fn ask(&mut self, words: &[i64]) -> Result<String> {
        let mut answer = String::new();
        let sent = self.process.stdin.as_mut().expect("it is piped").write_all(bytemuck::cast_slice(words));
        if sent.is_err() || self.answers.read_line(&mut answer)? == 0 {
            bail!("{} stopped: {}", self.name, self.process.wait()?);
        }
        Ok(answer)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Waiting closes the engine's input, at which it finalises.
        _ = self.process.wait();
    }
}

/// A layout as the constructor calls that make it. Equal children are made once.
pub struct OpenRequest(Vec<i64>);

impl OpenRequest {
    pub fn new(layout: &Layout) -> Self {
        let (mut words, mut places) = (Vec::new(), HashMap::new());
        encode(&layout.datatype, &mut words, &mut places);
        Self([&[OPEN, layout.count as i64, layout.size() as i64, places.len() as i64], &words[..]].concat())
    }
}

/// Appends the calls that are not yet in `places`, and returns the place of the outermost.
fn encode(datatype: &Datatype, words: &mut Vec<i64>, places: &mut HashMap<Vec<i64>, i64>) -> i64 {
    use Constructor::*;
    let mut children = Vec::new();
    let call = datatype.constructor().map(|child| children.push(encode(&child, words, places)));
    let (constructor, a, b, c) = match call {
        Basic(element) => {
            let index =
                ELEMENTS.iter().position(|&known| known == element).expect("engine.c has the element");
            (0, vec![index as i64], vec![], vec![])
        }
        Contig { count, .. } => (1, vec![count], vec![], vec![]),
        Vector { count, block, stride, .. } => (2, vec![count, block], vec![stride], vec![]),
        Hvector { count, block, stride, .. } => (3, vec![count, block], vec![stride], vec![]),
        Indexed { blocks, displacements, .. } => (4, blocks, displacements, vec![]),
        Hindexed { blocks, displacements, .. } => (5, blocks, displacements, vec![]),
        IndexedBlock { block, displacements, .. } => (6, vec![block], displacements, vec![]),
        HindexedBlock { block, displacements, .. } => (7, vec![block], displacements, vec![]),
        Struct { blocks, displacements, .. } => (8, blocks, displacements, vec![]),
        Resized { lb, extent, .. } => (9, vec![], vec![lb, extent], vec![]),
        Subarray { order: Order::C, sizes, subsizes, starts, .. } => (10, sizes, subsizes, starts),
        _ => panic!("engine.c cannot build {datatype}"),
    };
    let mut call = vec![constructor];
    for list in [children, a, b, c] {
        call.push(list.len() as i64);
        call.extend(list);
    }
    let next = places.len() as i64;
    *places.entry(call).or_insert_with_key(|call| {
        words.extend(call);
        next
    })
}
