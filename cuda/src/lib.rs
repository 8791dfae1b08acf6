//! Packs and unpacks [dtpack](dtpack)'s datatypes in the memory of NVIDIA GPUs.
//!
//! A [`Stream`] takes any [`Items`](dtpack::Items), with their pieces and reductions, and buffers in device, managed,
//! pinned or pageable memory. Building needs no CUDA toolkit. The driver is loaded at run time, and without one all
//! memory is the host's:
//!
//! ```
//! use dtpack::Datatype;
//! use dtpack_cuda::Stream;
//!
//! let column = Datatype::vector(2, 1, 3, &Datatype::of::<i32>())?;
//! let (matrix, mut packed) = ([1, 2, 3, 4, 5, 6], [0; 2]);
//! // SAFETY: both arrays have the bytes that are named, and outlive the wait. They might as well be on a GPU.
//! let transfer = unsafe { Stream::DEFAULT.pack(&column.items(1), matrix.as_ptr().cast(), 0, packed.as_mut_ptr().cast(), 8)? };
//! transfer.wait()?;
//! assert_eq!((transfer.bytes(), packed), (8, [1, 4]));
//! # Ok::<(), dtpack_cuda::Error>(())
//! ```

mod compile;
mod device;
mod driver;
mod error;
mod launch;
mod memory;
mod program;
mod routes;
mod stream;

pub use driver::has_driver;
pub use error::{Error, Result};
pub use memory::is_on_device;
pub use stream::{Event, Stream, Transfer};
