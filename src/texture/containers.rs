//! KTX, KTX2, DDS and PVR. Blocks stay as they are, with their mip levels. Of plain pixels, and of
//! cube maps and arrays, the first image is read.

use super::basis;
use super::decoded::{Decoded, check_size};
use super::ktx2::Ktx2;
use super::parts::{part, unknown, words};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{BlockFormat, Form};
use BlockFormat::*;
use byteorder::{BigEndian, ByteOrder, LittleEndian};
use bytes::Bytes;

pub(super) struct Container {
    signature: &'static [u8],
    usual_ending: &'static str,
    pub(super) read: fn(&Bytes) -> Result<Decoded>,
}

static CONTAINERS: [Container; 4] = [
    Container { signature: b"\xABKTX 11\xBB\r\n\x1A\n", usual_ending: "ktx", read: read_ktx },
    Container { signature: b"\xABKTX 20\xBB\r\n\x1A\n", usual_ending: "ktx2", read: read_ktx2 },
    Container { signature: b"DDS ", usual_ending: "dds", read: read_dds },
    Container { signature: b"PVR\x03", usual_ending: "pvr", read: read_pvr },
];

pub(super) fn detect(file: &[u8]) -> Option<&'static Container> {
    CONTAINERS.iter().find(|container| file.starts_with(container.signature))
}

/// The usual ending of a KTX, KTX2, DDS or PVR file.
pub(crate) fn container_ending(file: &[u8]) -> Option<&'static str> {
    detect(file).map(|container| container.usual_ending)
}

#[derive(Clone, Copy)]
enum Storage {
    Blocks(BlockFormat),
    /// The bytes of a pixel, and which of them each channel takes.
    Pixels(usize, &'static [usize]),
}

const GREY: Storage = Storage::Pixels(1, &[0]);
const GREY_ALPHA: Storage = Storage::Pixels(2, &[0, 1]);
const RGB: Storage = Storage::Pixels(3, &[0, 1, 2]);
const BGR: Storage = Storage::Pixels(3, &[2, 1, 0]);
const RGBA: Storage = Storage::Pixels(4, &[0, 1, 2, 3]);
const BGRA: Storage = Storage::Pixels(4, &[2, 1, 0, 3]);
const BGRX: Storage = Storage::Pixels(4, &[2, 1, 0]);

struct Header {
    storage: Storage,
    size: [u32; 2],
    levels: u32,
    bottom_row_first: bool,
    row_alignment: usize,
}

impl Header {
    fn new(storage: Storage, [width, height]: [u32; 2], levels: u32) -> Self {
        Self {
            storage,
            size: [width, height.max(1)],
            levels: levels.max(1),
            bottom_row_first: false,
            row_alignment: 1,
        }
    }

