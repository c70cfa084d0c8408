//! Decodes EAC, which is also ETC2's alpha. texture2ddecoder reads an EAC block's selectors in the
//! wrong byte order, and on a 32-bit platform loses a third of those of an alpha block.

/// The first four steps of each table. The other four mirror them around -1/2.
const STEPS_DOWN: [[i32; 4]; 16] = [
    [-3, -6, -9, -15],
    [-3, -7, -10, -13],
    [-2, -5, -8, -13],
    [-2, -4, -6, -13],
    [-3, -6, -8, -12],
    [-3, -7, -9, -11],
    [-4, -7, -8, -11],
    [-3, -5, -8, -11],
    [-2, -6, -8, -10],
    [-2, -5, -8, -10],
    [-2, -4, -8, -10],
    [-2, -5, -7, -10],
    [-3, -4, -7, -10],
    [-1, -2, -3, -10],
    [-4, -6, -8, -9],
    [-3, -5, -7, -9],
];

/// The values of one channel, row by row. To 8 bits, a channel of 11 is coded like the alpha.
pub(super) fn decode_block(block: &[u8; 8]) -> [u8; 16] {
    let (base, multiplier) = (i32::from(block[0]), i32::from(block[1] >> 4));
    let (steps, selectors) = (STEPS_DOWN[usize::from(block[1] & 15)], u64::from_be_bytes(*block));
    std::array::from_fn(|at| {
        // Selectors have three bits, and go down each column from the highest bits on.
        let place = at % 4 * 4 + at / 4;
        let selector = (selectors >> (45 - 3 * place) & 7) as usize;
        let step = if selector < 4 { steps[selector] } else { -1 - steps[selector - 4] };
        (base + multiplier * step).clamp(0, 255) as u8
    })
}
