//! One `mesh` block, as the file has it.

use super::joints::{count, numbers};
use crate::base::error::{Place, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::formats::words::Words;
use glam::Vec3;
use std::ops::Range;

pub(super) struct Vertex {
    pub(super) texcoord: [f32; 2],
    pub(super) weights: Range<usize>,
    /// Where it is in the text.
    offset: usize,
}

/// A vertex is the weighted sum of points, each in the space of a joint.
pub(super) struct Weight {
    pub(super) joint: usize,
    pub(super) share: f32,
    pub(super) point: Vec3,
}

pub(super) struct Mesh<'a> {
    pub(super) name: &'a [u8],
    pub(super) shader: &'a [u8],
    /// Where the shader is named.
    pub(super) place: Place,
    pub(super) vertices: Temporary<Vertex>,
    /// The triangles, whose fronts are clockwise.
    pub(super) triangles: Temporary<[u32; 3]>,
    pub(super) weights: Temporary<Weight>,
}

pub(super) fn read<'a>(words: &mut Words<'a>, joint_count: usize) -> Result<Mesh<'a>> {
    words.expect("mesh")?;
    words.expect("{")?;
    let name = name_in_comment(words);
    let has_shader = words.take("shader") && !words.is_at_line_end();
    let (place, shader) = (words.place(), if has_shader { words.name()? } else { &[] });
    let vertices = list(words, "numverts", "vert", |words| {
        let (texcoord, first) = (numbers(words)?, words.count()?);
        Ok(Vertex {
            texcoord,
            weights: first..first.saturating_add(words.count()?),
            offset: words.offset(),
        })
    })?;
    let triangles = list(words, "numtris", "tri", |words| {
        let mut corner = || index(words, vertices.len(), "vertices").map(|vertex| vertex as u32);
        Ok([corner()?, corner()?, corner()?])
    })?;
    let weights = list(words, "numweights", "weight", |words| {
        let (joint, share) = (index(words, joint_count, "joints")?, words.finite()?);
        Ok(Weight { joint, share, point: numbers(words)?.into() })
    })?;
    words.expect("}")?;

    let is_past_the_end =
        |vertex: &&Vertex| !vertex.weights.is_empty() && vertex.weights.end > weights.len();
    if let Some(vertex) = vertices.iter().find(is_past_the_end) {
        let (range, count) = (&vertex.weights, weights.len());
        let cause = format!(
            "a vertex has {} weights from number {} on; the mesh has {count}",
            range.len(),
            range.start
        );
        return Err(words.fault_at(vertex.offset, cause));
    }
    Ok(Mesh { name, shader, place, vertices, triangles, weights })
}

/// The format has no names for meshes, but exporters write one in a comment: `// meshes: body`.
fn name_in_comment<'a>(words: &mut Words<'a>) -> &'a [u8] {
    const KEYWORD: &[u8] = b"meshes:";
    let (before, start) = (words.rest(), words.offset());
    words.is_at_end();
    let comments = &before[..words.offset() - start];
    let found = memchr::memmem::find(comments, KEYWORD);
    found.map_or(&[], |at| Words::new(&comments[at + KEYWORD.len()..]).rest_of_line())
}

fn index(words: &mut Words, count: usize, what: &str) -> Result<usize> {
    let index = words.count()?;
    if index >= count {
        return Err(words.fault(format!("index {index} is out of range; there are {count} {what}")));
    }
    Ok(index)
}

/// A count, and then as many lines that start with a keyword and their number, in any order.
fn list<T>(
    words: &mut Words,
    count_keyword: &str,
    keyword: &str,
    mut read_item: impl FnMut(&mut Words) -> Result<T>,
) -> Result<Temporary<T>> {
    words.expect(count_keyword)?;
    let (start, count) = (words.offset(), count(words, "lines")?);
    let mut numbered = Temporary::new();
    for _ in 0..count {
        words.expect(keyword)?;
        let number = index(words, count, "lines")?;
        memory::push(&mut numbered, (number, read_item(words)?))?;
    }
    numbered.sort_unstable_by_key(|&(number, _)| number);
    if let Some([(number, _), _]) = numbered.array_windows().find(|[(a, _), (b, _)]| a == b) {
        return Err(words.fault_at(start, format!("{keyword} {number} is given twice")));
    }
    numbered.drain(..).map(|(_, item)| item).gather_temporary()
}
