//! The buffers and the right answers for one case, on which every variant is tried.

use std::ops::Range;

use dtpack::{Isa, Items};
use fastrand::Rng;

use super::Variant;
use super::memory::{Memory, noise, same_stream};
use crate::{Case, Edge, Guarded, Typemap};

pub struct Scene {
    pub map: Typemap,
    pub typed: Memory,
    /// What packing `typed` gives.
    pub packed: Vec<u8>,
    /// Another stream, and what unpacking it makes of `typed`.
    pub incoming: Vec<u8>,
    pub unpacked: Vec<u8>,
    pub rng: Rng,
    pub variant: Variant,
    /// Names the variant and the edge, for messages.
    pub label: String,
    edge: Edge,
    staging: Guarded,
}

impl Scene {
    /// Calls `check` in each variant and at each edge, on a type that has no plan yet.
    pub fn play(
        case: &Case,
        memory: impl Fn(&Typemap, Edge, &mut Rng) -> Memory,
        check: impl FnMut(&mut Self, Items),
    ) {
        Self::play_at(&[Edge::End, Edge::Start], case, memory, check);
    }

    pub fn play_at(
        edges: &[Edge],
        case: &Case,
        memory: impl Fn(&Typemap, Edge, &mut Rng) -> Memory,
        mut check: impl FnMut(&mut Self, Items),
    ) {
        let (datatype, mut rng) = (case.datatype(), case.rng());
        let variants = Variant::distinct(&datatype, |datatype| datatype.items(case.count));
        for &edge in edges {
            let map = case.typemap();
            let typed = memory(&map, edge, &mut rng);
            let mut scene = Self::new(map, typed, edge, rng.fork());
            for &variant in &variants {
                (scene.variant, scene.label) = (variant, format!("{variant}, guard at {edge:?}"));
                let (datatype, origin) = (variant.of(&datatype), scene.typed.origin.max(0) as usize);
                check(&mut scene, datatype.items(case.count).allow_misaligned().origin(origin));
            }
        }
    }

    fn new(map: Typemap, mut typed: Memory, edge: Edge, mut rng: Rng) -> Self {
        let packed = map.pack(&typed.bytes, typed.origin);
        let incoming = noise(packed.len(), &mut rng);
        let unpacked = typed.after(|bytes, origin| map.unpack(&incoming, 0, bytes, origin));
        let staging = Guarded::new(packed.len(), edge);
        Self {
            map,
            typed,
            packed,
            incoming,
            unpacked,
            rng,
            variant: Variant { isa: Isa::Portable, strategy: None },
            label: String::new(),
            edge,
            staging,
        }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.packed.len()
    }

    /// Consecutive pieces of the stream: a few long ones, or many short ones among them.
    pub fn pieces(&mut self) -> Vec<Range<usize>> {
        let (size, mut start) = (self.packed.len(), 0);
        let usual = size >> self.rng.u32(..6);
        let mut pieces = Vec::new();
        while start < size {
            let most = self.rng.choice([usual, usual, usual, 70, 3]).unwrap().max(1);
            let end = size.min(start + self.rng.usize(..=most));
            pieces.push(start..end);
            start = end;
        }
        pieces
    }

    fn against_guard(&self, len: usize) -> Range<usize> {
        let start = if self.edge == Edge::End { self.staging.len() - len } else { 0 };
        start..start + len
    }

    /// `pack` must fill the buffer that it is given with this piece of the stream, and return its length.
    #[track_caller]
    pub fn pack(&mut self, piece: Range<usize>, pack: impl FnOnce(&mut Memory, &mut [u8]) -> usize) {
        let (place, expected) = (self.against_guard(piece.len()), &self.packed[piece.clone()]);
        let out = &mut self.staging[place];
        out.iter_mut().zip(expected).for_each(|(byte, right)| *byte = !right);
        let moved = pack(&mut self.typed, out);
        same_stream(&out[..moved], expected, &format!("{}: packing {piece:?}", self.label));
    }

    /// `unpack` must take all of this piece of the incoming stream, and return its length.
    #[track_caller]
    pub fn unpack(&mut self, piece: Range<usize>, unpack: impl FnOnce(&[u8], &mut Memory) -> usize) {
        let place = self.against_guard(piece.len());
        self.staging[place.clone()].copy_from_slice(&self.incoming[piece.clone()]);
        let moved = unpack(&self.staging[place], &mut self.typed);
        assert_eq!(moved, piece.len(), "{}: unpacking {piece:?}", self.label);
    }

    /// The whole incoming stream has been unpacked, and nothing else has changed.
    #[track_caller]
    pub fn expect_unpacked(&mut self, how: &str) {
        self.typed.expect(&self.unpacked, &format!("{}: unpacking {how}", self.label));
    }
}
