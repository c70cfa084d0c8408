//! The names and the ranges that colours have in PLY files.

use crate::assemble::ArrayType;

/// The names of red, green, blue and alpha.
pub(super) const CHANNELS: [&[&str]; 4] = [
    &["red", "diffuse_red", "r"],
    &["green", "diffuse_green", "g"],
    &["blue", "diffuse_blue", "b"],
    &["alpha", "diffuse_alpha", "a"],
];

/// The value that stands for 1 in a channel, given the greatest of all. Some files go only to 255 in
/// any type.
pub(super) fn full_scale(channel: usize, kind: ArrayType, greatest: f64) -> f64 {
    // Float colours may pass 1, as those of a lit scan do, and a file that goes to 255 is never
    // as dark as 16. Alpha passes 1 only by rounding.
    let float_limit = if channel < 3 { 16.0 } else { 2.0 };
    match kind {
        ArrayType::F32 | ArrayType::F64 if greatest < float_limit => 1.0,
        ArrayType::I16 | ArrayType::U16 | ArrayType::I32 | ArrayType::U32 if greatest > 255.0 => {
            65535.0
        }
        _ => 255.0,
    }
}
