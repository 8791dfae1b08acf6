//! The way that a piece takes, which depends on where its two buffers are.
//!
//! Only a kernel alone or a plain copy is left running. The other routes wait for the stream.

use dtpack::offload::Piece;
use dtpack::{Abi, Direction, Items};
use memmap2::MmapOptions;

use crate::Result;
use crate::device::Device;
use crate::driver::{Address, Handle};
use crate::error::with_room;
use crate::launch::{Launch, data_of, operation_of};
use crate::memory::Memory;
use crate::program::Programs;

/// Every unsafe method needs the piece's buffers to be valid, and the device's context to be current.
pub struct Route<'a> {
    pub device: &'static Device,
    pub stream: Handle,
    pub items: &'a Items<'a>,
    pub piece: &'a Piece<'a>,
    pub direction: Direction,
    /// The typed buffer's own address.
    pub typed: Address,
    pub packed: Address,
}

/// The engine's own transfer, of buffers that are both on the host and valid for it.
pub unsafe fn on_host(
    items: &Items,
    direction: Direction,
    typed: Address,
    offset: usize,
    packed: Address,
    limit: usize,
) -> Result<usize> {
    let [typed, packed] = [typed, packed].map(std::ptr::with_exposed_provenance_mut::<u8>);
    // SAFETY: the caller's promise.
    Ok(unsafe {
        match direction {
            Direction::Pack => items.pack_raw(typed, offset, packed, limit),
            Direction::Unpack => items.unpack_raw(packed, limit, typed, offset),
        }
    }?)
}

