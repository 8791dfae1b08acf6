//! The entry points: a stream, the transfers on it, and their events.

use std::ffi::c_void;

use dtpack::{Direction, Items};

use crate::device::Device;
use crate::driver::{Address, Driver, Handle, NOT_READY, driver};
use crate::launch::data_of;
use crate::memory::Memory;
use crate::routes::{Route, on_host};
use crate::{Error, Result};

const WITHOUT_TIMING: u32 = 2;

/// The CUDA stream on which transfers take their turn. See [the crate](crate) for an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stream(Option<Handle>);

/// A transfer that may still be running.
#[must_use = "the transfer may still be running"]
pub struct Transfer {
    bytes: usize,
    running_on: Option<(&'static Device, Handle)>,
}

/// The end of a [`Transfer`], which later work on its stream does not delay.
///
/// ```
/// use dtpack::Datatype;
/// use dtpack_cuda::Stream;
///
/// let (byte, mut copy) = (Datatype::of::<u8>(), 0);
/// // SAFETY: each side is one byte, which outlives the transfer.
/// let event = unsafe { Stream::OWN.pack(&byte.items(1), &7, 0, &mut copy, 1)? }.event()?;
/// while !event.is_complete()? {}
/// assert_eq!(copy, 7);
/// # Ok::<(), dtpack_cuda::Error>(())
/// ```
pub struct Event(Option<(&'static Driver, Handle)>);

impl Stream {
    /// CUDA's legacy default stream.
    pub const DEFAULT: Self = Self(Some(Handle(0)));

    /// A stream of this crate's own, on whichever GPU has the buffers. Its work waits for the default stream's.
    pub const OWN: Self = Self(None);

    /// A `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// It must be a live stream of a primary context, for as long as the result and its transfers are used.
    pub unsafe fn from_raw(stream: *mut c_void) -> Self {
        Self(Some(Handle(stream.expose_provenance())))
    }

    /// Does what [`Items::pack_raw`] would, after the stream's earlier work, with buffers in any kind of memory.
    ///
    /// # Errors
    /// Those of that function, the driver's, and [`Error::Unsupported`] for external32 in a GPU's memory.
    ///
    /// # Safety
    /// As for that function, until the transfer is complete.
    pub unsafe fn pack(
        self,
        items: &Items,
        base: *const u8,
        offset: usize,
        packed: *mut u8,
        limit: usize,
    ) -> Result<Transfer> {
        // SAFETY: the caller's promise.
        unsafe {
            self.transfer(
                items,
                Direction::Pack,
                base.expose_provenance(),
                offset,
                packed.expose_provenance(),
                limit,
            )
        }
    }

    /// The same for [`Items::unpack_raw`].
    ///
    /// # Errors
    /// As for [`Self::pack`].
    ///
    /// # Safety
    /// As for that function, until the transfer is complete.
    pub unsafe fn unpack(
        self,
        items: &Items,
        packed: *const u8,
        length: usize,
        base: *mut u8,
        offset: usize,
    ) -> Result<Transfer> {
        // SAFETY: the caller's promise.
        unsafe {
            self.transfer(
                items,
                Direction::Unpack,
                base.expose_provenance(),
                offset,
                packed.expose_provenance(),
                length,
            )
        }
    }

    unsafe fn transfer(
        self,
        items: &Items,
        direction: Direction,
        typed: Address,
        offset: usize,
        packed: Address,
        limit: usize,
    ) -> Result<Transfer> {
        let on_host = || {
            self.wait_from_host()?;
            // SAFETY: the caller's promise, and both buffers are on the host.
            let bytes = unsafe { on_host(items, direction, typed, offset, packed, limit) }?;
            Ok(Transfer { bytes, running_on: None })
        };
        let first_byte = typed.wrapping_add_signed(items.first_byte_offset());
        let typed_memory = Memory::at(first_byte)?;
        let number = match (typed_memory, Memory::at(packed)?) {
            (Memory::Device(number), _) | (_, Memory::Device(number)) => number,
            _ => return on_host(),
        };
        let Some(piece) = items.offload(direction, typed, offset, limit)? else {
            return Ok(Transfer { bytes: 0, running_on: None });
        };
        if piece.converts && typed_memory == Memory::Device(number) {
            return Err(Error::Unsupported("external32"));
        } else if typed == 0 {
            let (data, is_here) = (data_of(&piece), |memory| memory == Memory::Device(number));
            for end in [data.start, data.end - 1] {
                (is_here(Memory::at(piece.origin.wrapping_add_signed(end))?) == is_here(typed_memory))
                    .ok_or(Error::MixedMemory)?;
            }
        }
        let (device, bytes) = (Device::numbered(number)?, piece.bytes.len());
        let (stream, _entered) = (self.0.unwrap_or(device.own_stream), device.enter()?);
        // SAFETY: the caller's promise, and the context is current.
        unsafe {
            Route { device, stream, items, piece: &piece, direction, typed, packed }
                .run(typed_memory, Memory::of(packed, bytes)?)
        }?;
        Ok(Transfer { bytes, running_on: Some((device, stream)) })
    }

    /// Earlier work on the stream may be writing buffers on the host.
    fn wait_from_host(self) -> Result<()> {
        let (stream, mut context) = (self.0.unwrap_or_default(), Handle(0));
        // SAFETY: see `from_raw`. The default stream exists only while a context is current.
        unsafe {
            match driver() {
                None if stream != Handle(0) => Err(Error::NoDriver),
                Some(driver) if stream != Handle(0) => driver.wait_for_stream(stream),
                Some(driver)
                    if self == Self::DEFAULT
                        && driver.current_context(&mut context).is_ok()
                        && context != Handle(0) =>
                {
                    driver.wait_for_stream(stream)
                }
                _ => Ok(()),
            }
        }
    }
}

impl Transfer {
    /// The bytes of the stream that it moves.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether it was left on the stream. If not, it is complete.
    pub fn may_be_running(&self) -> bool {
        self.running_on.is_some()
    }

    /// Waits for it, and for all else on its stream.
    ///
    /// # Errors
    /// The driver's, which may come from any earlier work on that GPU.
    pub fn wait(&self) -> Result<()> {
        let Some((device, stream)) = self.running_on else { return Ok(()) };
        let _entered = device.enter()?;
        // SAFETY: see `Stream::from_raw`.
        unsafe { device.driver.wait_for_stream(stream) }
    }

    /// An event for its end, if nothing has been put on the stream since.
    ///
    /// # Errors
    /// The driver's.
    pub fn event(&self) -> Result<Event> {
        let Some((device, stream)) = self.running_on else { return Ok(Event(None)) };
        let (_entered, mut handle) = (device.enter()?, Handle(0));
        // SAFETY: the event is made in the stream's context.
        unsafe {
            device.driver.create_event(&mut handle, WITHOUT_TIMING)?;
            let event = Event(Some((device.driver, handle)));
            device.driver.record_event(handle, stream).map(|()| event)
        }
    }
}

impl Event {
    /// Whether the transfer has ended.
    ///
    /// # Errors
    /// As for [`Transfer::wait`].
    pub fn is_complete(&self) -> Result<bool> {
        // SAFETY: the event is alive.
        match self.0.map_or(Ok(()), |(driver, event)| unsafe { driver.query_event(event) }) {
            Err(Error::Driver { code: NOT_READY, .. }) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Waits until it has.
    ///
    /// # Errors
    /// As for [`Transfer::wait`].
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.0.map_or(Ok(()), |(driver, event)| unsafe { driver.wait_for_event(event) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is this value's own.
        let _ = self.0.map(|(driver, event)| unsafe { driver.destroy_event(event) });
    }
}
