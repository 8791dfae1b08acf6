//! The named layouts. A seed draws their sizes, strides and lists, and gives the same bytes on every machine.

mod applications;
mod awkward;
mod lists;
mod nests;
mod strided;
mod structs;
mod tiny;
mod transposes;

use std::ops::RangeInclusive;

use dtpack::{Datatype, Result};

use crate::Layout;
use crate::layout::layout;

/// The seed of the published figures.
pub const DEFAULT_SEED: u64 = 1;

/// About how long a layout's stream is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// What the layout itself implies, always in cache.
    Natural,
    /// 16 KiB.
    Small,
    /// 256 KiB.
    Medium,
    /// 24 MB, which with its typed buffer is out of cache.
    Large,
    /// As long as a description of about this many entries makes it, and in cache.
    Entries(u32),
}

const NATURAL: &[Size] = &[Size::Natural];
const IN_CACHE: &[Size] = &[Size::Small, Size::Medium];
const EVERY_SIZE: &[Size] = &[Size::Small, Size::Medium, Size::Large];

type Make = fn(&mut Draw) -> Result<Layout>;
type Recipes = &'static [(&'static str, Make, &'static [Size])];

const FAMILIES: [(&str, Recipes); 8] = [
    ("applications", applications::RECIPES),
    ("tiny", tiny::RECIPES),
    ("strided", strided::RECIPES),
    ("structs", structs::RECIPES),
    ("lists", lists::RECIPES),
    ("nests", nests::RECIPES),
    ("transposes", transposes::RECIPES),
    ("awkward", awkward::RECIPES),
];

/// A layout that has not been built yet.
pub struct Entry {
    /// Such as `strided/alternate_f64@16K`.
    pub name: String,
    /// The first part of the name.
    pub family: &'static str,
    /// The last part of the name.
    pub size: Size,
    bytes: usize,
    make: Make,
}

/// Every layout at each of its sizes.
pub fn catalogue() -> impl Iterator<Item = Entry> {
    FAMILIES.into_iter().flat_map(|(family, recipes)| {
        recipes.iter().flat_map(move |&(name, make, sizes)| {
            sizes.iter().map(move |&size| {
                let (suffix, bytes) = match size {
                    Size::Entries(entries) => (&*format!("@{entries}"), 0),
                    Size::Natural => ("", 0),
                    Size::Small => ("@16K", 16 << 10),
                    Size::Medium => ("@256K", 256 << 10),
                    Size::Large => ("@24M", 24_000_000),
                };
                Entry { name: format!("{family}/{name}{suffix}"), family, size, bytes, make }
            })
        })
    })
}

impl Entry {
    /// Draws the layout, which does not depend on what else is built.
    pub fn build(&self, seed: u64) -> Layout {
        let rng =
            fastrand::Rng::with_seed(seed.rotate_left(32) ^ u64::from(crc32fast::hash(self.name.as_bytes())));
        let mut draw = Draw { rng, bytes: 0, entries: 0 };
        let percent = draw.between(90..=110);
        draw.bytes = self.bytes / 100 * percent;
        if let Size::Entries(entries) = self.size {
            draw.entries = entries as usize * percent / 100;
        }
        (self.make)(&mut draw).expect("the catalogue's types are valid")
    }
}

/// Random choices. All are made in `u32`, since `usize` would draw differently on 32 bits.
struct Draw {
    rng: fastrand::Rng,
    /// The length of stream to aim for.
    bytes: usize,
    /// The length of description to aim for.
    entries: usize,
}

impl Draw {
    fn between(&mut self, range: RangeInclusive<u32>) -> usize {
        self.rng.u32(range) as usize
    }

    /// Distinct numbers below `among`, in random order.
    fn shuffled(&mut self, count: usize, among: usize) -> Vec<u32> {
        let mut all: Vec<u32> = (0..among as u32).collect();
        for i in 0..count {
            all.swap(i, self.between(i as u32..=among as u32 - 1));
        }
        all.truncate(count);
        all
    }

    /// About half of the numbers below `among`, in order.
    fn half_of(&mut self, among: usize) -> Vec<u32> {
        (0..among as u32).filter(|_| self.rng.bool()).collect()
    }
}

/// `count` blocks of `BLOCK` numbers, `stride` numbers apart.
fn blocks<T: dtpack::Primitive, const BLOCK: usize>(count: usize, stride: usize) -> Result<Layout> {
    layout!(Datatype::vector(count, BLOCK, stride, &Datatype::of::<T>())?, 1, |run| for i in 0..count {
        run!(i * stride * size_of::<T>(), BLOCK * size_of::<T>());
    })
}

/// Single numbers at `indices`.
fn gather<T: dtpack::Primitive>(indices: Vec<u32>) -> Result<Layout> {
    layout!(Datatype::indexed_block(1, &indices, &Datatype::of::<T>())?, 1, |run| for &i in &indices {
        run!(i as usize * size_of::<T>(), size_of::<T>());
    })
}

/// Where the rows of a box start in a C array of three dimensions, in elements.
#[derive(Clone, Copy)]
struct Grid {
    sizes: [usize; 3],
    starts: [usize; 3],
}

impl Grid {
    fn subarray(self, subsizes: [usize; 3], child: &Datatype) -> Result<Datatype> {
        Datatype::subarray(dtpack::Order::C, &self.sizes, &subsizes, &self.starts, child)
    }

    #[inline(always)]
    fn row(self, z: usize, y: usize) -> usize {
        ((z + self.starts[0]) * self.sizes[1] + y + self.starts[1]) * self.sizes[2] + self.starts[2]
    }
}

/// The `WIDTH` layers of `f64` next to the ghost cells, across the fastest axis of a cube.
fn fast_face<const WIDTH: usize>(side: usize, depth: usize) -> Result<Layout> {
    let grid = Grid { sizes: [side + 2 * WIDTH, side + 2 * WIDTH, depth + 2 * WIDTH], starts: [WIDTH; 3] };
    layout!(grid.subarray([side, side, WIDTH], &Datatype::of::<f64>())?, 1, |run| for z in 0..side {
        for y in 0..side {
            run!(grid.row(z, y) * 8, WIDTH * 8);
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_loop_visits_the_bytes_of_its_type() {
        for entry in catalogue()
            .filter(|entry| !matches!(entry.size, Size::Medium | Size::Large | Size::Entries(2000..)))
        {
            let layout = entry.build(DEFAULT_SEED + 1);
            let (typed, _) = layout.buffers();
            assert!(layout.items().pack_to_vec(&typed).unwrap() == layout.packed(&typed), "{}", entry.name);
        }
    }
}
