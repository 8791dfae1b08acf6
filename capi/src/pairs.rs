//! The segments of a type that is made of one kind of pair with padding.
//!
//! MPICH steps through a segment by its basic type's extent, so such pairs must not share a segment even if they touch.

use std::mem::MaybeUninit;

use dtpack::{Abi, Datatype, Element, Items, Result, Segment};

#[derive(Clone, Copy)]
pub(crate) struct PaddedPairs {
    size: usize,
    /// The value's bytes, if padding follows it. Each pair then has two segments.
    lone_value: Option<usize>,
}

impl PaddedPairs {
    #[inline(always)]
    pub fn of(datatype: &Datatype) -> Option<Self> {
        use Element::*;
        let is_pair = |element: &Element| matches!(element, ShortInt | LongInt | DoubleInt | LongDoubleInt);
        datatype.elements().next().filter(is_pair).and_then(|pair| Self::only(datatype, pair))
    }

    #[cold]
    fn only(datatype: &Datatype, pair: Element) -> Option<Self> {
        let size = Abi::NATIVE.size_of(pair);
        let is_padded = !size.is_multiple_of(Abi::NATIVE.align_of(pair));
        let lone_value = (pair == Element::ShortInt).then_some(2);
        (is_padded && datatype.elements().count() == 1).then_some(Self { size, lone_value })
    }

    /// The whole segments in so many `bytes` of the stream.
    pub fn segments_within(self, bytes: usize) -> usize {
        let pairs = bytes / self.size;
        self.lone_value.map_or(pairs, |value| 2 * pairs + usize::from(bytes % self.size >= value))
    }

    /// Where `segment` starts in the stream.
    pub fn start_of(self, segment: usize) -> usize {
        self.lone_value.map_or(segment * self.size, |value| segment / 2 * self.size + segment % 2 * value)
    }

    /// Fills `out` with the segments from number `first`, which must exist.
    #[cold]
    pub fn fill(
        self,
        items: Items,
        first: usize,
        base: usize,
        out: &mut [MaybeUninit<Segment>],
    ) -> Result<()> {
        let bytes = self.start_of(first)..self.start_of(first + out.len());
        let (mut merged, mut rest) = (items.fill_segments_in(bytes, base, out)?.len(), Segment::default());
        // The merged segments are fewer, so they can be cut up in place from the last.
        for index in (0..out.len()).rev() {
            if rest.len == 0 {
                merged -= 1;
                // SAFETY: so many entries were filled.
                rest = unsafe { out[merged].assume_init() };
            }
            let len = self.start_of(first + index + 1) - self.start_of(first + index);
            rest.len -= len;
            out[index].write(Segment { offset: rest.offset.wrapping_add_unsigned(rest.len), len });
        }
        Ok(())
    }
}
