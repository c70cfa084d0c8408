//! Decodes images and compressed blocks, and makes their mip levels.

#[cfg_attr(not(feature = "basis"), path = "no_basis.rs")]
mod basis;
mod blocks;
mod containers;
mod decode;
mod decoded;
mod eac;
mod export;
mod jpeg;
mod ktx2;
mod parts;
mod pcx;
mod png;
mod raster;
mod resize;
mod rgba;
mod transcode;

pub(crate) use containers::container_ending;
pub(crate) use decode::{decode, outline};
pub(crate) use decoded::check_size;
pub(crate) use pcx::is_pcx;
pub(crate) use raster::{is_tiff, is_webp};
pub(crate) use resize::resize;
pub(crate) use rgba::widen;
pub use rgba::{Mips, level_sizes};