impl Route<'_> {
    pub unsafe fn run(&self, typed: Memory, packed: Memory) -> Result<()> {
        let piece = self.piece;
        // SAFETY: see the struct. Each route is taken only where the memory and the piece suit it.
        unsafe {
            if piece.op.is_none() && self.items.segment_count() == Ok(1) {
                let run = self.typed.wrapping_add_signed(piece.first_byte) + piece.bytes.start;
                let is_pageable = [typed, packed].contains(&Memory::Pageable);
                self.copy(self.direction, run, self.packed)
                    .and_then(|()| if is_pageable { self.wait() } else { Ok(()) })
            } else if typed != Memory::Device(self.device.number) {
                self.through_host_stream(|stream| {
                    self.by_engine(self.items, self.direction, self.typed, stream)
                })
            } else if !self.suits_kernels()? {
                self.through_mirror()
            } else if packed == typed || packed == Memory::Pinned {
                self.by_kernel(piece, self.direction, self.packed, packed == Memory::Pinned)
            } else {
                self.through_stage(piece, self.direction, self.packed)
            }
        }
    }

    fn suits_kernels(&self) -> Result<bool> {
        let (piece, programs) = (self.piece, Programs::of(self.piece)?);
        let can_reduce = |op| operation_of(op).is_some() && piece.datatype.dialect().abi == Abi::NATIVE;
        Ok(piece.op.is_none_or(can_reduce)
            && programs.survey(piece)?.has_only_known_numbers
            && (self.direction == Direction::Pack || programs.are_disjoint(piece)?))
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the stream is the caller's.
        unsafe { self.device.driver.wait_for_stream(self.stream) }
    }

    /// Copies the piece's length from `near` to `far` for a pack, and back for an unpack.
    unsafe fn copy(&self, direction: Direction, near: Address, far: Address) -> Result<()> {
        let (target, source) = if direction == Direction::Pack { (far, near) } else { (near, far) };
        // SAFETY: the caller gives two buffers of that length.
        unsafe { self.device.driver.copy(target, source, self.piece.bytes.len(), self.stream) }
    }

    unsafe fn by_kernel(
        &self,
        piece: &Piece,
        direction: Direction,
        packed: Address,
        is_packed_on_host: bool,
    ) -> Result<()> {
        // SAFETY: the caller gives a packed buffer that the device reaches.
        unsafe {
            Launch { piece, direction, typed: self.typed, packed, is_packed_on_host }
                .run(self.device, self.stream)
        }
    }

    unsafe fn by_engine(
        &self,
        items: &Items,
        direction: Direction,
        typed: Address,
        stream: Address,
    ) -> Result<()> {
        // SAFETY: the caller gives buffers on the host.
        unsafe {
            on_host(
                &items.allow_misaligned(),
                direction,
                typed,
                self.piece.bytes.start,
                stream,
                self.piece.bytes.len(),
            )
        }
        .map(drop)
    }

    /// Has `transfer` use `near` in place of the packed buffer `far`. What it reads of that must have arrived by then.
    unsafe fn in_place_of(
        &self,
        piece: &Piece,
        direction: Direction,
        [near, far]: [Address; 2],
        transfer: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        // SAFETY: the caller gives two buffers of the piece's length.
        unsafe {
            if direction == Direction::Unpack || piece.op.is_some() {
                self.copy(Direction::Unpack, near, far)?;
            }
            transfer()?;
            if direction == Direction::Pack { self.copy(direction, near, far) } else { Ok(()) }
        }
    }

    /// For a packed buffer that is pageable, or on another GPU.
    unsafe fn through_stage(&self, piece: &Piece, direction: Direction, packed: Address) -> Result<()> {
        // SAFETY: the stage is on the device, and has room for the piece.
        self.device.with_stage(piece.bytes.len(), self.stream, |stage| unsafe {
            self.in_place_of(piece, direction, [stage, packed], || {
                self.by_kernel(piece, direction, stage, false)
            })
        })
    }

    /// Has `transfer` use a buffer on the host in place of the packed one, once the stream has done its earlier work.
    unsafe fn through_host_stream(&self, transfer: impl FnOnce(Address) -> Result<()>) -> Result<()> {
        let mut buffer = with_room::<u8>(self.piece.bytes.len())?;
        let near = buffer.as_mut_ptr().expose_provenance();
        // SAFETY: the buffer has room for the piece, and outlives the wait.
        let done = unsafe {
            self.in_place_of(self.piece, self.direction, [near, self.packed], || {
                self.wait().and_then(|()| transfer(near))
            })
        };
        done.and(self.wait())
    }

    /// The engine does what the kernels cannot, on a copy of the typed data: it keeps overlapping runs in order, and
    /// knows every number. Where runs overlap they all get the final bytes, so those can go back in any order.
    #[cold]
    unsafe fn through_mirror(&self) -> Result<()> {
        let (piece, data) = (self.piece, data_of(self.piece));
        let length = data.end.abs_diff(data.start);
        // Only the pages with data come to exist.
        let mirror = MmapOptions::new().len(length).no_reserve_swap().map_anon();
        let mut mirror = mirror.map_err(|_| dtpack::Error::OutOfMemory { length })?;
        let typed = mirror
            .as_mut_ptr()
            .expose_provenance()
            .wrapping_sub(piece.origin)
            .wrapping_sub(data.start as usize);
        let plain = piece.datatype.items(piece.count).origin(piece.origin).allow_misaligned();
        let Some(copy) = plain.offload(Direction::Pack, 0, piece.bytes.start, piece.bytes.len())? else {
            return Ok(());
        };
        let mut values = with_room::<u8>(piece.bytes.len())?;
        let values = values.as_mut_ptr().expose_provenance();
        // SAFETY: the mirror has room for all the items, and `values` for the piece.
        unsafe {
            self.through_host_stream(|stream| {
                if piece.op.is_some() {
                    self.through_stage(&copy, Direction::Pack, values)?;
                    self.by_engine(&plain, Direction::Unpack, typed, values)?;
                }
                self.by_engine(self.items, self.direction, typed, stream)?;
                if self.direction == Direction::Unpack {
                    self.by_engine(&plain, Direction::Pack, typed, values)?;
                    self.through_stage(&copy, Direction::Unpack, values)?;
                }
                Ok(())
            })
        }
    }
}
