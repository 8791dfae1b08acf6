//! The loops that apply a rule to many values, always in order.
//!
//! Each function here is unsafe in the same way: every source value must be readable, every target value
//! writable (and readable, if the rule reads it), and no source may overlap a target. Targets in different rows
//! may overlap each other.

use std::mem::MaybeUninit;

use super::rows::{Layers, Listed, Ragged, RowWalk, Rows};
use super::rule::{Code, Rule, Stored};
use crate::kernel::Isa;
use crate::kernel::axis::opaque;
use crate::kernel::cache::LINE;

/// From this many bytes on, each row is a call to the loop with the widest vectors. Powers of two.
const fn long_row(code: Code) -> usize {
    match code {
        Code::Scalar => 0,
        Code::Vectors => 32,
        Code::Unrolled => 128,
    }
}

/// A run of this many bytes repays a second call, which aligns it.
const ALIGNED_ROW: usize = 768;

/// The vector width that needs no run-time check.
const BASELINE: usize = 16;

type RunLoop = unsafe fn(*mut u8, *const u8, usize);

/// One rule's loops at one instruction-set level.
#[derive(Clone, Copy)]
pub(crate) struct Loops {
    run: RunLoop,
    strided: unsafe fn(&Rows, &Layers),
    /// Where it is worth more than a call of `run` for each row.
    ragged: Option<unsafe fn(&Ragged)>,
    /// With the list on the source's side, and on the target's.
    listed: [unsafe fn(&Rows, &[i32]); 2],
    /// The width from which rows go to `run`.
    long_row: usize,
    has_vectors: bool,
    /// A run of so many values first takes those before a cache line of the target.
    aligned_from: usize,
    size_shift: u8,
    pub name: &'static str,
}

impl Loops {
    /// The machine must have `isa`.
    pub(super) fn of<R: Rule>(isa: Isa) -> Self {
        let baseline = Self {
            run: run::<R, BASELINE>,
            strided: strided::<R>,
            ragged: None,
            listed: [listed::<R, false>, listed::<R, true>],
            long_row: (long_row(R::CODE) / R::Target::SIZE).max(2),
            has_vectors: !matches!(R::CODE, Code::Scalar),
            aligned_from: if matches!(R::CODE, Code::Scalar) {
                usize::MAX
            } else {
                ALIGNED_ROW / R::Target::SIZE
            },
            size_shift: R::Target::SIZE.ilog2() as u8,
            name: "elements",
        };
        if const { matches!(R::CODE, Code::Scalar) } {
            return baseline;
        }
        match isa {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Isa::Avx2 | Isa::Avx512 => Self {
                run: if isa == Isa::Avx2 { x86::run_avx2::<R> } else { x86::run_avx512::<R> },
                strided: if const { matches!(R::CODE, Code::Unrolled) } {
                    x86::strided_avx2::<R>
                } else {
                    baseline.strided
                },
                ragged: if const { matches!(R::CODE, Code::Unrolled) } {
                    Some(x86::ragged_avx2::<R>)
                } else {
                    None
                },
                name: if isa == Isa::Avx2 { "elements_avx2" } else { "elements_avx512" },
                ..baseline
            },
            _ => baseline,
        }
    }

    /// Whether runs use vectors. Then sources and targets have one size, a power of two, and always fit.
    pub fn has_vectors(&self) -> bool {
        self.has_vectors
    }

    /// # Safety
    /// See the module.
    #[inline]
    pub unsafe fn run(&self, target: *mut u8, source: *const u8, count: usize) {
        // SAFETY: the caller's; `of` chose a loop that this machine can run.
        unsafe {
            if count < self.aligned_from {
                return (self.run)(target, source, count);
            }
            // Vectors within a cache line are the cheapest. Values with vector loops have one size on both sides.
            let head = (target.addr().wrapping_neg() % LINE) >> self.size_shift;
            (self.run)(target, source, head);
            (self.run)(target.add(head << self.size_shift), source.add(head << self.size_shift), count - head)
        }
    }

    /// # Safety
    /// See the module.
    #[inline]
    pub unsafe fn strided(&self, rows: &Rows, layers: &Layers) {
        // SAFETY: as in `run`.
        unsafe {
            if rows.width < self.long_row {
                return (self.strided)(rows, layers);
            }
            (rows, layers).each::<1>(|target, source| self.run(target, source, rows.width));
        }
    }

    /// `size` is that of a value on the adjacent side.
    ///
    /// # Safety
    /// See the module.
    #[inline]
    pub unsafe fn ragged(&self, rows: &Ragged, size: usize, are_long: bool) {
        // SAFETY: as in `run`.
        unsafe {
            match self.ragged.filter(|_| !are_long) {
                Some(ragged) => ragged(rows),
                None => rows.rows(size).for_each(|(target, source, width)| self.run(target, source, width)),
            }
        }
    }

    /// One row at each of `offsets`, which place the targets if `to_list`, and else the sources.
    ///
    /// # Safety
    /// See the module.
    #[inline]
    pub unsafe fn listed(&self, rows: &Rows, offsets: &[i32], to_list: bool) {
        // SAFETY: as in `run`.
        unsafe {
            let run = |target, source| self.run(target, source, rows.width);
            match to_list {
                _ if rows.width < self.long_row => self.listed[usize::from(to_list)](rows, offsets),
                true => Listed::<true>(rows, offsets).each::<1>(run),
                false => Listed::<false>(rows, offsets).each::<1>(run),
            }
        }
    }
}

