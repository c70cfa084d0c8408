//! Parsers for the kinds of number that the flags of several commands take.

use std::str::FromStr;

pub fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f32| value.is_finite() && *value > 0.0)
        .ok_or("expected a positive number")
}

pub fn finite<T: FromStr + Copy + Into<f64>>(text: &str) -> Result<T, &'static str> {
    text.parse().ok().filter(|&value: &T| value.into().is_finite()).ok_or("expected a number")
}

pub fn hexadecimal(text: &str) -> Result<u32, &'static str> {
    u32::from_str_radix(text.to_lowercase().trim_start_matches("0x"), 16)
        .map_err(|_| "expected up to 8 hex digits")
}
