//! Limits how much one step of an upload sends.

/// The bytes that a step may still send.
pub(super) struct Allowance {
    pub(super) bytes: usize,
}

impl Allowance {
    pub(super) const UNLIMITED: Self = Self { bytes: usize::MAX };

    /// Takes up to `wanted` rows and returns their number. The last may pass the allowance, so that
    /// every step gets on.
    pub(super) fn take_rows(&mut self, row_bytes: usize, wanted: usize) -> usize {
        let rows = wanted.min(self.bytes.div_ceil(row_bytes.max(1)));
        self.bytes = self.bytes.saturating_sub(rows * row_bytes);
        rows
    }
}
