//! The fixed header, which can be verified before the length that it gives is trusted.

use std::ops::Range;

use crc32fast::hash as checksum;

use crate::{Error, Result};

pub(crate) const HEADER_LEN: usize = 20;

const MAGIC: &[u8] = b"DTP";
const VERSION: u8 = 1;

const VERSION_AT: usize = MAGIC.len();
const LENGTH_AT: Range<usize> = 4..12;
const BODY_CHECKSUM_AT: Range<usize> = 12..16;
const HEADER_CHECKSUM_AT: Range<usize> = 16..HEADER_LEN;

/// Fills in the header that `flat` has left room for.
pub(super) fn seal(flat: &mut [u8]) {
    let length = flat.len() as u64;
    let (header, body) = flat.split_at_mut(HEADER_LEN);
    header[..VERSION_AT].copy_from_slice(MAGIC);
    header[VERSION_AT] = VERSION;
    header[LENGTH_AT].copy_from_slice(&length.to_le_bytes());
    header[BODY_CHECKSUM_AT].copy_from_slice(&checksum(body).to_le_bytes());
    let (covered, own_checksum) = header.split_at_mut(HEADER_CHECKSUM_AT.start);
    own_checksum.copy_from_slice(&checksum(covered).to_le_bytes());
}

/// The length of the whole, header included.
pub(crate) fn stated_length(flat: &[u8]) -> Result<usize> {
    let header =
        flat.get(..HEADER_LEN).ok_or(Error::FlatLength { expected: HEADER_LEN, found: flat.len() })?;
    if !header.starts_with(MAGIC) {
        return Err(Error::BadFlat { reason: "it does not start with \"DTP\"" });
    }
    if header[HEADER_CHECKSUM_AT] != checksum(&header[..HEADER_CHECKSUM_AT.start]).to_le_bytes() {
        return Err(Error::BadFlat { reason: "its header fails its checksum" });
    }
    if header[VERSION_AT] != VERSION {
        return Err(Error::FlatVersion { found: header[VERSION_AT], known: VERSION });
    }
    match isize::try_from(u64::from_le(bytemuck::pod_read_unaligned(&header[LENGTH_AT])))
        .map(isize::cast_unsigned)
    {
        Ok(..HEADER_LEN) => Err(Error::BadFlat { reason: "its length leaves no room for its header" }),
        Ok(length) => Ok(length),
        Err(_) => Err(Error::Overflow { what: "the flattened type's length" }),
    }
}

pub(super) fn verified_body(flat: &[u8]) -> Result<&[u8]> {
    let expected = stated_length(flat)?;
    if flat.len() != expected {
        return Err(Error::FlatLength { expected, found: flat.len() });
    }
    let body = &flat[HEADER_LEN..];
    if flat[BODY_CHECKSUM_AT] != checksum(body).to_le_bytes() {
        return Err(Error::BadFlat { reason: "its body fails its checksum" });
    }
    Ok(body)
}
