//! The names and the ranges that colours have in PLY files.

use crate::assemble::ArrayType;

/// The names of red, green, blue and alpha.
pub(super) const CHANNELS: [&[&str]; 4] = [
    &["red", "diffuse_red", "r"],
    &["green", "diffuse_green", "g"],
    &["blue", "diffuse_blue", "b"],
    &["alpha", "diffuse_alpha", "a"],
];

/// Float colours may pass 1, as those of a lit scan do. A file that goes to 255 is never this dark.
const BRIGHTEST_FLOAT: f64 = 16.0;

/// The value that stands for 1, given the greatest of all. Some files go only to 255 in any type.
pub(super) fn full_scale(kind: ArrayType, greatest: f64) -> f64 {
    match kind {
        ArrayType::F32 | ArrayType::F64 if greatest <= BRIGHTEST_FLOAT => 1.0,
        ArrayType::I16 | ArrayType::U16 | ArrayType::I32 | ArrayType::U32 if greatest > 255.0 => {
            65535.0
        }
        _ => 255.0,
    }
}
