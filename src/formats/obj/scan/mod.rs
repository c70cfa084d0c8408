//! The fast path. It looks up each line's `shape`, and takes tidy `v`, `vt`, `vn` and `f` lines by
//! their recipes. Any other line goes to `statement`, alone.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod lexer;
mod portable;
mod shape;
mod words;

pub(super) use shape::Shapes;

use super::block::{BLOCK_BYTES, Block, START};
use super::parsed::{Corner, Event, NO_COLOR, Parsed};
use super::statement;
use lexer::{Field, Lexer};
use shape::{LEAD, Line, Recipe, Sextet, Template, Triple};

/// The steps that have a SIMD form. A kernel may decline any number: its line is then parsed slowly.
///
/// Call them from no closure, which loses the instruction set unless it happens to be inlined.
trait Kernel: Copy {
    /// A bit for each byte below the digits, and one for each control character. Bytes that are not
    /// ASCII may count as either.
    fn classify(self, bytes: &[u8; 64]) -> [u64; 2];

    fn fits(self, template: &Template, bytes: &[u8; 64]) -> bool;

    /// Three floats that are correctly rounded and finite, and a spare lane.
    fn floats(self, line: &Line, triple: &Triple) -> Option<[f32; 4]>;

    /// The indices of two corners. Only those that are absent are 0.
    fn indices(self, line: &Line, sextet: &Sextet) -> Option<[Corner; 2]>;
}

/// Which code parses the tidy lines. All give the same result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(test), allow(dead_code))]
pub(super) enum Engine {
    Best,
    Portable,
    StatementsOnly,
}

/// `precise` also keeps positions in double precision.
pub(super) fn parse(block: &mut Block, shapes: &mut Shapes, engine: Engine, precise: bool) {
    let out = &mut block.parsed;
    out.clear();
    let text = block.buffer.as_slice();
    if block.end > START + BLOCK_BYTES + 1 || engine == Engine::StatementsOnly {
        let mut rest = &block.buffer[START..block.end];
        while let Some(bytes) = statement::parse(rest, precise, out).filter(|&it| it < rest.len()) {
            rest = &rest[bytes..];
        }
        return out.finish();
    }
    let scanner = Scanner { text, end: (block.end - START) as u16, shapes, precise, out };
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = avx2::Avx2::detect().filter(|_| engine == Engine::Best) {
        return kernel.run(scanner);
    }
    scanner.run(portable::Portable);
}

struct Scanner<'a> {
    text: &'a [u8],
    /// Counted from [`START`], like every offset here.
    end: u16,
    shapes: &'a mut Shapes,
    precise: bool,
    out: &'a mut Parsed,
}

impl Scanner<'_> {
    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) {
        let Self { text, end, shapes, precise, out } = self;
        let line_at = |at: u16| {
            let line = text.get(usize::from(at)..usize::from(at) + size_of::<Line>());
            line.and_then(<[u8]>::first_chunk).unwrap_or(&[0; size_of::<Line>()])
        };
        let (mut at, mut outline) = (0, shapes.outline(kernel, line_at(0)));
        while at < end {
            // Each line is a long chain of steps that wait on each other, so two are under way.
            let (line, mut next) = (line_at(at), after_line_end(text, at + outline.length as u16));
            let mut ahead = shapes.outline(kernel, line_at(next));
            if let Some(recipe) = shapes.recipe(kernel, line, outline)
                && follow(kernel, recipe, line, precise, out).is_some()
            {
                out.lines += 1;
            } else {
                std::hint::cold_path();
                let Some(after) = take_slowly(text, at, end, precise, out) else { break };
                (next, ahead) = (after, shapes.outline(kernel, line_at(after)));
            }
            (at, outline) = (next, ahead);
        }
        out.finish();
    }
}

#[inline(always)]
fn after_line_end(text: &[u8], at: u16) -> u16 {
    // As a branch, this is off the chain that leads from each line to the next.
    let end = START + usize::from(at);
    if text.get(end..end + 2) == Some(b"\r\n") {
        std::hint::cold_path();
        return at + 2;
    }
    at + 1
}

