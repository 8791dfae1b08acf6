//! Why a transfer failed.

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a transfer failed. Only after [`Error::Driver`] may a buffer have changed.
///
/// ```
/// let error = dtpack_cuda::Error::Driver { call: "cuMemAlloc_v2", code: 2, cause: "out of memory" };
/// assert_eq!(error.to_string(), "cuMemAlloc_v2 failed with CUDA error 2: out of memory");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] dtpack::Error),

    #[error("{call} failed with CUDA error {code}: {cause}")]
    Driver { call: &'static str, code: i32, cause: &'static str },

    #[error("a CUDA stream was given, but libcuda.so.1 is missing or is older than CUDA 11")]
    NoDriver,

    #[error("the type's addresses lie partly on a GPU and partly elsewhere")]
    MixedMemory,

    #[error("{0} is not supported in a GPU's memory")]
    Unsupported(&'static str),
}

/// An empty vector with room for so many entries.
pub(crate) fn with_room<T>(length: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    grow(&mut list, length).map(|()| list)
}

pub(crate) fn grow<T>(list: &mut Vec<T>, length: usize) -> Result<()> {
    Ok(list.try_reserve(length).map_err(|_| dtpack::Error::OutOfMemory { length })?)
}
