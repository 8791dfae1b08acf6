//! A GPU's primary context, which is the one that CUDA's runtime uses, with this crate's kernels and memory there.

use std::ffi::{CString, c_int};
use std::sync::{Mutex, OnceLock, PoisonError};

use dtpack_cuda_kernels::KERNELS;

use crate::driver::{Address, Driver, Handle, driver};
use crate::{Error, Result};

pub const PTX: &str = concat!(include_str!("kernels.ptx"), "\0");

const MOST_DEVICES: usize = 64;
const NON_BLOCKING: u32 = 1;

/// A larger staging buffer is freed after its transfer.
const LARGEST_KEPT_STAGE: usize = 256 << 20;

pub struct Device {
    pub driver: &'static Driver,
    pub number: usize,
    context: Handle,
    pub kernels: Vec<Handle>,
    /// For callers without a stream. It waits for the default stream, where they have most likely made their data.
    pub own_stream: Handle,
    /// Tables go up on this one, so that they wait for nobody's work.
    uploads: Handle,
    stage: Mutex<Option<Allocation>>,
}

/// Makes a context current until it is dropped.
pub struct Entered(&'static Driver);

impl Entered {
    fn new(driver: &'static Driver, context: Handle) -> Result<Self> {
        // SAFETY: the context is retained for good.
        unsafe { driver.push_context(context) }.map(|()| Self(driver))
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: this thread has pushed one.
        let _ = unsafe { self.0.pop_context(&mut Handle(0)) };
    }
}

impl Device {
    pub fn numbered(number: usize) -> Result<&'static Self> {
        static DEVICES: [OnceLock<Device>; MOST_DEVICES] = [const { OnceLock::new() }; _];
        static OPENING: Mutex<()> = Mutex::new(());
        let slot = DEVICES.get(number).ok_or(Error::Unsupported("a GPU numbered above 63"))?;
        if let Some(device) = slot.get() {
            return Ok(device);
        }
        let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
        slot.get().map_or_else(|| Self::open(number).map(|device| slot.get_or_init(|| device)), Ok)
    }

    #[cold]
    fn open(number: usize) -> Result<Self> {
        let (driver, mut device) = (driver().ok_or(Error::NoDriver)?, 0);
        let [mut context, mut module, mut own_stream, mut uploads] = [Handle(0); 4];
        let mut kernels = vec![Handle(0); KERNELS.len()];
        // SAFETY: each call gets what the one before has made, in its context. The PTX ends with a zero.
        unsafe {
            driver.device(&mut device, number as c_int)?;
            driver.primary_context(&mut context, device)?;
            let _entered = Entered::new(driver, context)?;
            driver.load_module(&mut module, PTX.as_ptr())?;
            for (function, kernel) in kernels.iter_mut().zip(KERNELS) {
                driver.function(function, module, CString::new(kernel.name).unwrap_or_default().as_ptr())?;
            }
            driver.create_stream(&mut own_stream, 0)?;
            driver.create_stream(&mut uploads, NON_BLOCKING)?;
        }
        Ok(Self { driver, number, context, kernels, own_stream, uploads, stage: Mutex::default() })
    }

    pub fn enter(&self) -> Result<Entered> {
        Entered::new(self.driver, self.context)
    }

    /// The device's context must be current, here and below.
    fn allocate(&self, bytes: usize) -> Result<Allocation> {
        let mut address = 0;
        // SAFETY: any size may be asked for.
        unsafe { self.driver.allocate(&mut address, bytes) }?;
        Ok(Allocation { driver: self.driver, context: self.context, address, bytes })
    }

    /// Any stream can use the result at once.
    pub fn upload(&self, words: &[u64]) -> Result<Allocation> {
        let copy = self.allocate(size_of_val(words))?;
        // SAFETY: both sides have these bytes, until the wait is over.
        unsafe {
            self.driver.copy(copy.address, words.as_ptr().expose_provenance(), copy.bytes, self.uploads)?;
            self.driver.wait_for_stream(self.uploads)?;
        }
        Ok(copy)
    }

    /// Lends a buffer of at least so many `bytes` to `work` on `stream`, and waits for that stream.
    pub fn with_stage(
        &self,
        bytes: usize,
        stream: Handle,
        work: impl FnOnce(Address) -> Result<()>,
    ) -> Result<()> {
        let kept = || self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = kept().take().filter(|stage| stage.bytes >= bytes);
        let room = if bytes > LARGEST_KEPT_STAGE { bytes } else { bytes.next_power_of_two() };
        let stage = earlier.map_or_else(|| self.allocate(room), Ok)?;
        let done = work(stage.address);
        // SAFETY: the stream is the caller's. Even after a failure, some of the work may be running.
        let waited = unsafe { self.driver.wait_for_stream(stream) };
        if stage.bytes <= LARGEST_KEPT_STAGE {
            let _replaced = kept().replace(stage);
        }
        done.and(waited)
    }
}

pub struct Allocation {
    driver: &'static Driver,
    context: Handle,
    pub address: Address,
    bytes: usize,
}

impl Drop for Allocation {
    /// The driver first waits for the kernels that are running, which may be reading the memory.
    fn drop(&mut self) {
        // SAFETY: the memory is this allocation's. When the process is ending, the driver refuses.
        let _ = Entered::new(self.driver, self.context)
            .and_then(|_entered| unsafe { self.driver.free(self.address) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ptx_was_made_from_these_sources() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/src")).unwrap();
        let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        let sources: Vec<u8> = files.iter().flat_map(|file| std::fs::read(file).unwrap()).collect();
        let first_line = PTX.lines().next().unwrap();
        assert!(first_line.ends_with(&format!(" {}.", crc32fast::hash(&sources))), "run cuda/build-kernels");
    }
}
