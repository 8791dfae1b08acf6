//! From the terms of a normal form to the levels and tables that the kernels follow.

use dtpack::offload::{Kind, Piece, Term};
use dtpack::{Abi, Element};
use dtpack_cuda_kernels::{Divisor, Level, Number, RUN, Search};

use crate::Result;
use crate::error::{grow, with_room};

/// An irregular term becomes a table with the offset of each word if it has at most this many words for a part, which
/// takes no more memory than a search would.
const WORDS_FOR_A_PART: usize = 4;

/// So do small ones, such as most structs, until their tables have so many entries in all.
const SMALL_TERM: usize = 4096;
const SMALL_TERMS: usize = 1 << 16;

/// What the tables are made for.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    /// A word has `1 << word_bits` bytes.
    pub word_bits: u32,
    /// Whether positions and offsets have 64 bits.
    pub is_far: bool,
    pub reduces: bool,
}

pub struct Compiled {
    pub levels: Vec<Level>,
    /// The item's level, or its run.
    pub root: u32,
    /// The levels, and then the tables that they name.
    pub tables: Vec<u64>,
}

/// The number that the kernels take an element for. The host reduces all others.
pub fn number_of(element: Element) -> Option<Number> {
    use Element::*;
    let integer = |is_signed| Some(Number::integer(Abi::NATIVE.size_of(element), is_signed));
    match element {
        F16 => Some(Number::F16),
        Bf16 => Some(Number::BF16),
        F32 => Some(Number::F32),
        F64 => Some(Number::F64),
        I8 | I16 | I32 | I64 | I128 | SChar | Long | Isize => integer(true),
        U8 | U16 | U32 | U64 | U128 | UChar | ULong | Usize | Byte | Packed => integer(false),
        Bool | Logical1 | Logical2 | Logical4 | Logical8 | Logical16 => integer(false),
        Char => integer(std::ffi::c_char::MIN != 0),
        WChar => integer(!cfg!(any(target_arch = "aarch64", windows))),
        _ => None,
    }
}

/// The parts that show all the terms, sizes and offsets that a term has.
fn telling_parts(term: Term) -> impl Iterator<Item = dtpack::offload::Part> {
    (0..if term.kind() == Kind::Strided { 2 } else { term.parts() }).map(move |index| term.part(index))
}

/// Calls `visit` on each term that the item uses, outermost first. It says whether to go on into that term's parts.
fn each_used(piece: &Piece, mut visit: impl FnMut(usize, Term) -> bool) -> Result<()> {
    let mut is_used = with_room(piece.item() + 1)?;
    is_used.extend((0..=piece.item()).map(|number| number == piece.item()));
    for number in (0..=piece.item()).rev() {
        let term = piece.term(number);
        if is_used[number] && visit(number, term) {
            let kinds = if term.kind() == Kind::Sequence { term.parts() } else { 1 };
            (0..kinds).for_each(|index| is_used[term.part(index).term] = true);
        }
    }
    Ok(())
}

/// What a form has that decides how it is run.
#[derive(Clone, Copy)]
pub struct Survey {
    /// The bitwise OR of all its sizes and offsets, and for a reduction of its numbers' sizes.
    pub bits: usize,
    pub has_only_known_numbers: bool,
}

pub fn survey(piece: &Piece) -> Result<Survey> {
    let mut survey = Survey { bits: 0, has_only_known_numbers: true };
    each_used(piece, |_, term| {
        survey.bits =
            telling_parts(term).fold(survey.bits, |bits, part| bits | part.size | part.offset as usize);
        if let (Kind::Run(element), Some(_)) = (term.kind(), piece.op) {
            survey.bits |= Abi::NATIVE.size_of(element);
            survey.has_only_known_numbers &= number_of(element).is_some();
        }
        true
    })?;
    Ok(survey)
}

struct Compiler<'p> {
    piece: &'p Piece<'p>,
    format: Format,
    tables: Vec<u64>,
    /// The level of each term that has been compiled, or its run.
    compiled: Vec<u32>,
}

pub fn compile(piece: &Piece, format: Format) -> Result<Compiled> {
    let (mut used, mut small_terms) = (with_room(piece.item() + 1)?, 0);
    each_used(piece, |number, term| {
        let words = term.size() >> format.word_bits;
        let is_small = words <= SMALL_TERM && small_terms + words <= SMALL_TERMS;
        let is_tabulated = matches!(term.kind(), Kind::Ragged | Kind::Sequence)
            && !format.reduces
            && (is_small || words <= WORDS_FOR_A_PART * term.parts());
        small_terms += if is_tabulated && is_small { words } else { 0 };
        used.push((number, is_tabulated));
        !is_tabulated
    })?;
    let mut compiler = Compiler { piece, format, tables: Vec::new(), compiled: with_room(piece.item() + 1)? };
    compiler.compiled.resize(piece.item() + 1, RUN);
    compiler.table(used.len() * size_of::<Level>() / 4, false, |_| ())?;
    let mut levels = with_room(used.len())?;
    for &(number, is_tabulated) in used.iter().rev() {
        let term = piece.term(number);
        compiler.compiled[number] = match term.kind() {
            Kind::Run(element) => RUN | number_of(element).map_or(0, Number::code) as u32,
            _ => {
                levels.push(if is_tabulated { compiler.tabulated(number)? } else { compiler.level(term)? });
                levels.len() as u32 - 1
            }
        };
    }
    let Compiler { mut tables, compiled, .. } = compiler;
    // SAFETY: the first table is room for these levels, which have no padding.
    unsafe { tables.as_mut_ptr().cast::<u8>().copy_from(levels.as_ptr().cast(), size_of_val(&*levels)) };
    Ok(Compiled { levels, root: compiled[piece.item()], tables })
}

