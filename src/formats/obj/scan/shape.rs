//! A line's shape is its text with any digit in place of each digit. A large file has few shapes,
//! so each is parsed once, into a recipe for checking a line and picking its numbers out.

use super::Kernel;
use super::lexer::{Field, Lexer, Number};
use crate::formats::obj::block;
use std::array::from_fn;

/// A line that has a shape is shorter than this.
const LONGEST: usize = 128;
/// A field's recipe reads back this far from its end.
pub(super) const LEAD: usize = block::START;
/// The digits that a recipe takes of a number: any such integer is a double.
const MOST_DIGITS: usize = 15;
const SLOT_BITS: u32 = 13;
/// Room that is not touched costs nothing, whereas growing copies.
const USUAL_SHAPES: usize = 512;

/// A line, from [`LEAD`] bytes before it. No offset of one byte leads out of it.
pub(super) type Line = [u8; LEAD + block::MARGIN];

/// For 64 bytes of a line: the least value of each, and by how much it may be greater.
#[repr(align(32))]
pub(super) struct Template {
    pub(super) least: [u8; 64],
    pub(super) range: [u8; 64],
}

/// The recipe for three numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Triple {
    /// For the 16 bytes from each start on: the shuffle that right-aligns the digits.
    pub(super) shuffles: [[u8; 16]; 3],
    /// What the digits are multiplied by. NaN for a number that only a full parser can read.
    pub(super) scales: [f64; 4],
    /// 1 where there are further digits, which add less than that to those that are taken.
    pub(super) slack: [f64; 4],
    /// After any minus sign, which the scale has.
    pub(super) starts: [u8; 3],
    pub(super) ends: [u8; 3],
    /// All bits set where a number ends in an exponent as printf writes it, such as `e+05`.
    pub(super) exponent_masks: [u16; 3],
    pub(super) has_exponents: bool,
}

/// The recipe for two corners, or for six positions.
#[derive(Clone, Copy, Default)]
pub(super) struct Sextet {
    /// For the eight bytes before each end, the bits that hold digits. They are in the order in
    /// which they are loaded: the first two fields of each half, then each third and a gap.
    pub(super) masks: [u64; 8],
    /// 1, -1, or 0 for an absent field. Each half has a spare fourth.
    pub(super) signs: [[i8; 4]; 2],
    pub(super) ends: [[u8; 3]; 2],
}

#[repr(u8)]
pub(super) enum Recipe {
    Position(Triple),
    Normal(Triple),
    Texcoord(Triple),
    ColoredPosition([Triple; 2]),
    PlainFace { corners: u8, sextet: Sextet },
    SlashedFace { corners: u8, lacks_normals: bool, sextets: [Sextet; 3] },
}

#[repr(C)]
struct Shape {
    start: Template,
    recipe: Recipe,
    rest: Template,
}

/// The shapes that one thread has met. Where two have one hash, the later replaces the earlier.
pub(in crate::formats::obj) struct Shapes {
    /// By hash: a place in `all`, plus one.
    slots: Box<[u16; 1 << SLOT_BITS]>,
    all: Vec<Shape>,
}

impl Default for Shapes {
    fn default() -> Self {
        Self { slots: bytemuck::zeroed_box(), all: Vec::new() }
    }
}

/// How long a line is, and where its shape would be kept.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    /// The offset of its first control character, or [`LONGEST`].
    pub(super) length: usize,
    slot: usize,
    /// What the slot held when it was looked at.
    place: usize,
}