/// Returns the offset of the next line, or `None` after an error.
#[inline(never)]
fn take_slowly(text: &[u8], at: u16, end: u16, precise: bool, out: &mut Parsed) -> Option<u16> {
    let line = &text[at.into()..];
    if let Some(length) = group(&line[LEAD..], out).or_else(|| polygon(line, out)) {
        out.lines += 1;
        return Some(after_line_end(text, at + length as u16));
    }
    Some(at + statement::parse(&text[START..][at.into()..end.into()], precise, out)? as u16)
}

#[inline(always)]
fn follow<K: Kernel>(
    kernel: K,
    recipe: &Recipe,
    line: &Line,
    precise: bool,
    out: &mut Parsed,
) -> Option<()> {
    match recipe {
        Recipe::Position(_) | Recipe::ColoredPosition(_) if precise => return None,
        Recipe::Position(triple) => {
            out.positions.push(*kernel.floats(line, triple)?.first_chunk()?)
        }
        Recipe::ColoredPosition([position, color]) => {
            let [red, green, blue, _] = kernel.floats(line, color)?;
            out.positions.push(*kernel.floats(line, position)?.first_chunk()?);
            out.color([red, green, blue, NO_COLOR[3]]);
        }
        Recipe::Texcoord(triple) => {
            out.texcoords.push(*kernel.floats(line, triple)?.first_chunk()?)
        }
        Recipe::Normal(triple) => {
            let [x, y, z, _] = kernel.floats(line, triple)?;
            (x.to_bits() << 1 != 0 || (y.to_bits() | z.to_bits()) << 1 != 0).then_some(())?;
            out.normals.push([x, y, z]);
        }
        &Recipe::PlainFace { corners: count, ref sextet } => {
            let ([[a, b, c, _], [d, e, f, _]], before) =
                (kernel.indices(line, sextet)?, out.plain.len());
            out.plain.extend_from_slice(&[a, b, c]);
            if count > 3 {
                out.plain.extend_from_slice(&[d, e, f]);
                out.plain.truncate(before + usize::from(count));
            }
            out.face(false, count.into(), true);
        }
        &Recipe::SlashedFace { corners: count, lacks_normals, ref sextets } => {
            let [first, second, third] = sextets;
            let ([a, b], [c, d]) = (kernel.indices(line, first)?, kernel.indices(line, second)?);
            let before = out.corners.len();
            if count > 4 {
                let [e, f] = kernel.indices(line, third)?;
                out.corners.extend_from_slice(&[a, b, c, d, e, f]);
            } else {
                out.corners.extend_from_slice(&[a, b, c, d]);
            }
            out.corners.truncate(before + usize::from(count));
            out.face(true, count.into(), lacks_normals);
        }
    }
    Some(())
}

/// Takes a `g` line with one plain name, and returns the offset of its line end. Sculpting and CAD
/// programs write such a line for every few faces.
fn group(line: &[u8], out: &mut Parsed) -> Option<usize> {
    let rest = line.strip_prefix(b"g ")?;
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'#' && byte != b'\\';
    let (name, after) = rest.split_at(rest.iter().position(|&byte| !is_plain(byte))?);
    if !matches!(after[0], b'\n' | b'\r') {
        return None;
    }
    let kept = out.keep_name(name);
    out.event(Event::Group(kept));
    Some(b"g ".len() + name.len())
}

/// Takes a tidy face that is too long to have a shape, and returns the offset of its line end.
fn polygon(line: &[u8], out: &mut Parsed) -> Option<usize> {
    let mut lexer = Lexer { text: line.get(LEAD..).filter(|it| it.starts_with(b"f"))?, at: 1 };
    let (before, mut has_slashes) = (out.corners.len(), false);
    let mut read = || {
        while lexer.next_word()? {
            let ([position, texcoord, normal], has_own) = lexer.corner()?;
            let index = |it: Field| portable::index(&line[it.end..], it.mask(), it.sign());
            out.corners.push([index(position)?, index(texcoord)?, index(normal)?, 0]);
            has_slashes |= has_own;
        }
        Some(out.corners.len() - before).filter(|&count| count >= 3)
    };
    let Some(corners) = read() else {
        out.corners.truncate(before);
        return None;
    };
    let lacks_normals = out.corners[before..].iter().any(|corner| corner[2] == 0);
    if !has_slashes {
        out.plain.extend(out.corners.drain(before..).map(|corner| corner[0]));
    }
    out.face(has_slashes, corners, lacks_normals);
    Some(lexer.at)
}
