//! The MPI standard's typemaps, written out element by element. Nothing here is clever, on purpose.

use std::convert::Infallible;
use std::ops::Range;
use std::rc::Rc;

use dtpack::{Abi, BoundsPolicy, Constructor, Datatype, Dialect, Distribution, Element, Order};

use crate::Spec;

/// Size, lower bound, extent, true lower bound and true extent.
pub type Bounds = (u64, i64, i64, i64, i64);

/// The engine's answers, in the order of [`Bounds`].
pub fn bounds_of(datatype: &Datatype) -> Bounds {
    (datatype.size(), datatype.lb(), datatype.extent(), datatype.true_lb(), datatype.true_extent())
}

/// One element at its displacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its basic type.
    pub element: Element,
    /// Its displacement in bytes.
    pub offset: i64,
}

/// Bytes that are adjacent both in memory and in the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The displacement of the first.
    pub offset: i64,
    /// Their number.
    pub len: usize,
}

/// The two members of a pair as C lays them out, or any other element by itself.
pub fn scalars_of(Entry { element, offset }: Entry, abi: &Abi) -> impl Iterator<Item = Entry> + use<> {
    let (value, index) = match element {
        Element::ShortInt => (Element::I16, Element::I32),
        Element::IntInt => (Element::I32, Element::I32),
        Element::LongInt => (Element::Long, Element::I32),
        Element::FloatInt => (Element::F32, Element::I32),
        Element::DoubleInt => (Element::F64, Element::I32),
        Element::LongDoubleInt => (Element::LongDouble, Element::I32),
        Element::FloatFloat => (Element::F32, Element::F32),
        Element::DoubleDouble => (Element::F64, Element::F64),
        _ => (element, element),
    };
    let index = (value != element).then(|| Entry {
        element: index,
        offset: offset + abi.size_of(value).next_multiple_of(abi.align_of(index)) as i64,
    });
    std::iter::once(Entry { element: value, offset }).chain(index)
}

/// The elements of a type in the order in which they are packed.
#[derive(Clone, Debug)]
pub struct Typemap {
    /// The machine that gives the elements their sizes.
    pub abi: &'static Abi,
    /// The elements.
    pub entries: Vec<Entry>,
    /// The lowest lower-bound marker and the highest upper-bound marker.
    pub markers: Option<(i64, i64)>,
    extent: i64,
}

impl Typemap {
    /// Expands `spec`, which must be valid.
    ///
    /// Only the standard's bounds are worked out here. Under Yaksa's policy each extent is the engine's own,
    /// which the differential test compares with the real thing.
    pub fn of(spec: &Spec, dialect: Dialect) -> Self {
        let Ok(map) = spec.try_fold(|spec, call| {
            let mut map = Self::expand(&call, dialect.abi);
            map.extent = match dialect.bounds {
                BoundsPolicy::Standard => map.bounds().2,
                BoundsPolicy::Yaksa => spec.build(dialect).unwrap().extent(),
            };
            Ok::<_, Infallible>(Rc::new(map))
        });
        Rc::unwrap_or_clone(map)
    }

    fn empty(abi: &'static Abi) -> Self {
        Self { abi, entries: Vec::new(), markers: None, extent: 0 }
    }

    fn expand(call: &Constructor<Rc<Self>>, abi: &'static Abi) -> Self {
        use Constructor::*;
        let mut map = Self::empty(abi);
        match call {
            &Basic(element) => map.entries.push(Entry { element, offset: 0 }),
            Contig { count, child } => map.place(*count, 0, child),
            Vector { count, block, stride, child } => {
                (0..*count).for_each(|i| map.place(*block, i * stride * child.extent, child));
            }
            Hvector { count, block, stride, child } => {
                (0..*count).for_each(|i| map.place(*block, i * stride, child));
            }
            Indexed { blocks, displacements, child } => {
                (0..blocks.len()).for_each(|i| map.place(blocks[i], displacements[i] * child.extent, child));
            }
            Hindexed { blocks, displacements, child } => {
                (0..blocks.len()).for_each(|i| map.place(blocks[i], displacements[i], child));
            }
            IndexedBlock { block, displacements, child } => {
                displacements.iter().for_each(|at| map.place(*block, at * child.extent, child));
            }
            HindexedBlock { block, displacements, child } => {
                displacements.iter().for_each(|at| map.place(*block, *at, child));
            }
            Struct { blocks, displacements, children } => {
                (0..blocks.len()).for_each(|i| map.place(blocks[i], displacements[i], &children[i]));
            }
            Resized { lb, extent, child } => {
                map.place(1, 0, child);
                map.markers = Some((*lb, lb + extent));
            }
            Subarray { order, sizes, subsizes, starts, child } => {
                map.select(*order, sizes, child, |d, i| (starts[d]..starts[d] + subsizes[d]).contains(&i));
            }
            Darray { order, sizes, distributions, grid, rank, child } => {
                map.select(*order, sizes, child, |d, i| {
                    let coordinate = rank / grid[d + 1..].iter().product::<i64>() % grid[d];
                    owner(i, sizes[d], distributions[d], grid[d]) == coordinate
                });
            }
            _ => panic!("give the typemap of the new constructor"),
        }
        map
    }