    /// Reads the image. `level` gets a level's number and its size in bytes, and returns at least
    /// those bytes.
    fn read(self, mut level: impl FnMut(usize, usize) -> Result<Bytes>) -> Result<Decoded> {
        let [width, height] = check_size(self.size)?;
        let mut exactly = |number, size| part(&level(number, size)?, 0, size);
        let (form, data) = match self.storage {
            Storage::Blocks(format) => {
                if matches!(format, Pvrtc2 | Pvrtc4) && !(width * height).is_power_of_two() {
                    return Err(Error::malformed(format!("PVRTC cannot be {width} by {height}")));
                }
                let mut data = Vec::new();
                for (number, (_, range)) in
                    format.levels(self.size).take(self.levels as usize).enumerate()
                {
                    let blocks = exactly(number, range.len())?;
                    memory::reserve(&mut data, range.len(), range.len() / 3 * 4 + 256)?;
                    data.extend_from_slice(&blocks);
                }
                (Form::Blocks { format, bottom_row_first: self.bottom_row_first }, data)
            }
            Storage::Pixels(bytes, order) => {
                let stride = (width * bytes).next_multiple_of(self.row_alignment);
                let stored = exactly(0, stride * height)?;
                let mut data: Vec<u8> = memory::zeroed(width * height * order.len())?;
                for (row, to) in data.chunks_exact_mut(width * order.len()).enumerate() {
                    let row = if self.bottom_row_first { height - 1 - row } else { row };
                    for (to, from) in
                        to.chunks_exact_mut(order.len()).zip(stored[row * stride..].chunks(bytes))
                    {
                        for (to, &at) in to.iter_mut().zip(order) {
                            *to = from[at];
                        }
                    }
                }
                (Form::Pixels { channels: order.len() as u8 }, data)
            }
        };
        Ok(Decoded { size: self.size, form, data })
    }
}

fn read_ktx(file: &Bytes) -> Result<Decoded> {
    match part(file, 12, 1)?[0] {
        1 => read_ktx_in::<LittleEndian>(file),
        _ => read_ktx_in::<BigEndian>(file),
    }
}

fn read_ktx_in<Order: ByteOrder>(file: &Bytes) -> Result<Decoded> {
    let [kind, _, format, internal, _, width, height, _, layers, faces, levels, notes] =
        words::<Order, 12>(file, 16)?;
    let storage = match (kind, format) {
        (0, _) => BlockFormat::from_gl_enum(internal).map(Storage::Blocks),
        (gl::UNSIGNED_BYTE, gl::RED | 0x1909) => Some(GREY),
        (gl::UNSIGNED_BYTE, 0x190A) => Some(GREY_ALPHA),
        (gl::UNSIGNED_BYTE, gl::RGB) => Some(RGB),
        (gl::UNSIGNED_BYTE, gl::BGR) => Some(BGR),
        (gl::UNSIGNED_BYTE, gl::RGBA) => Some(RGBA),
        (gl::UNSIGNED_BYTE, gl::BGRA) => Some(BGRA),
        _ => None,
    };
    let storage = storage.ok_or_else(|| unknown(format!("GL format {internal:#x}")))?;
    let upwards = memchr::memmem::find(&part(file, 64, notes as usize)?, b"S=r,T=u").is_some();
    let header = Header {
        bottom_row_first: upwards,
        row_alignment: 4,
        ..Header::new(storage, [width, height], levels)
    };
    let mut at = (notes as usize).saturating_add(64);
    header.read(|_, _| {
        let [size] = words::<Order, 1>(file, at)?.map(|size| size as usize);
        let level = part(file, at + 4, size)?;
        // The size of a plain cube map's level is that of one face.
        let parts = if faces == 6 && layers == 0 { 6 } else { 1 };
        at = (at + 4).saturating_add(size.next_multiple_of(4).saturating_mul(parts));
        Ok(level)
    })
}

fn read_ktx2(file: &Bytes) -> Result<Decoded> {
    let ktx2 = Ktx2::open(file)?;
    let storage = match ktx2.vulkan_format {
        0 => return basis::read(ktx2),
        9 | 15 => GREY,
        23 | 29 => RGB,
        30 | 36 => BGR,
        37 | 43 => RGBA,
        44 | 50 => BGRA,
        other => Storage::Blocks(
            of_vulkan(other).ok_or_else(|| unknown(format!("Vulkan format {other}")))?,
        ),
    };
    let header = Header::new(storage, ktx2.size, ktx2.level_count);
    Header { bottom_row_first: ktx2.bottom_row_first, ..header }
        .read(|number, size| ktx2.level(number, size))
}

fn of_vulkan(format: u32) -> Option<BlockFormat> {
    Some(match format {
        131 | 132 => Bc1Rgb,
        133 | 134 => Bc1,
        135 | 136 => Bc2,
        137 | 138 => Bc3,
        139 => Bc4,
        141 => Bc5,
        143 => Bc6h,
        144 => Bc6hSigned,
        145 | 146 => Bc7,
        147 | 148 => Etc2Rgb,
        149 | 150 => Etc2RgbA1,
        151 | 152 => Etc2Rgba,
        153 => EacR,
        155 => EacRg,
        1_000_054_000 | 1_000_054_004 => Pvrtc2,
        1_000_054_001 | 1_000_054_005 => Pvrtc4,
        _ => BlockFormat::astc(format.checked_sub(157)? / 2)?,
    })
}

fn read_dds(file: &Bytes) -> Result<Decoded> {
    const HAS_ALPHA: u32 = 1;
    const HAS_CODE: u32 = 4;
    const IS_GREY: u32 = 0x2_0000;
    const IS_SIGNED: u32 = 0x8_0000;
    let [height, width, _, depth, levels] = words::<LittleEndian, 5>(file, 12)?;
    let [flags, code, bits, red, _, _, alpha] = words::<LittleEndian, 7>(file, 80)?;
    let (code, has_alpha, mut at) = (code.to_le_bytes(), flags & HAS_ALPHA != 0 && alpha != 0, 128);
    let storage = match &code {
        _ if flags & IS_SIGNED != 0 => return Err(unknown("DDS with signed channels".into())),
        _ if flags & HAS_CODE == 0 => match (bits, red, has_alpha) {
            (8, _, false) if flags & IS_GREY != 0 || red == 0xFF => GREY,
            (16, _, true) if flags & IS_GREY != 0 => GREY_ALPHA,
            (24, 0xFF, _) => RGB,
            (24, 0xFF_0000, _) => BGR,
            (32, 0xFF, true) => RGBA,
            (32, 0xFF, false) => Storage::Pixels(4, &[0, 1, 2]),
            (32, 0xFF_0000, true) => BGRA,
            (32, 0xFF_0000, false) => BGRX,
            _ => return Err(unknown(format!("DDS with {bits} bits and the red mask {red:#x}"))),
        },
        b"DXT1" => Storage::Blocks(Bc1),
        b"DXT2" | b"DXT3" => Storage::Blocks(Bc2),
        b"DXT4" | b"DXT5" => Storage::Blocks(Bc3),
        b"ATI1" | b"BC4U" => Storage::Blocks(Bc4),
        b"ATI2" | b"BC5U" => Storage::Blocks(Bc5),
        b"ETC " | b"ETC1" => Storage::Blocks(Etc1),
        b"DX10" => {
            at += 20;
            let [format] = words::<LittleEndian, 1>(file, 128)?;
            of_dxgi(format).ok_or_else(|| unknown(format!("DXGI format {format}")))?
        }
        _ => return Err(unknown(format!("DDS code \"{}\"", code.escape_ascii()))),
    };
    Header::new(storage, [width, height], if depth > 1 { 1 } else { levels }).read(|_, size| {
        at += size;
        part(file, at - size, size)
    })
}

fn of_dxgi(format: u32) -> Option<Storage> {
    Some(Storage::Blocks(match format {
        27..=29 => return Some(RGBA),
        61 => return Some(GREY),
        87 | 90 | 91 => return Some(BGRA),
        88 | 92 | 93 => return Some(BGRX),
        70..=72 => Bc1,
        73..=75 => Bc2,
        76..=78 => Bc3,
        79 | 80 => Bc4,
        82 | 83 => Bc5,
        94 | 95 => Bc6h,
        96 => Bc6hSigned,
        97..=99 => Bc7,
        _ => BlockFormat::astc(format.checked_sub(133)? / 4)?,
    }))
}

fn read_pvr(file: &Bytes) -> Result<Decoded> {
    const SIGNED_FLOAT: u32 = 12;
    let [format, bits, _, kind, height, width, depth, layers, faces, levels, notes] =
        words::<LittleEndian, 11>(file, 8)?;
    // Integer types alternate between unsigned and signed; then come signed and unsigned floats.
    let is_signed = kind < SIGNED_FLOAT && kind % 2 == 1;
    let storage = match (&format.to_le_bytes(), bits) {
        (b"l\0\0\0" | b"r\0\0\0", 8) => Some(GREY),
        (b"la\0\0", 0x0808) => Some(GREY_ALPHA),
        (b"rgb\0", 0x08_0808) => Some(RGB),
        (b"rgba", 0x0808_0808) => Some(RGBA),
        (b"bgra", 0x0808_0808) => Some(BGRA),
        (_, 0) if of_pvr(format) == Some(Bc6h) && kind == SIGNED_FLOAT => {
            Some(Storage::Blocks(Bc6hSigned))
        }
        (_, 0) => of_pvr(format).map(Storage::Blocks),
        _ => None,
    };
    let storage = storage
        .filter(|_| !is_signed)
        .ok_or_else(|| unknown(format!("PVR format {format:#x} of type {kind}")))?;
    // The note of the orientation has three bytes, for x, y and z.
    let (orientation, all) = (b"PVR\x03\x03\0\0\0\x03\0\0\0", part(file, 52, notes as usize)?);
    let upwards =
        memchr::memmem::find(&all, orientation).and_then(|at| all.get(at + orientation.len() + 1));
    let header = Header::new(storage, [width, height], if depth > 1 { 1 } else { levels });
    let (mut next, images) =
        (52 + notes as usize, (layers.max(1) as usize).saturating_mul(faces.max(1) as usize));
    Header { bottom_row_first: upwards.is_some_and(|&flag| flag != 0), ..header }.read(|_, size| {
        let at = next;
        next = at.saturating_add(size.saturating_mul(images));
        part(file, at, size)
    })
}

fn of_pvr(format: u32) -> Option<BlockFormat> {
    Some(match format {
        0 | 1 => Pvrtc2,
        2 | 3 => Pvrtc4,
        6 => Etc1,
        7 => Bc1,
        8 | 9 => Bc2,
        10 | 11 => Bc3,
        12 => Bc4,
        13 => Bc5,
        14 => Bc6h,
        15 => Bc7,
        22 => Etc2Rgb,
        23 => Etc2Rgba,
        24 => Etc2RgbA1,
        25 => EacR,
        26 => EacRg,
        _ => BlockFormat::astc(format.checked_sub(27)?)?,
    })
}