impl Compiler<'_> {
    /// Adds a table of so many entries of 32 bits, or of 64 if `is_wide`. `fill` hands them over in order.
    fn table(&mut self, length: usize, is_wide: bool, fill: impl FnOnce(&mut dyn FnMut(i64))) -> Result<u32> {
        let (start, words, mut index) =
            (self.tables.len(), if is_wide { length } else { length.div_ceil(2) }, 0);
        grow(&mut self.tables, words)?;
        self.tables.resize(start + words, 0);
        let table = &mut self.tables[start..];
        fill(&mut |entry| {
            match is_wide {
                true => table[index] = entry as u64,
                // Every host of a GPU is little-endian.
                false => table[index / 2] |= u64::from(entry as u32) << (index % 2 * 32),
            }
            index += 1;
        });
        Ok(u32::try_from(start).map_err(|_| dtpack::Error::OutOfMemory { length })?)
    }

    fn level(&mut self, term: Term) -> Result<Level> {
        let (Format { word_bits, is_far, .. }, first) = (self.format, term.part(0));
        let parts = || (0..term.parts()).map(|index| term.part(index));
        let part = Divisor::new((first.size >> word_bits) as u64);
        let level = Level { part, next: self.compiled[first.term], ..Level::default() };
        if term.kind() == Kind::Strided {
            return Ok(Level { stride: term.part(1).offset >> word_bits, ..level });
        }
        let offsets =
            self.table(term.parts(), is_far, |add| parts().for_each(|part| add(part.offset >> word_bits)))?;
        Ok(Level {
            offsets,
            search: if term.kind() == Kind::Listed { Search::default() } else { self.search(term)? },
            ..level
        })
    }

    fn search(&mut self, term: Term) -> Result<Search> {
        let (Format { word_bits, is_far, .. }, parts) = (self.format, term.parts());
        let words = term.size() >> word_bits;
        let ends = || {
            (0..parts).scan(0, move |end, index| {
                *end += term.part(index).size >> word_bits;
                Some(*end)
            })
        };
        let bucket_bits = (words / parts).ilog2();
        let buckets = self.table(words.div_ceil(1 << bucket_bits) + 1, false, |add| {
            let mut bucket = 0;
            for (index, end) in ends().enumerate() {
                (bucket..end.div_ceil(1 << bucket_bits)).for_each(|_| add(index as i64));
                bucket = end.div_ceil(1 << bucket_bits);
            }
            add(parts as i64 - 1);
        })?;
        let starts = self.table(parts, is_far, |add| {
            [0].into_iter().chain(ends()).take(parts).for_each(|start| add(start as i64))
        })?;
        let compiled = std::mem::take(&mut self.compiled);
        let level_of = |index| compiled[term.part(index).term];
        let members =
            match term.kind() == Kind::Ragged || (1..parts).all(|index| level_of(index) == level_of(0)) {
                true => 0,
                false => {
                    self.table(parts, false, |add| (0..parts).for_each(|index| add(level_of(index).into())))?
                }
            };
        self.compiled = compiled;
        Ok(Search { buckets, bucket_bits, starts, members })
    }

    /// A level whose parts are the term's single words.
    fn tabulated(&mut self, number: usize) -> Result<Level> {
        let (piece, Format { word_bits, is_far, .. }) = (self.piece, self.format);
        let size = piece.term(number).size();
        let offsets = self.table(size >> word_bits, is_far, |add| {
            // Each open term, with its offset, its next part, and the bytes that are still wanted of it.
            let mut open = vec![(piece.term(number), 0, 0, size)];
            while let Some((term, offset, index, wanted)) = open.pop() {
                if let Kind::Run(_) = term.kind() {
                    (0..wanted as i64 >> word_bits).for_each(|word| add((offset >> word_bits) + word));
                    continue;
                }
                let part = term.part(index);
                open.extend((part.size < wanted).then(|| (term, offset, index + 1, wanted - part.size)));
                open.push((piece.term(part.term), offset + part.offset, 0, part.size));
            }
        })?;
        Ok(Level { part: Divisor::new(1), offsets, next: RUN, ..Level::default() })
    }
}
