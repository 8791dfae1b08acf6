//! Memory whose place within a page is the same in every run, so that timings repeat.

use std::ops::{Deref, DerefMut};

const PAGE: usize = 4096;

/// Bytes that start on a cache line.
pub struct Buffer {
    storage: Vec<u8>,
    start: usize,
}

impl Buffer {
    /// Random bytes. Buffers with different `number`s differ, and start at different places in a page.
    pub fn noise(length: usize, number: u8) -> Self {
        let mut storage = vec![0; length + 2 * PAGE];
        let start = storage.as_ptr().align_offset(PAGE) + usize::from(number) * 21 * 64 % PAGE;
        storage.truncate(start + length);
        fastrand::Rng::with_seed(number.into()).fill(&mut storage[start..]);
        Self { storage, start }
    }

    /// Replaces the contents with whole numbers from 1 to 50, whose sums are exact in every type.
    pub fn with_numbers<T: bytemuck::Pod + From<i8>>(mut self) -> Self {
        for number in bytemuck::cast_slice_mut::<_, T>(&mut self) {
            *number = T::from((bytemuck::bytes_of(number)[0] % 50 + 1) as i8);
        }
        self
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.storage[self.start..]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..]
    }
}
