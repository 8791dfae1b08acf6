//! Items of a few moves, one item at a time. There is a loop for each combination of widths, and it keeps the
//! moves' places in registers.

use smallvec::SmallVec;

use super::axis::{opaque, step};
use super::{Axis, Direction, Extra, Kernel, Target};

/// The most moves that any of the loops makes.
const MOVES: usize = 4;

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
    packs: bool,
    from: Side,
    to: Side,
}

impl Side {
    fn new(stride: isize, places: impl Iterator<Item = isize>) -> Self {
        let mut side = Self { stride, ..Self::default() };
        for (index, place) in places.enumerate() {
            side.places[index] = place.wrapping_sub(side.places[0]);
        }
        side
    }
}

impl Kernel {
    /// The most moves in any bundle.
    pub const MOST_BUNDLED: usize = MOVES;

    /// How many moves [`Self::bundle`] takes along `outer`, and the greatest width. Each is a power of two.
    pub fn bundle_limits(target: Target, outer: &Axis) -> (usize, usize) {
        let routines = target.bundles(outer);
        (routines.longest(), routines.greatest())
    }

    /// Makes `moves`, in any order, for each item along the narrow axis `outer`.
    pub fn bundle(target: Target, outer: Axis, moves: &[Move]) -> Self {
        assert!(outer.is_narrow());
        let mut moves = SmallVec::<Move, MOVES>::from(moves);
        let (packs, routines) = (target.direction == Direction::Pack, target.bundles(&outer));
        // Stores are fastest in rising order.
        moves.sort_by_key(|one| if packs { one.position as isize } else { one.offset });
        let routine = routines.get(moves.iter().map(|one| one.width)).unwrap_or_else(|| {
            moves.sort_by_key(|one| std::cmp::Reverse(one.width));
            routines.get(moves.iter().map(|one| one.width)).expect("the moves are within the limits")
        });
        let typed = Side::new(outer.stride, moves.iter().map(|one| one.offset));
        let packed = Side::new(outer.packed_step as isize, moves.iter().map(|one| one.position as isize));
        let (from, to) = if packs { (typed, packed) } else { (packed, typed) };
        Self { extra: Extra::Bundle(Box::new(Bundle { packs, from, to })), ..Self::new(routine, outer) }
    }
}

/// `listed` is the direction if a list places the items. One loop serves strided items both ways.
/// `make_moves` takes the sources and the destinations of one item's moves.
#[inline(always)]
pub(super) unsafe fn run(
    kernel: &Kernel,
    listed: Option<Direction>,
    (typed, packed): (*mut u8, *mut u8),
    first: usize,
    count: usize,
    make_moves: impl Fn([*mut u8; MOVES], [*mut u8; MOVES]),
) {
    // SAFETY: `Kernel::bundle` pairs these routines with a bundle. A check would double each one's size.
    let Extra::Bundle(bundle) = &kernel.extra else { unsafe { std::hint::unreachable_unchecked() } };
    let Bundle { packs, from, to } = **bundle;
    let packs = listed.map_or(packs, |direction| direction == Direction::Pack);
    let typed = if listed.is_some() { typed } else { step(typed, first, kernel.outer.stride) };
    let (source, target) = if packs { (typed, packed) } else { (packed, typed) };
    let (mut source, mut target) =
        (source.wrapping_offset(from.places[0]), target.wrapping_offset(to.places[0]));
    let places = |start: *mut u8, Side { places: [_, a, b, c], .. }| {
        [start, start.wrapping_offset(a), start.wrapping_offset(b), start.wrapping_offset(c)]
    };
    let list = kernel.outer.narrow_offsets().wrapping_add(first);
    for index in 0..count {
        // SAFETY: listed items have a narrow list, and the caller's iterations exist.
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
