//! The text form, which may hold several solids.

use super::facet::{FACETS_PER_REPORT, Facet, Solid};
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::words::Words;
use crate::process::Triangulator;
use glam::Vec3;

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Temporary<Solid>> {
    let (mut words, mut solids) = (Words::new(bytes), Temporary::new());
    let (mut outline, mut triangulator, mut count) = (Temporary::new(), Triangulator::default(), 0);
    while !words.is_at_end() {
        words.expect("solid")?;
        let name = memory::text(&text::decode(take_name(&mut words, "facet")))?;
        let mut facets = Temporary::new();
        while words.take("facet") {
            let normal = read_facet(&mut words, &mut outline)?;
            let corners = triangulator.cover(outline.len(), |corner| outline[corner].into());
            for triangle in corners.as_chunks::<3>().0 {
                let corners = triangle.map(|corner| outline[corner as usize]);
                memory::push(&mut facets, Facet::new(normal, corners))?;
            }
            count += 1;
            if count % FACETS_PER_REPORT == 0 {
                job.report_progress(
                    Job::GEOMETRY_SHARE * words.offset() as f32 / bytes.len() as f32,
                )?;
            }
        }
        if words.is_at_end() {
            let cause = "the last solid has no \"endsolid\", so the file may be cut short";
            job.warn(WarningKind::Repaired, words.place(), cause);
        } else if take_end(&mut words, "endsolid")? {
            take_name(&mut words, "solid");
        } else {
            return Err(words.unexpected("\"facet\" or \"endsolid\""));
        }
        memory::push(&mut solids, Solid { name, facets, ..Solid::default() })?;
    }
    words.warn_of_commas(job);
    Ok(solids)
}

/// Takes a solid's name, which is the rest of its line. A file without line ends has only the
/// keyword that comes next to end it.
fn take_name<'a>(words: &mut Words<'a>, next_keyword: &str) -> &'a [u8] {
    const LONGEST_LINE: usize = 1024;
    let rest = words.rest();
    let near = &rest[..rest.len().min(LONGEST_LINE)];
    let length = memchr::memchr2(b'\n', b'\r', near).unwrap_or(near.len());
    let line = near[..length].to_ascii_lowercase();
    if !["facet", "loop", "vertex"]
        .iter()
        .all(|word| memchr::memmem::find(&line, word.as_bytes()).is_some())
    {
        return words.rest_of_line();
    }
    let start = words.offset();
    while !words.is_at_end() && !words.peek().eq_ignore_ascii_case(next_keyword.as_bytes()) {
        words.word();
    }
    rest[..words.offset() - start].trim_ascii()
}

/// Replaces `outline` with a facet's corners, and returns its stated normal.
fn read_facet(words: &mut Words, outline: &mut Vec<Vec3>) -> Result<Vec3> {
    let normal = if words.take("normal") { vector(words)? } else { Vec3::ZERO };
    words.expect("outer")?;
    words.expect("loop")?;
    outline.clear();
    while words.take("vertex") {
        memory::push(outline, vector(words)?)?;
    }
    if outline.len() < 3 {
        return Err(words.unexpected("\"vertex\""));
    }
    for keyword in ["endloop", "endfacet"] {
        if !take_end(words, keyword)? {
            words.expect(keyword)?;
        }
    }
    Ok(normal)
}

fn vector(words: &mut Words) -> Result<Vec3> {
    Ok(Vec3::new(words.float()?, words.float()?, words.float()?))
}

/// Takes a keyword such as `endloop`, which some programs write as two words.
#[inline]
fn take_end(words: &mut Words, keyword: &str) -> Result<bool> {
    if words.take(keyword) {
        return Ok(true);
    }
    if !words.take("end") {
        return Ok(false);
    }
    words.expect(&keyword["end".len()..]).map(|()| true)
}
