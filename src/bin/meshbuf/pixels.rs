//! What the block encoders are given.

pub type Pixel = [u8; 4];

/// What an image holds, which decides its format within a family.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Normals,
    WithAlpha,
    Grey,
    /// Values that have nothing to do with each other, one in each channel.
    Channels,
    Color,
}
