//! The kinds of layout that kernels specialise on, with enough items for their vector loops and tails.

use dtpack::Element;

use super::Draw;
use crate::spec::*;

/// A kind of layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Any constructors with small arguments, up to seven deep.
    Tree,
    /// Equal runs at a constant stride, which may be reversed or overlap.
    Strided,
    /// An array of structs, narrow or wide, whose fields may be reordered.
    Records,
    /// Equal blocks at sorted, shuffled, periodic or nearly regular indices.
    List,
    /// Runs of unequal lengths.
    Runs,
    /// Two or three loops, each strided or listed, over runs of any width.
    Loops,
    /// A matrix read by columns, with ragged edges, or with few rows or columns.
    Transpose,
    /// A subarray, a darray or a hyperslab.
    Array,
    /// Another family under several small loops.
    Nested,
    /// A struct of many members.
    BigStruct,
    /// Parts more than 2 GiB apart, where the address space has room for that.
    Far,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = {
        use Family::*;
        &[Tree, Strided, Records, List, Runs, Loops, Transpose, Array, Nested, BigStruct, Far]
    };

    /// The families that fit an ordinary buffer: all but `Far`.
    pub const NEAR: &[Self] = Self::ALL.split_last().unwrap().1;
}

/// A type and a count.
type Layout = (Spec, i64);

