//! Transfers that may involve an NVIDIA GPU, and their requests. Only the feature `cuda` builds this.

use dtpack::{Datatype, Direction, Items};
use dtpack_cuda::{Event, Stream, is_on_device};

use crate::ending::{Ending, NULL_REQUEST, stale_request};
use crate::fault::{Fault, Outcome};
use crate::table::Table;
use crate::transfer::Transfer;

static REQUESTS: Table<Event, 32> = Table::new();

/// Gives the bytes that the transfer moves.
///
/// # Safety
/// The buffers and the stream must keep the C contract until the transfer is complete.
pub unsafe fn run(transfer: Transfer, items: &Items, ending: Ending) -> Outcome<usize> {
    let Transfer { typed, offset, packed, length, .. } = transfer;
    let (typed, packed) = (typed.cast_mut().cast(), packed.cast_mut().cast());
    // SAFETY: the caller's promise.
    let running = unsafe {
        let stream = match ending {
            Ending::Stream(stream) => Stream::from_raw(stream.read_unaligned()),
            _ => Stream::OWN,
        };
        match transfer.direction {
            Direction::Pack => stream.pack(items, typed, offset, packed, length),
            Direction::Unpack => stream.unpack(items, packed, length, typed, offset),
        }
    }?;
    match ending {
        Ending::Stream(_) => {}
        Ending::Return => running.wait()?,
        Ending::Request(request) => {
            let handle = if running.may_be_running() { REQUESTS.insert(running.event()?) } else { None };
            if handle.is_none() {
                running.wait()?;
            }
            request.set(handle.unwrap_or(NULL_REQUEST))?;
        }
    }
    Ok(running.bytes())
}

/// Whether the request is complete, in which case it is freed. So is one that has failed.
pub fn progress(request: u64, waits: bool) -> Outcome<bool> {
    // SAFETY: by the C contract, no other thread frees the request meanwhile.
    let event = unsafe { REQUESTS.get(request) }.ok_or_else(|| stale_request(request))?;
    let outcome = if waits { event.wait().map(|()| true) } else { event.is_complete() };
    if outcome != Ok(false) {
        REQUESTS.remove(request);
    }
    Ok(outcome?)
}

pub fn free_requests() {
    REQUESTS.clear();
}

/// For a function that only the processor can serve.
pub fn require_host(typed: *const u8, datatype: &Datatype) -> Outcome {
    match is_on_device(typed.wrapping_offset(datatype.items(1).first_byte_offset()))? {
        true => Err(Fault::Unsupported("GPU memory")),
        false => Ok(()),
    }
}