impl Shapes {
    #[inline(always)]
    pub(super) fn outline<K: Kernel>(&self, kernel: K, line: &Line) -> Outline {
        let halves = line[LEAD..].as_chunks().0;
        let up_to_end = |[marks, controls]: [u64; 2]| marks & (controls ^ controls.wrapping_sub(1));
        let first = kernel.classify(&halves[0]);
        let (mut key, mut length) = (up_to_end(first), first[1].trailing_zeros() as usize);
        if first[1] == 0 {
            let second = kernel.classify(&halves[1]);
            key = key.wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(32) ^ up_to_end(second);
            length = 64 + second[1].trailing_zeros() as usize;
        }
        let hash = key.wrapping_add(line[LEAD + 1].into()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let slot = (hash >> (64 - SLOT_BITS)) as usize;
        Outline { length, slot, place: usize::from(self.slots[slot]).wrapping_sub(1) }
    }

    /// `None` for a line that is not tidy, or too long.
    #[inline(always)]
    pub(super) fn recipe<K: Kernel>(
        &mut self,
        kernel: K,
        line: &Line,
        outline: Outline,
    ) -> Option<&Recipe> {
        let halves = line[LEAD..].as_chunks().0;
        if let Some(shape) = self.all.get(outline.place)
            && kernel.fits(&shape.start, &halves[0])
            && (outline.length < 64 || kernel.fits(&shape.rest, &halves[1]))
        {
            return Some(&self.all[outline.place].recipe);
        }
        self.learn(line, outline.length, outline.slot)
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, line: &Line, length: usize, slot: usize) -> Option<&Recipe> {
        let shape = (length < LONGEST).then(|| Shape::new(&line[LEAD..], length))??;
        match self.all.get_mut(usize::from(self.slots[slot]).wrapping_sub(1)) {
            Some(old) => *old = shape,
            None => {
                self.all.try_reserve(if self.all.is_empty() { USUAL_SHAPES } else { 1 }).ok()?;
                self.all.push(shape);
                self.slots[slot] = self.all.len() as u16;
            }
        }
        Some(&self.all[usize::from(self.slots[slot]) - 1].recipe)
    }
}

impl Shape {
    fn new(text: &[u8], length: usize) -> Option<Self> {
        let mut lexer =
            Lexer { text, at: if matches!(text, [b'v', b'n' | b't', ..]) { 2 } else { 1 } };
        let recipe = match text[0] {
            b'f' => face(&mut lexer)?,
            b'v' => vertex(&mut lexer)?,
            _ => return None,
        };
        let (mut least, mut range) = ([0; LONGEST], [0; LONGEST]);
        for at in 0..LONGEST {
            let (is_inside, is_digit) =
                (at as u8 <= length as u8, text[..LONGEST][at].is_ascii_digit());
            least[at] = if is_digit { b'0' } else { text[at] } * u8::from(is_inside);
            range[at] = if is_inside { 9 * u8::from(is_digit) } else { u8::MAX };
        }
        for triple in recipe.triples() {
            let ends = triple.ends.into_iter().zip(triple.exponent_masks);
            for (end, _) in ends.filter(|&(_, exponent_mask)| exponent_mask != 0) {
                // The comma between the two signs is refused when the number is read.
                (least[usize::from(end) - 3], range[usize::from(end) - 3]) = (b'+', b'-' - b'+');
            }
        }
        let [start, rest] = [0, 1].map(|half| Template {
            least: least.as_chunks().0[half],
            range: range.as_chunks().0[half],
        });
        Some(Self { start, recipe, rest })
    }
}

impl Recipe {
    fn triples(&self) -> &[Triple] {
        match self {
            Self::Position(it) | Self::Normal(it) | Self::Texcoord(it) => std::slice::from_ref(it),
            Self::ColoredPosition(both) => both,
            Self::PlainFace { .. } | Self::SlashedFace { .. } => &[],
        }
    }
}

fn vertex(lexer: &mut Lexer) -> Option<Recipe> {
    let (mut numbers, mut count) = ([Number::default(); 6], 0);
    while lexer.next_word()? {
        *numbers.get_mut(count)? = lexer.number()?;
        count += 1;
    }
    let triple =
        |first: usize| Triple::new(lexer.text, from_fn(|at| numbers[(first + at).min(count - 1)]));
    Some(match (lexer.text[1], count) {
        (b' ', 3 | 4) => Recipe::Position(triple(0)),
        (b' ', 6) => Recipe::ColoredPosition([triple(0), triple(3)]),
        (b'n', 3) => Recipe::Normal(triple(0)),
        (b't', 2 | 3) => Recipe::Texcoord(triple(0)),
        _ => return None,
    })
}

impl Triple {
    fn new(text: &[u8], numbers: [Number; 3]) -> Self {
        let mut triple = Self::default();
        for (lane, Number { start, dot, exponent, end, is_negative }) in
            numbers.into_iter().enumerate()
        {
            let (whole, decimals) = (dot - start, (exponent - dot).saturating_sub(1));
            let taken = MOST_DIGITS.min(whole + decimals);
            let is_printed = end - exponent == 4 && !text[exponent + 1].is_ascii_digit();
            let scale = match taken.checked_sub(whole) {
                Some(decimals) if is_printed || end == exponent => {
                    1.0 / 10u64.pow(decimals as u32) as f64
                }
                _ => f64::NAN,
            };
            triple.scales[lane] = if is_negative { -scale } else { scale };
            triple.slack[lane] = u8::from(taken < whole + decimals).into();
            triple.shuffles[lane] = from_fn(|place| {
                // A shuffle gives 0 for a negative index.
                let digit = place as i8 - (16 - taken as i8);
                (digit + i8::from(digit >= whole as i8)) as u8
            });
            (triple.starts[lane], triple.ends[lane]) = (start as u8, end as u8);
            triple.exponent_masks[lane] = if is_printed { u16::MAX } else { 0 };
            triple.has_exponents |= is_printed;
        }
        triple
    }
}

fn face(lexer: &mut Lexer) -> Option<Recipe> {
    let (mut corners, mut count, mut has_slashes) = ([[Field::default(); 3]; 6], 0, false);
    while lexer.next_word()? {
        let (fields, has_own) = lexer.corner()?;
        *corners.get_mut(count)? = fields;
        (count, has_slashes) = (count + 1, has_slashes || has_own);
    }
    let lacks_normals = corners[..count].iter().any(|fields| fields[2].digits == 0);
    Some(match count as u8 {
        ..3 => return None,
        count if has_slashes => Recipe::SlashedFace {
            corners: count,
            lacks_normals,
            sextets: from_fn(|at| Sextet::new(corners.as_chunks().0[at])),
        },
        count => Recipe::PlainFace {
            corners: count,
            sextet: Sextet::new([0, 3].map(|first| from_fn(|at| corners[first + at][0]))),
        },
    })
}

impl Sextet {
    /// By half and field, a place in `masks`.
    pub(super) const MASKS: [[usize; 3]; 2] = [[0, 1, 4], [2, 3, 6]];

    fn new(halves: [[Field; 3]; 2]) -> Self {
        let mut sextet = Self::default();
        for (half, fields) in halves.into_iter().enumerate() {
            for (lane, field) in
                fields.into_iter().enumerate().filter(|(_, field)| field.digits > 0)
            {
                sextet.masks[Self::MASKS[half][lane]] = field.mask();
                sextet.signs[half][lane] = field.sign();
                sextet.ends[half][lane] = field.end as u8;
            }
        }
        sextet
    }
}
