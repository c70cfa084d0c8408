//! The URIs of buffers and images.

use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

pub(super) fn to_path(uri: &str) -> Vec<u8> {
    percent_decode_str(uri).collect()
}

/// The bytes of a `data:` URI, or `None` for another kind.
pub(super) fn inline_bytes(uri: &str) -> Option<Result<Temporary<u8>>> {
    let (kind, body) = uri.strip_prefix("data:")?.split_once(',')?;
    Some(if kind.ends_with(";base64") {
        from_base64(body)
    } else {
        percent_decode_str(body).gather_temporary()
    })
}

fn from_base64(text: &str) -> Result<Temporary<u8>> {
    let config =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let mut bytes = Temporary::from(memory::zeroed(base64::decoded_len_estimate(text.len()))?);
    let length = GeneralPurpose::new(&base64::alphabet::STANDARD, config)
        .decode_slice(text, &mut bytes)
        .map_err(|error| Error::malformed(format!("its base64 is damaged: {error}")))?;
    bytes.truncate(length);
    Ok(bytes)
}
