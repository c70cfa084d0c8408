//! What every other part needs: errors, warnings, limits, memory, threads, text and Zstandard.

pub(crate) mod error;
pub(crate) mod limits;
pub(crate) mod memory;
pub(crate) mod meshopt;
pub(crate) mod order;
pub(crate) mod parallel;
pub(crate) mod sets;
pub(crate) mod text;
pub(crate) mod warning;
pub(crate) mod zstandard;
