//! Encodes ETC and EAC blocks. Colours are ETC1, which every decoder of ETC2 reads too.

use crate::pixels::{Content, Pixel};
use basisu::etc::tables::EAC_MODIFIER_TABLE;
use basisu::fastenc::etc1f::{PackEtc1State, pack_etc1};
use meshbuf::BlockFormat;
use std::io::{self, Write};

pub fn format(content: Content) -> BlockFormat {
    match content {
        Content::Normals => BlockFormat::EacRg,
        Content::WithAlpha => BlockFormat::Etc2Rgba,
        Content::Grey => BlockFormat::EacR,
        Content::Channels | Content::Color => BlockFormat::Etc1,
    }
}

/// Writes the blocks of one level.
pub fn encode(
    pixels: &[Pixel],
    size: [u32; 2],
    content: Content,
    out: &mut impl Write,
) -> io::Result<()> {
    let ([width, height], mut state) = (size.map(|side| side as usize), PackEtc1State::new());
    for top in (0..height).step_by(4) {
        for left in (0..width).step_by(4) {
            // A block that passes the edge repeats it.
            let block: [Pixel; 16] = std::array::from_fn(|at| {
                pixels[(top + at / 4).min(height - 1) * width + (left + at % 4).min(width - 1)]
            });
            let mut colors = || {
                let mut packed = [0; 8];
                pack_etc1(&mut packed, &block, &mut state);
                packed
            };
            let channel = |number: usize| eac_block(block.map(|pixel| pixel[number]));
            match content {
                Content::Normals => out.write_all([channel(0), channel(1)].as_flattened())?,
                Content::WithAlpha => out.write_all([channel(3), colors()].as_flattened())?,
                Content::Grey => out.write_all(&channel(0))?,
                Content::Channels | Content::Color => out.write_all(&colors())?,
            }
        }
    }
    Ok(())
}

/// One channel of a block, given row by row. The crate that encodes ETC1 keeps its EAC encoder private.
///
/// A value is a base, plus a multiple of one of the eight steps of a table. Each table is tried with the
/// multiples that stretch it over about the range of the block.
fn eac_block(values: [u8; 16]) -> [u8; 8] {
    let values = values.map(i32::from);
    let (least, most) =
        values.iter().fold((255, 0), |(least, most), &value| (value.min(least), value.max(most)));
    let (mut best_error, mut best_bits) = (i32::MAX, 0u64);
    for (number, table) in (0..).zip(EAC_MODIFIER_TABLE.map(|table| table.map(i32::from))) {
        let (lowest, highest) = (table[3], table[7]);
        let fitting = (most - least) / (highest - lowest);
        for multiple in [fitting, fitting + 1].map(|multiple| multiple.clamp(1, 15)) {
            let base = ((least + most - (lowest + highest) * multiple + 1) / 2).clamp(0, 255);
            let choices = table.map(|step| (base + step * multiple).clamp(0, 255));
            let (mut error, mut bits) = (0, (base << 8 | multiple << 4 | number) as u64);
            // The format goes column by column.
            for value in (0..16).map(|at| values[at % 4 * 4 + at / 4]) {
                let ranked =
                    (0..8).map(|choice| (choices[choice] - value).pow(2) << 3 | choice as i32);
                let nearest = ranked.min().unwrap_or_default();
                (error, bits) = (error + (nearest >> 3), bits << 3 | (nearest & 7) as u64);
            }
            if error < best_error {
                (best_error, best_bits) = (error, bits);
            }
        }
        if best_error == 0 {
            break;
        }
    }
    best_bits.to_be_bytes()
}
