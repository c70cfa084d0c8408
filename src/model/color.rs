//! Colour spaces.

/// What the numbers of a colour mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// What a screen is given, as in most image files.
    #[default]
    Srgb,
    /// Amounts of light, or data that is no colour.
    Linear,
}

impl ColorSpace {
    /// The same colour in another space.
    pub(crate) fn convert(self, color: [f32; 3], to: Self) -> [f32; 3] {
        match (self, to) {
            (Self::Srgb, Self::Linear) => color.map(srgb_to_linear),
            (Self::Linear, Self::Srgb) => color.map(linear_to_srgb),
            _ => color,
        }
    }
}

/// Converts one channel. It works in doubles, which keep white at exactly 1.
pub(crate) fn srgb_to_linear(value: f32) -> f32 {
    let value = f64::from(value);
    let linear = if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    (linear as f32).min(f32::MAX)
}

fn linear_to_srgb(value: f32) -> f32 {
    let value = f64::from(value);
    (if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 })
        as f32
}