    /// Appends `copies` of `child`, one extent apart, from the displacement `at`.
    fn place(&mut self, copies: i64, at: i64, child: &Self) {
        for origin in (0..copies).map(|copy| at + copy * child.extent) {
            self.entries.extend(child.entries.iter().map(|&e| Entry { offset: e.offset + origin, ..e }));
            if let Some((lb, ub)) = child.markers {
                let (low, high) = self.markers.unwrap_or((i64::MAX, i64::MIN));
                self.markers = Some((low.min(lb + origin), high.max(ub + origin)));
            }
        }
    }

    /// Appends, in storage order, the cells of an array whose index `i` in each dimension `d` is `chosen`.
    fn select(&mut self, order: Order, sizes: &[i64], child: &Self, chosen: impl Fn(usize, i64) -> bool) {
        let mut slowest_first: Vec<_> = (0..sizes.len()).collect();
        if order == Order::Fortran {
            slowest_first.reverse();
        }
        let mut cells = vec![0];
        for d in slowest_first {
            let indices: Vec<_> = (0..sizes[d]).filter(|&i| chosen(d, i)).collect();
            cells = cells.iter().flat_map(|cell| indices.iter().map(move |i| cell * sizes[d] + i)).collect();
        }
        cells.into_iter().for_each(|cell| self.place(1, cell * child.extent, child));
        self.markers = Some((0, sizes.iter().product::<i64>() * child.extent));
    }

    /// The typemap of a transfer of `count` items.
    pub fn times(&self, count: usize) -> Self {
        let mut map = Self { extent: self.extent * count as i64, ..Self::empty(self.abi) };
        map.place(count as i64, 0, self);
        map
    }

    /// The entries, with each pair as its two members.
    pub fn scalars(&self) -> impl Iterator<Item = Entry> {
        self.entries.iter().flat_map(|&entry| scalars_of(entry, self.abi))
    }

    fn pieces(&self) -> impl Iterator<Item = Run> {
        self.scalars().map(|scalar| Run { offset: scalar.offset, len: self.abi.size_of(scalar.element) })
    }

    /// The packed bytes.
    pub fn size(&self) -> usize {
        self.pieces().map(|piece| piece.len).sum()
    }

    /// From the lowest data byte to the end of the highest.
    pub fn span(&self) -> Range<i64> {
        let start = self.pieces().map(|piece| piece.offset).min();
        let end = self.pieces().map(|piece| piece.offset + piece.len as i64).max();
        start.unwrap_or(0)..end.unwrap_or(0)
    }

    /// The largest alignment of any element.
    pub fn alignment(&self) -> usize {
        self.scalars().map(|scalar| self.abi.align_of(scalar.element)).max().unwrap_or(1)
    }

    /// The standard's answers.
    pub fn bounds(&self) -> Bounds {
        let Range { start, end } = self.span();
        let padded = ((end - start) as u64).next_multiple_of(self.alignment() as u64) as i64;
        let (lb, ub) = self.markers.unwrap_or((start, start + padded));
        (self.size() as u64, lb, ub - lb, start, end - start)
    }

    /// The data in stream order, with touching runs merged.
    pub fn segments(&self) -> Vec<Run> {
        let mut runs = Vec::<Run>::new();
        for piece in self.pieces() {
            match runs.last_mut() {
                Some(last) if last.offset + last.len as i64 == piece.offset => last.len += piece.len,
                _ => runs.push(piece),
            }
        }
        runs
    }

    /// The offsets in the stream at which an element starts, and the stream's end.
    pub fn boundaries(&self) -> Vec<usize> {
        let mut offsets = vec![0];
        for entry in &self.entries {
            offsets.push(offsets[offsets.len() - 1] + self.abi.size_of(entry.element));
        }
        offsets
    }

    /// The elements that are misaligned when displacement 0 lies at `address`.
    pub fn misaligned(&self, address: usize) -> impl Iterator<Item = Entry> {
        self.entries.iter().copied().filter(move |entry| {
            (address as i128 + i128::from(entry.offset)) % self.abi.align_of(entry.element) as i128 != 0
        })
    }

    /// The stream. Displacement 0 lies at `origin` in `typed`.
    pub fn pack(&self, typed: &[u8], origin: i64) -> Vec<u8> {
        let mut packed = Vec::new();
        for Run { offset, len } in self.pieces() {
            packed.extend_from_slice(&typed[(origin + offset) as usize..][..len]);
        }
        packed
    }

    /// Stores `packed`, which is the stream from its byte `from` on, or a part of that.
    pub fn unpack(&self, packed: &[u8], from: usize, typed: &mut [u8], origin: i64) {
        let places = self.pieces().flat_map(|piece| piece.offset..piece.offset + piece.len as i64);
        for (place, &byte) in places.skip(from).zip(packed) {
            typed[(origin + place) as usize] = byte;
        }
    }
}

/// The coordinate of the ranks that get index `i` of a dimension of `size`.
fn owner(i: i64, size: i64, distribution: Distribution, ranks: i64) -> i64 {
    match distribution {
        Distribution::Undistributed => 0,
        Distribution::Block(length) => i / length.unwrap_or((size + ranks - 1) / ranks),
        Distribution::Cyclic(length) => i / length.unwrap_or(1) % ranks,
    }
}
