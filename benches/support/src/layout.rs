//! A layout said twice: as a datatype, and as the loop that a programmer would write instead.
//!
//! The loops are compiled as C's would be: no bounds checks, and a constant width wherever the layout fixes
//! one. They share nothing with the engine, so they also say which bytes are right.

use dtpack::{Datatype, Items};

use crate::Buffer;

/// What a loop does with each run. The pointers are the typed buffer and the stream.
pub(crate) enum Job<'a> {
    Visit(&'a mut dyn FnMut(usize, usize)),
    Pack(*const u8, *mut u8),
    Unpack(*mut u8, *const u8),
    SumF64(*mut u8, *const u8),
}

impl Job<'_> {
    /// # Safety
    /// The run lies in the typed buffer, and the stream has `length` more bytes.
    #[inline(always)]
    pub unsafe fn run(&mut self, offset: usize, length: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Job::Visit(visit) => visit(offset, length),
                Job::Pack(typed, stream) => {
                    stream.copy_from_nonoverlapping(typed.add(offset), length);
                    *stream = stream.add(length);
                }
                Job::Unpack(typed, stream) => {
                    stream.copy_to_nonoverlapping(typed.add(offset), length);
                    *stream = stream.add(length);
                }
                Job::SumF64(typed, stream) => {
                    let (sums, terms) = (typed.add(offset).cast::<f64>(), stream.cast::<f64>());
                    for i in 0..length / 8 {
                        let sum = sums.add(i).read_unaligned() + terms.add(i).read_unaligned();
                        sums.add(i).write_unaligned(sum);
                    }
                    *stream = stream.add(length);
                }
            }
        }
    }
}

/// Makes a [`Layout`] of a type, a count and a loop that says `run!(offset, length)` for each run of bytes.
/// The loop is compiled once for each job, and must name the same runs every time.
macro_rules! layout {
    ($datatype:expr, $count:expr, |$run:ident| $body:expr) => {{
        use $crate::layout::Job;
        Ok($crate::Layout::new($datatype, $count, Box::new(move |job| match job {
            Job::Visit(visit) => layout!(@ Job::Visit(visit), $run, $body),
            Job::Pack(typed, stream) => layout!(@ Job::Pack(typed, stream), $run, $body),
            Job::Unpack(typed, stream) => layout!(@ Job::Unpack(typed, stream), $run, $body),
            Job::SumF64(typed, stream) => layout!(@ Job::SumF64(typed, stream), $run, $body),
        })))
    }};
    (@ $job:expr, $run:ident, $body:expr) => {{
        let mut job = $job;
        macro_rules! $run {
            ($offset:expr, $length:expr) => {{
                let (offset, length) = ($offset, $length);
                // SAFETY: `Layout` measured these runs, and checks the buffers before it starts a job.
                unsafe { job.run(offset, length) }
            }};
        }
        $body
    }};
}
pub(crate) use layout;

/// Some items of a datatype, with a hand-written loop over the same bytes.
pub struct Layout {
    /// The type of one item.
    pub datatype: Datatype,
    /// The number of items.
    pub count: usize,
    span: usize,
    size: usize,
    by_hand: Box<dyn Fn(Job)>,
}

impl Layout {
    pub(crate) fn new(datatype: Datatype, count: usize, by_hand: Box<dyn Fn(Job)>) -> Self {
        let (mut span, mut size) = (0, 0);
        by_hand(Job::Visit(&mut |offset, length| {
            span = span.max(offset + length);
            size += length;
        }));
        Self { datatype, count, span, size, by_hand }
    }

    /// All the items.
    #[inline]
    pub fn items(&self) -> Items<'_> {
        self.datatype.items(self.count)
    }

    /// The length of the stream.
    pub fn size(&self) -> usize {
        self.size
    }

    /// A typed buffer and a stream of the right lengths, both full of noise.
    pub fn buffers(&self) -> (Buffer, Buffer) {
        (Buffer::noise(self.span, 0), Buffer::noise(self.size, 1))
    }

    /// Calls `visit` with the offset and length of each run. Runs that touch are not merged.
    pub fn visit(&self, mut visit: impl FnMut(usize, usize)) {
        (self.by_hand)(Job::Visit(&mut visit));
    }

    /// Packs with the hand-written loop.
    #[inline]
    pub fn pack_by_hand(&self, typed: &[u8], packed: &mut [u8]) {
        self.check(typed, packed);
        (self.by_hand)(Job::Pack(typed.as_ptr(), packed.as_mut_ptr()));
    }

    /// Unpacks with the hand-written loop.
    #[inline]
    pub fn unpack_by_hand(&self, packed: &[u8], typed: &mut [u8]) {
        self.check(typed, packed);
        (self.by_hand)(Job::Unpack(typed.as_mut_ptr(), packed.as_ptr()));
    }

    /// Adds the stream to a layout of `f64`, with the hand-written loop.
    #[inline]
    pub fn sum_by_hand(&self, packed: &[u8], typed: &mut [u8]) {
        self.check(typed, packed);
        (self.by_hand)(Job::SumF64(typed.as_mut_ptr(), packed.as_ptr()));
    }

    /// The right stream for `typed`.
    pub fn packed(&self, typed: &[u8]) -> Vec<u8> {
        let mut packed = vec![0; self.size];
        self.pack_by_hand(typed, &mut packed);
        packed
    }

    /// What `typed` should hold once `packed` is unpacked into it.
    pub fn unpacked(&self, packed: &[u8], typed: &[u8]) -> Vec<u8> {
        let mut typed = typed.to_vec();
        self.unpack_by_hand(packed, &mut typed);
        typed
    }

    #[inline]
    fn check(&self, typed: &[u8], packed: &[u8]) {
        assert!(typed.len() >= self.span && packed.len() >= self.size, "a buffer is too short");
    }
}
