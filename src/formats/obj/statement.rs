//! Parses any one OBJ statement. The scanner sends here whatever is not plainly tidy.

use super::line::{self, Keyword, Line};
use super::number::{self, Commas};
use super::parsed::{Corner, Event, NO_COLOR, Name, Notice, Parsed};
use crate::base::text;
use crate::model::Primitive;
use glam::{DVec3, Vec2, Vec3};

const FREE_FORM: [&[u8]; 15] = [
    b"vp", b"cstype", b"deg", b"bmat", b"step", b"curv", b"curv2", b"surf", b"parm", b"trim",
    b"hole", b"scrv", b"sp", b"end", b"con",
];

const RENDER_HINTS: [&[u8]; 11] = [
    b"mg",
    b"lod",
    b"bevel",
    b"c_interp",
    b"d_interp",
    b"ctech",
    b"stech",
    b"maplib",
    b"usemap",
    b"shadow_obj",
    b"trace_obj",
];

/// Parses the first statement of `text` and returns the bytes it took, or `None` after an error.
#[inline(never)]
pub(super) fn parse(text: &[u8], precise: bool, out: &mut Parsed) -> Option<usize> {
    let line = Line::first_of(text);
    let mut statement = Statement { out, precise, commas: Commas::default() };
    let outcome = statement.parse(&line.text);
    statement.commas.warnings().for_each(|cause| out.notice(Notice::Repair(cause)));
    if let Err(cause) = outcome {
        out.event(Event::Error(cause));
        return None;
    }
    out.lines = out.lines.saturating_add(line.physical_lines);
    Some(line.bytes)
}

struct Statement<'a> {
    out: &'a mut Parsed,
    precise: bool,
    commas: Commas,
}