impl Draw<'_> {
    pub(super) fn layout(&mut self) -> Layout {
        let family = self.pick(self.domain.families);
        let (spec, count) = self.of(family);
        if count != 1 || !self.fits(&spec) || !self.one_in(3) {
            return (spec, count);
        }
        let (size, extent) = (self.size(&spec), self.extent(&spec).abs());
        let count =
            if self.one_in(4) { self.many(size.max(extent / 64)) } else { self.pick(&[2, 3, 2, 4, 0]) };
        (spec, count)
    }

    fn of(&mut self, family: Family) -> Layout {
        match family {
            Family::Tree => {
                let depth = self.pick(&[0, 1, 2, 2, 3, 3, 4, 5, 7]);
                (self.tree(depth), 1)
            }
            Family::Strided => self.strided(),
            Family::Records => {
                let record = self.record();
                self.repeated(&record)
            }
            Family::List => (self.index_list(), 1),
            Family::Runs => (self.runs(), 1),
            Family::Loops => (self.loops(), 1),
            Family::Transpose => self.transpose(),
            Family::Array => (self.big_array(), 1),
            Family::Nested => (self.nested(), 1),
            Family::BigStruct => (self.big_struct(), 1),
            Family::Far => (self.far(), 1),
        }
    }

    /// One item of a family that does not itself nest others.
    fn inner(&mut self, budget: i64) -> Spec {
        use Family::*;
        let family = self.pick(&[Strided, Records, List, Runs, Transpose, Array, Tree]);
        match self.part(budget, |draw| draw.of(family)) {
            (spec, 1) => spec,
            (spec, count) => contig(count, &spec),
        }
    }

    /// Many of `item`, through the count or through a constructor.
    fn repeated(&mut self, item: &Spec) -> Layout {
        let count = self.many(self.size(item).max(self.extent(item).abs() / 8));
        match self.int(0..=4) {
            0 | 1 => (item.clone(), count),
            2 | 3 => (contig(count, item), 1),
            _ => (vector(count, 1, self.pick(&[2, -1, 3, -2]), item), 1),
        }
    }

    /// Contiguous bytes: an element, and how many of it.
    fn run(&mut self) -> (Spec, i64) {
        let element = self.element();
        let bytes = match self.int(0..=7) {
            0..=2 => return (element, 1),
            3 | 4 => self.int(1..=32),
            5 => self.int(1..=300),
            6 if self.domain.elements.contains(&Element::I8) => {
                return (basic(Element::I8), self.int(1..=300));
            }
            _ => self.magnitude(self.budget.min(1 << 16) / 2),
        };
        let block = bytes.min(self.budget) / self.size(&element);
        (element, block.max(1))
    }

    fn strided(&mut self) -> Layout {
        let (element, block) = self.run();
        let unit = self.extent(&element);
        let width = block * unit;
        let stride = match self.int(0..=9) {
            0..=2 => width + unit * self.int(1..=5),
            3 => width * self.int(1..=4),
            4 => width + self.int(1..=70),
            5 => width + unit * self.magnitude(1200 / unit),
            6 => -width,
            7 => -width - unit * self.int(0..=5),
            8 => {
                (width as u64).next_power_of_two() as i64 * self.pick(&[2, 4, 64, 1024]).min(8192 / width + 2)
            }
            _ => self.signed(width),
        };
        let count = self.many(width.max(stride.abs() / if self.full { 8 } else { 64 }));
        match self.int(0..=3) {
            0 => (resized(0, stride, &contig(block, &element)), count),
            1 if stride % unit == 0 => (vector(count, block, stride / unit, &element), 1),
            _ => (hvector(count, block, stride, &element), 1),
        }
    }

    fn record(&mut self) -> Spec {
        let most_fields = self.pick(&[3, 5, 5, 20]);
        let (aligned, spacing) = (!self.one_in(4), self.pick(&[0, 1, 2, 8]));
        let (mut fields, mut end) = (Vec::new(), 0);
        for _ in 0..self.int(2..=most_fields) {
            let (element, block) = (self.element(), self.pick(&[1, 1, 1, 1, 2, 3, 1, 7]));
            let align = if aligned { self.measure(&element).alignment() as i64 } else { 1 };
            let at = (end + align - 1) / align * align + align * self.bulk.i64(0..=spacing);
            end = at + block * self.extent(&element);
            fields.push((block, at, element));
        }
        match self.int(0..=7) {
            0..=3 => {}
            4 | 5 => self.bulk.shuffle(&mut fields),
            6 => fields.reverse(),
            _ => fields.push(fields[0].clone()),
        }
        let record = members(fields);
        match self.int(0..=5) {
            0..=2 => record,
            3 | 4 => resized(0, self.extent(&record) + self.pick(&[0, 8, 16, 4, 1, 64]), &record),
            _ => resized(0, self.signed(end), &record),
        }
    }

    /// Where to put things of the given `lengths`.
    fn places(&mut self, lengths: &[i64]) -> Vec<i64> {
        let widest_gap = self.pick(&[1, 2, 3, 7, 24]);
        let period = if self.one_in(3) { self.pick(&[1, 2, 3, 5, 16]) } else { lengths.len().max(1) };
        let least_gap = self.pick(&[0, 1, 0, 1, -1]);
        let gaps: Vec<_> = (0..period).map(|_| self.bulk.i64(least_gap..=widest_gap)).collect();
        let mut next = if self.one_in(3) { self.signed(50) } else { 0 };
        let steps = lengths.iter().zip(gaps.iter().cycle()).map(|(length, gap)| length + gap);
        let mut places: Vec<_> = steps.map(|step| (next, next += step).0).collect();
        if self.one_in(5) {
            // One flaw, which a search for strides or for order must not miss.
            let anywhere = self.bulk.usize(..places.len());
            let flaw = self.pick(&[anywhere, places.len() - 1, 0]);
            places[flaw] = if self.one_in(2) { places[flaw] + 1 } else { places[places.len() / 2] };
        }
        places
    }

    fn reorder<T: Clone>(&mut self, list: &mut [T]) {
        match self.int(0..=7) {
            0..=3 => {}
            4 | 5 => self.bulk.shuffle(list),
            6 => list.reverse(),
            _ => (0..list.len()).for_each(|i| list[i] = list[self.bulk.usize(..list.len())].clone()),
        }
    }

    /// What a list is made of, and how many make a block.
    fn list_entry(&mut self) -> (Spec, i64) {
        match self.int(0..=7) {
            0..=4 => self.part(300, Self::run),
            5 => (self.record(), self.int(1..=2)),
            6 => (vector(self.int(2..=20), self.int(1..=2), self.int(2..=4), &self.element()), 1),
            _ => (self.part(200, |draw| draw.tree(2)), 1),
        }
    }

    fn index_list(&mut self) -> Spec {
        let (child, block) = self.list_entry();
        let extent = self.extent(&child);
        let blocks = vec![block; self.many(block * self.size(&child).max(extent.abs() / 4)) as usize];
        let mut places = self.places(&blocks);
        self.reorder(&mut places);
        let unit = extent + self.pick(&[0, 0, 0, 4, 1]);
        let bytes: Vec<_> = places.iter().map(|place| place * unit).collect();
        match self.int(0..=5) {
            0..=2 => blkindx(block, &places, &child),
            3 => indexed(&blocks, &places, &child),
            4 if !self.full => structure(&blocks, &bytes, &vec![child; blocks.len()]),
            _ => blkhindx(block, &bytes, &child),
        }
    }

    fn runs(&mut self) -> Spec {
        let child = self.list_entry().0;
        let extent = self.extent(&child);
        let (shortest, longest) = (self.pick(&[1, 1, 0]), self.pick(&[2, 4, 12, 24, 70, 400]));
        let bytes = self.size(&child).max(extent.abs() / 4).max(1);
        let longest = longest.min(self.budget / bytes).max(1);
        let (count, triangle) = (self.many(bytes * (longest + 1) / 2), self.one_in(6));
        let length = |i| if triangle { i % longest + 1 } else { self.bulk.i64(shortest..=longest) };
        let lengths: Vec<_> = (0..count).map(length).collect();
        let mut runs: Vec<_> = self.places(&lengths).into_iter().zip(lengths).collect();
        self.reorder(&mut runs);
        let (places, lengths): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        if self.one_in(3) {
            let unit = extent + self.pick(&[0, 0, 1]);
            return hindexed(&lengths, &places.iter().map(|place| place * unit).collect::<Vec<_>>(), &child);
        }
        indexed(&lengths, &places, &child)
    }

    fn loops(&mut self) -> Spec {
        let element = self.element();
        let unit = self.extent(&element);
        let bytes = if self.one_in(3) { unit } else { self.magnitude(300.min(self.budget)) };
        let mut spec = contig((bytes / unit).max(1), &element);
        for level in (0..self.pick(&[2, 2, 3])).rev() {
            let (size, reach) = (self.size(&spec), self.measure(&spec).true_extent());
            let most = self.pick(&[4, 4, 9, 40]).min(self.budget / size).max(2);
            let count = if level == 0 { self.many(size.max(reach / 16)) } else { self.int(2..=most) };
            let pitch = reach + unit * self.magnitude(64 / unit);
            let outer = if self.one_in(2) {
                hvector(count, 1, pitch, &spec)
            } else {
                let mut places: Vec<_> =
                    (0..count).map(|i| i * pitch + unit * self.bulk.i64(-1..=0)).collect();
                self.reorder(&mut places);
                blkhindx(1, &places, &spec)
            };
            spec = if self.fits(&outer) { outer } else { spec };
        }
        spec
    }

    fn transpose(&mut self) -> Layout {
        let cell = match self.one_in(6) {
            true => contig(self.int(2..=4), &self.element()),
            false => self.element(),
        };
        let width = self.extent(&cell);
        let side = (self.budget / width).isqrt().max(2);
        let short = match self.int(0..=3) {
            0 | 1 => self.int(2..=side),
            2 => self.int(2..=5),
            _ => self.int(2..=17),
        };
        let long = self.many(short * width);
        let (rows, columns) = if self.one_in(2) { (short, long) } else { (long, short) };
        let pitch = match self.int(0..=9) {
            0..=3 => columns,
            4..=6 => columns + self.int(1..=9),
            7 => (columns as u64).next_power_of_two() as i64,
            8 => -columns,
            _ => self.int(0..=columns),
        };
        let column = match self.int(0..=5) {
            // A further axis, outside or inside the first.
            0 | 1 if rows >= 4 => {
                let planes = self.int(2..=rows.isqrt());
                let (inner, outer) = self.pick(&[(1, rows / planes + 1), (planes, 1)]);
                hvector(planes, 1, outer * pitch * width, &vector(rows / planes, 1, inner * pitch, &cell))
            }
            _ => vector(rows, 1, pitch, &cell),
        };
        let step = width * self.pick(&[1, 1, 1, 1, 1, 1, 2, -1]);
        match self.int(0..=2) {
            0 => (hvector(columns, 1, step, &column), 1),
            1 => (contig(columns, &resized(0, step, &column)), 1),
            _ => (resized(0, step, &column), columns),
        }
    }

    fn big_array(&mut self) -> Spec {
        let cell = if self.one_in(5) { self.part(64, |draw| draw.tree(1)) } else { self.element() };
        let cells = self.budget / self.size(&cell).max(self.extent(&cell).abs() / 4).max(1);
        let side = ((cells as f64).cbrt() as i64).max(2);
        if !self.one_in(4) {
            return self.array(&cell, side * 3 / 2);
        }
        // A hyperslab as HDF5 spells it: three constructors for each dimension.
        (0..self.int(1..=3)).fold(cell, |row, _| {
            let (block, extent) = (self.int(1..=3), self.extent(&row));
            let (count, stride) = (self.int(1..=(side / block).max(1)), block + self.int(0..=1));
            let blocks = hindexed(&[1], &[extent], &vector(count, block, stride, &row));
            resized(0, (count * stride + 2) * extent, &blocks)
        })
    }

    fn nested(&mut self) -> Spec {
        let room = self.pick(&[self.budget / 8, 400, 60]);
        let mut spec = self.inner(room);
        for _ in 0..self.int(1..=6) {
            if self.one_in(2) {
                spec = self.wrap(spec, 1);
                continue;
            }
            let reach = self.measure(&spec).true_extent();
            let count =
                if self.one_in(3) { self.many(self.size(&spec).max(reach / 8)) } else { self.int(2..=3) };
            let outer = hvector(count, 1, reach + self.pick(&[0, 16, 4, 100, 1]), &spec);
            spec = if self.fits(&outer) { outer } else { spec };
        }
        spec
    }

    fn big_struct(&mut self) -> Spec {
        let (room, dialect) = (self.pick(&[8, 60, self.budget / 8]), self.dialect);
        let kinds: Vec<_> = (0..self.int(1..=5))
            .map(|_| if self.one_in(2) { self.inner(room) } else { self.element() })
            .map(|spec| (spec.build(dialect).unwrap(), spec))
            .collect();
        let largest = kinds.iter().map(|(kind, _)| (kind.size() as i64).max(kind.true_extent() / 16)).max();
        let (gap, mut end) = (self.pick(&[0, 16, 3, 200]), 0);
        let mut fields = Vec::new();
        for _ in 0..self.many(largest.unwrap().max(32)) {
            let (kind, spec) = &kinds[self.bulk.usize(..kinds.len())];
            fields.push((i64::from(self.bulk.u8(..40) > 0), end - kind.true_lb(), spec.clone()));
            end += kind.true_extent() + gap;
        }
        self.reorder(&mut fields);
        members(fields)
    }

    fn far(&mut self) -> Spec {
        let room = self.pick(&[1, 64, 2000]);
        let child = if room == 1 { self.element() } else { self.inner(room) };
        let far = self.pick(&[1 << 31, 1 << 32, (1 << 31) - 64, 3 << 30]) + 16 * self.signed(8);
        let far = if cfg!(target_pointer_width = "64") { far } else { far >> 10 };
        let far = if self.one_in(3) { -far } else { far };
        let reach = self.measure(&child).true_extent() + 16;
        let count = self.many(4 * reach).clamp(2, 500);
        let places: Vec<_> = (0..count).map(|i| i * reach + far * self.bulk.i64(0..=1)).collect();
        match self.int(0..=4) {
            0 => hvector(2, 1, far, &child),
            1 => blkhindx(1, &places, &child),
            2 => hindexed(&places.iter().map(|_| self.bulk.i64(0..=2)).collect::<Vec<_>>(), &places, &child),
            3 => hvector(count, 1, reach, &hvector(2, 1, far, &child)),
            _ => contig(count, &resized(0, reach, &structure(&[1, 1], &[0, far], &[child, self.element()]))),
        }
    }
}

/// The struct of these block lengths, displacements and types.
fn members(fields: Vec<(i64, i64, Spec)>) -> Spec {
    let (blocks, displacements, children): (Vec<_>, Vec<_>, Vec<_>) = fields.into_iter().collect();
    structure(&blocks, &displacements, &children)
}