/// `N` adjacent values. Every load comes before the first store, which lets the compiler use one vector.
#[inline(always)]
unsafe fn lanes<R: Rule, const N: usize>(target: *mut u8, source: *const u8) {
    let mut results = [MaybeUninit::<R::Target>::uninit(); N];
    // SAFETY: the module's; the first loop fills `results`.
    unsafe {
        for (lane, result) in results.iter_mut().enumerate() {
            let old = || R::Target::load(target.add(lane * R::Target::SIZE));
            result.write(R::apply(R::Source::load(source.add(lane * R::Source::SIZE)), old));
        }
        // If the compiler sees that a lane keeps its value, it masks the store, which is slow on some processors.
        let target =
            if const { matches!(R::CODE, Code::Vectors) && N > 1 } { opaque(target) } else { target };
        for (lane, result) in results.iter().enumerate() {
            result.assume_init().store(target.add(lane * R::Target::SIZE));
        }
    }
}

/// Fewer than `LIMIT` bytes, in one exact step for each bit of `count`.
#[inline(always)]
unsafe fn short<R: Rule, const LIMIT: usize>(mut target: *mut u8, mut source: *const u8, count: usize) {
    macro_rules! steps {
        ($($lanes:literal)*) => {$(
            if const { $lanes * R::Target::SIZE < LIMIT } {
                if count & $lanes != 0 {
                    // SAFETY: the module's; the steps add up to `count`.
                    unsafe {
                        lanes::<R, $lanes>(target, source);
                        target = target.add($lanes * R::Target::SIZE);
                        source = source.add($lanes * R::Source::SIZE);
                    }
                }
            }
        )*};
    }
    steps!(64 32 16 8 4 2 1);
    let _ = (target, source);
}

/// Whole vectors of `VECTOR` bytes, then what is left.
#[inline(always)]
unsafe fn run<R: Rule, const VECTOR: usize>(mut target: *mut u8, mut source: *const u8, count: usize) {
    macro_rules! whole {
        ($lanes:literal) => {
            for _ in 0..count / $lanes {
                // SAFETY: the module's.
                unsafe {
                    lanes::<R, $lanes>(target, source);
                    // The compiler's own unrolling would cost short rows several branches.
                    target = opaque(target.add($lanes * R::Target::SIZE));
                    source = source.add($lanes * R::Source::SIZE);
                }
            }
        };
        ($($lanes:literal)*) => {$(
            if const { $lanes * R::Target::SIZE == VECTOR } {
                whole!($lanes)
            }
        )*};
    }
    if const { matches!(R::CODE, Code::Scalar) } {
        whole!(1)
    } else {
        whole!(64 32 16 8 4 2);
        // SAFETY: the module's; these are the bits of `count` that no whole vector took.
        unsafe { short::<R, VECTOR>(target, source, count) }
    }
}

/// `width` is below the rule's `long_row`, or is one.
#[inline(always)]
unsafe fn each_row<R: Rule>(rows: impl RowWalk, width: usize) {
    macro_rules! each {
        ($unroll:literal, $row:expr $(, $width:expr)?) => {
            // SAFETY: the module's.
            rows.each::<$unroll>(#[inline(always)] |target, source| unsafe { $row(target, source $(, $width)?) })
        };
    }
    if const { matches!(R::CODE, Code::Unrolled) } {
        const LIMIT: usize = long_row(Code::Unrolled);
        match width {
            1 => each!(4, lanes::<R, 1>),
            2 => each!(2, lanes::<R, 2>),
            3 => each!(2, short::<R, LIMIT>, 3),
            4 => each!(4, lanes::<R, 4>),
            5..8 => each!(1, short::<R, LIMIT>, 4 | width & 3),
            8 if R::Target::SIZE <= 4 => each!(2, lanes::<R, 8>),
            9..16 if R::Target::SIZE <= 4 => each!(1, short::<R, LIMIT>, 8 | width & 7),
            _ => each!(1, short::<R, LIMIT>, width),
        }
    } else if const { matches!(R::CODE, Code::Vectors) } && width > 1 {
        each!(1, short::<R, { long_row(Code::Vectors) }>, width)
    } else {
        each!(1, lanes::<R, 1>)
    }
}

#[inline(always)]
unsafe fn strided<R: Rule>(rows: &Rows, layers: &Layers) {
    // SAFETY: the module's.
    unsafe { each_row::<R>((rows, layers), rows.width) }
}

unsafe fn listed<R: Rule, const TO_LIST: bool>(rows: &Rows, offsets: &[i32]) {
    // SAFETY: the module's.
    unsafe { each_row::<R>(Listed::<TO_LIST>(rows, offsets), rows.width) }
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86 {
    use super::{Layers, Ragged, Rows, Rule, Stored, run, strided};

    #[target_feature(enable = "avx2")]
    pub unsafe fn run_avx2<R: Rule>(target: *mut u8, source: *const u8, count: usize) {
        // SAFETY: the parent module's.
        unsafe { run::<R, 32>(target, source, count) }
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn strided_avx2<R: Rule>(rows: &Rows, layers: &Layers) {
        // SAFETY: the parent module's.
        unsafe { strided::<R>(rows, layers) }
    }

    #[target_feature(enable = "avx2")]
    pub unsafe fn ragged_avx2<R: Rule>(rows: &Ragged) {
        for (target, source, width) in rows.rows(R::Target::SIZE) {
            // SAFETY: the parent module's. Values with vector loops have one size on both sides.
            unsafe { run::<R, 32>(target, source, width) }
        }
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vl")]
    pub unsafe fn run_avx512<R: Rule>(target: *mut u8, source: *const u8, count: usize) {
        // SAFETY: the parent module's.
        unsafe { run::<R, 64>(target, source, count) }
    }
}