impl Statement<'_> {
    fn parse(&mut self, line: &[u8]) -> Result<(), String> {
        let (word, rest) = line::split_word(line);
        match Keyword::new(word).bytes() {
            b"v" => self.position(rest)?,
            b"vt" => self.texcoord(rest)?,
            b"vn" => self.normal(rest)?,
            b"f" => self.element(Primitive::Triangles, rest)?,
            b"l" => self.element(Primitive::Lines, rest)?,
            b"p" => self.element(Primitive::Points, rest)?,
            b"o" => self.name(Event::Object, rest),
            b"g" => self.name(Event::Group, rest),
            b"s" => self.out.event(Event::Smoothing(smoothing_group(rest)?)),
            b"usemtl" if rest == b"(null)" => self.name(Event::Material, b""),
            b"usemtl" => self.name(Event::Material, rest),
            b"mtllib" => self.out.event(Event::Libraries(rest.to_vec())),
            b"#mrgb" => self.painted_colors(rest),
            [] | [b'#', ..] => {}
            b"call" | b"csh" => self.repair("`call` and `csh` statements are never carried out"),
            keyword if FREE_FORM.contains(&keyword) => self.out.notice(Notice::FreeForm),
            keyword if RENDER_HINTS.contains(&keyword) => {}
            _ => {
                let shown = text::decode(&word[..word.len().min(40)]).to_lowercase();
                self.out.notice(Notice::UnknownKeyword(shown));
            }
        }
        Ok(())
    }

    fn name(&mut self, event: fn(Name) -> Event, name: &[u8]) {
        let name = self.out.keep_name(text::decode(name).as_bytes());
        self.out.event(event(name));
    }

    fn repair(&mut self, cause: &'static str) {
        self.out.notice(Notice::Repair(cause));
    }

    /// The first seven values, and how many there are in all.
    fn floats(
        &mut self,
        rest: &[u8],
        keyword: &str,
        least: usize,
    ) -> Result<([f32; 7], usize), String> {
        let (mut values, mut count) = ([0.0; 7], 0);
        for word in line::words(rest) {
            let Some(word) = self.commas.strip(word) else { continue };
            let value = self.commas.float(word)?;
            if let Some(slot) = values.get_mut(count) {
                *slot = value;
            }
            count += 1;
        }
        if count < least {
            return Err(format!("`{keyword}` has {count} values; it needs at least {least}"));
        }
        Ok((values, count))
    }

    fn position(&mut self, rest: &[u8]) -> Result<(), String> {
        let ([x, y, z, red, green, blue, alpha], count) = self.floats(rest, "v", 3)?;
        self.out.positions.push([x, y, z]);
        if !Vec3::new(x, y, z).is_finite() {
            self.out.notice(Notice::Unusable(0));
        }
        if self.precise {
            let mut commas = self.commas;
            let mut exact = DVec3::ZERO;
            for (axis, word) in
                line::words(rest).filter_map(|it| commas.strip(it)).take(3).enumerate()
            {
                exact[axis] = self.commas.float(word)?;
            }
            self.out.precise.push(exact.into());
        }
        match count {
            3 | 4 => {}
            6 | 7 if ![red, green, blue, alpha].iter().all(|value| value.is_finite()) => {
                self.repair("a vertex colour is not finite and counts as absent");
            }
            6 => self.out.color([red, green, blue, NO_COLOR[3]]),
            7 => self.out.color([red, green, blue, alpha]),
            _ => self.repair("`v` has neither 3, 4, 6 nor 7 values; only the position is used"),
        }
        Ok(())
    }

    fn texcoord(&mut self, rest: &[u8]) -> Result<(), String> {
        let ([u, v, ..], _) = self.floats(rest, "vt", 1)?;
        self.out.texcoords.push([u, v]);
        if !Vec2::new(u, v).is_finite() {
            self.out.notice(Notice::Unusable(1));
        }
        Ok(())
    }

    fn normal(&mut self, rest: &[u8]) -> Result<(), String> {
        let normal = Vec3::from_slice(&self.floats(rest, "vn", 3)?.0);
        self.out.normals.push(normal.into());
        if !normal.is_finite() || normal == Vec3::ZERO {
            self.out.notice(Notice::Unusable(2));
        }
        Ok(())
    }

    fn element(&mut self, written: Primitive, rest: &[u8]) -> Result<(), String> {
        let has_slashes = rest.contains(&b'/');
        let mut corners = Vec::new();
        for word in line::words(rest) {
            if let Some(word) = self.commas.strip(word) {
                corners.push(self.corner(word)?);
            }
        }
        let primitive = match (written, corners.len()) {
            (_, 0) => return Err("the element has no corners".into()),
            (Primitive::Lines, 1) => {
                self.repair("a line with one corner has no segments and is skipped");
                return Ok(());
            }
            (Primitive::Triangles, few @ ..3) => {
                self.repair("a face with fewer than three corners becomes a segment or a point");
                if few == 2 { Primitive::Lines } else { Primitive::Points }
            }
            _ => written,
        };
        self.out.lacks_normals |= corners.iter().any(|corner| corner[2] == 0);
        if has_slashes {
            self.out.corners.extend(&corners);
        } else {
            self.out.plain.extend(corners.iter().map(|corner| corner[0]));
        }
        self.out.begin_run(primitive, has_slashes, corners.len());
        self.out.sizes.push(u32::try_from(corners.len()).map_err(|_| "the element is too large")?);
        Ok(())
    }

    fn corner(&mut self, word: &[u8]) -> Result<Corner, String> {
        let malformed = || number::expected("a corner such as 1, 1/2, 1//3 or 1/2/3", word);
        let mut corner = [0; 4];
        for (lane, field) in word.split(|&byte| byte == b'/').enumerate() {
            if lane > 0 && field.is_empty() {
                continue;
            }
            let index = number::integer(field).filter(|_| lane < 3).ok_or_else(malformed)?;
            match i32::try_from(index).ok().filter(|&index| index != 0 && index != i32::MIN) {
                Some(index) => corner[lane] = index,
                None if lane > 0 => self.repair(
                    "a texture coordinate or normal index is 0 or out of range and counts as absent",
                ),
                None if index == 0 => return Err("position index 0 is not valid; indices start at 1".into()),
                None => return Err(format!("position index {} is out of range", text::decode(field))),
            }
        }
        Ok(corner)
    }

    /// ZBrush's polypaint: MMRRGGBB for each vertex, where MM is a mask.
    fn painted_colors(&mut self, rest: &[u8]) {
        let digits: Vec<u8> = line::words(rest).flatten().copied().collect();
        let color = |word: &[u8; 8]| {
            let digit = |sum: u32, &byte: &u8| Some(sum << 4 | char::from(byte).to_digit(16)?);
            let [_, rgb @ ..] = word.iter().try_fold(0, digit)?.to_be_bytes();
            Some(rgb)
        };
        let (words, leftover) = digits.as_chunks();
        match words.iter().map(color).collect() {
            Some(colors) if leftover.is_empty() => self.out.event(Event::PaintedColors(colors)),
            _ => self.repair("a #MRGB line is not groups of 8 hex digits and is skipped"),
        }
    }
}

fn smoothing_group(rest: &[u8]) -> Result<u32, String> {
    let word = line::split_word(rest).0;
    match Keyword::new(word).bytes() {
        b"off" => Ok(0),
        b"on" => Ok(1),
        // Some exporters print a mask of groups as a signed number.
        _ => number::integer(word)
            .and_then(|group| {
                u32::try_from(group).or(i32::try_from(group).map(i32::cast_unsigned)).ok()
            })
            .ok_or_else(|| {
                number::expected("a smoothing group (a 32-bit number, on or off)", word)
            }),
    }
}
