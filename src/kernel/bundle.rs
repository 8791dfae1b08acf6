//! Items of a few moves, one item at a time. There is a loop for each combination of widths, and it keeps the
//! moves' places in registers.

use smallvec::SmallVec;

use super::axis::{opaque, step};
use super::{Axis, Direction, Kernel, Operands, Target};

/// The most moves that any of the loops makes.
pub(crate) const MOVES: usize = 4;

/// Some bytes of every item, which one instruction moves.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub offset: isize,
    /// Where they start in the item's stream.
    pub position: usize,
    pub width: usize,
}

/// Where an item's moves are on one side.
#[derive(Clone, Copy, Default)]
struct Side {
    stride: isize,
    /// The first is from the item's origin, and the others are from the first.
    places: [isize; MOVES],
}

pub(super) struct Bundle {
    outer: Axis,
    packs: bool,
    from: Side,
    to: Side,
}

impl Operands for Bundle {}

impl Side {
    fn new(stride: isize, places: impl Iterator<Item = isize>) -> Self {
        let mut side = Self { stride, ..Self::default() };
        for (index, place) in places.enumerate() {
            side.places[index] = place.wrapping_sub(side.places[0]);
        }
        side
    }
}

/// How many moves a bundle can make along `outer`, and the greatest width, which is a power of two.
pub(crate) fn limits(target: Target, outer: &Axis) -> (usize, usize) {
    let routines = target.bundles(outer);
    (routines.longest(), routines.greatest())
}

/// Makes `moves`, in any order, for each item along `outer`. They must be within the [`limits`].
pub(crate) fn kernel(target: Target, outer: Axis, moves: &[Move]) -> Option<Kernel> {
    let mut moves = SmallVec::<Move, MOVES>::from(moves);
    let (packs, routines) = (target.direction == Direction::Pack, target.bundles(&outer));
    // Stores are fastest in rising order. Where there is no loop for that order, there is one for the widest first.
    let routine = [false, true].into_iter().find_map(|is_widest_first| {
        let place = |one: &Move| if packs { one.position as isize } else { one.offset };
        moves.sort_unstable_by_key(|one| (if is_widest_first { !one.width } else { 0 }, place(one)));
        routines.get(moves.iter().map(|one| one.width))
    })?;
    let typed = Side::new(outer.stride, moves.iter().map(|one| one.offset));
    let packed = Side::new(outer.packed_step as isize, moves.iter().map(|one| one.position as isize));
    let (from, to) = target.direction.orient(typed, packed);
    Kernel::along(outer, routine, Bundle { outer, packs, from, to })
}

/// `listed` is the direction if a list places the items. One loop serves strided items both ways.
/// `make_moves` takes the sources and the destinations of one item's moves.
#[inline(always)]
pub(super) unsafe fn each_item(
    bundle: &Bundle,
    listed: Option<Direction>,
    (typed, packed): (*mut u8, *mut u8),
    first: usize,
    count: usize,
    make_moves: impl Fn([*mut u8; MOVES], [*mut u8; MOVES]),
) {
    let Bundle { outer, packs, from, to } = *bundle;
    let packs = listed.map_or(packs, |direction| direction == Direction::Pack);
    let typed = if listed.is_some() { typed } else { step(typed, first, outer.stride) };
    let (source, target) = if packs { (typed, packed) } else { (packed, typed) };
    let (mut source, mut target) =
        (source.wrapping_offset(from.places[0]), target.wrapping_offset(to.places[0]));
    let places = |start: *mut u8, Side { places: [_, a, b, c], .. }| {
        [start, start.wrapping_offset(a), start.wrapping_offset(b), start.wrapping_offset(c)]
    };
    let list = outer.offsets.wrapping_add(first);
    for index in 0..count {
        // SAFETY: listed items have a list, and the caller's iterations exist.
        let item = |origin: *mut u8| opaque(origin.wrapping_offset(unsafe { *list.add(index) } as isize));
        match listed {
            Some(Direction::Pack) => make_moves(places(item(source), from), places(target, to)),
            Some(Direction::Unpack) => make_moves(places(source, from), places(item(target), to)),
            None => make_moves(places(source, from), places(target, to)),
        }
        if listed != Some(Direction::Pack) {
            source = opaque(source.wrapping_offset(from.stride));
        }
        if listed != Some(Direction::Unpack) {
            target = opaque(target.wrapping_offset(to.stride));
        }
    }
}
