//! The serial step: takes parsed blocks in file order, resolves their indices and welds vertices.

use super::geometry::{Geometry, Segment};
use super::parsed::{Corner, Elements, Event, NO_COLOR, Notice, Parsed};
use super::parts::Parts;
use super::weld::{Key, Welder};
use crate::base::error::{Error, ErrorKind, Place, Result, quoted};
use crate::base::memory;
use crate::base::warning::{WarningKind, Warnings};
use crate::model::Primitive;
use std::ops::Range;

const LIST_NAMES: [&str; 3] = ["position", "texture coordinate", "normal"];
/// Fewer bytes than real files spend on one entry of a list, and on one index of a triangle.
const BYTES_PER_ENTRY: usize = 20;
const BYTES_PER_INDEX: usize = 5;
/// Room for this many segments is taken at once. It costs nothing until it is used.
const USUAL_SEGMENTS: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Builder {
    geometry: Geometry,
    parts: Parts,
    /// `None` until a corner has a slash.
    welder: Option<Welder>,
    /// Whether elements came before the first slash.
    began_without_slashes: bool,
    smoothing: u32,
    painted: Vec<[u8; 3]>,
    /// By list: each index past its end that exceeds all such before it, with its line. The first
    /// of them that is still past the end when the file ends is the first bad one.
    forward: [Vec<(u32, u64)>; 3],
    /// The vertices of the run in hand.
    vertices: Vec<u32>,
    lines: u64,
    file_bytes: usize,
    label: String,
    warnings: Warnings,
    free_form_line: Option<u64>,
    met_unknown_keyword: bool,
}

impl Builder {
    pub(super) fn new(file_bytes: usize, label: String, warnings: Warnings) -> Self {
        Self { file_bytes, label, warnings, ..Self::default() }
    }

    /// Any text is tried as OBJ. If it fails with foreign words and no vertex, it is something else.
    fn unless_foreign(&self, error: Error) -> Error {
        if self.met_unknown_keyword && self.counts()[0] == 0 && error.kind() == ErrorKind::Malformed
        {
            return Error::new(
                ErrorKind::UnknownFormat,
                "this is text, but not a model in a known format",
            );
        }
        error
    }

    pub(super) fn commit(&mut self, block: &mut Parsed) -> Result<()> {
        self.add_block(block).map_err(|error| self.unless_foreign(error))
    }

    fn add_block(&mut self, block: &mut Parsed) -> Result<()> {
        let bases = self.counts();
        self.append_lists(block)?;
        self.geometry.lacks_normals |= block.lacks_normals;
        let mut events = std::mem::take(&mut block.events);
        for (line, event) in events.drain(..) {
            let line = self.lines + u64::from(line) + 1;
            match event {
                Event::Elements(run) => self.add_elements(&block.elements(run), bases, line)?,
                Event::Object(name) => self.parts.set_object(&block.names[name]),
                Event::Group(name) => self.parts.set_group(&block.names[name]),
                Event::Material(name) => self.parts.set_material(&block.names[name], line),
                Event::Libraries(names) => memory::push(&mut self.parts.libraries, (names, line))?,
                Event::Smoothing(group) => self.smoothing = group,
                Event::PaintedColors(colors) => memory::extend(&mut self.painted, colors)?,
                Event::Notice(notice) => self.notice(notice, line),
                Event::Error(cause) => return Err(Error::malformed(cause).at_line(line)),
            }
        }
        block.events = events;
        self.lines += u64::from(block.lines);
        Ok(())
    }

    fn counts(&self) -> [u32; 3] {
        let Geometry { positions, texcoords, normals, .. } = &self.geometry;
        [positions.len(), texcoords.len().max(1) - 1, normals.len().max(1) - 1]
            .map(|len| len as u32)
    }

    fn append_lists(&mut self, block: &Parsed) -> Result<()> {
        /// Pads the list to `start` entries first.
        fn append<T: Copy>(
            list: &mut Vec<T>,
            start: (usize, T),
            new: &[T],
            expected: usize,
        ) -> Result<()> {
            if new.is_empty() {
                return Ok(());
            }
            let start_len = start.0.max(list.len());
            if start_len + new.len() >= i32::MAX as usize {
                return Err(Error::too_large("a list has more than 2^31 entries"));
            }
            memory::reserve(list, start_len + new.len() - list.len(), expected)?;
            list.resize(start_len, start.1);
            list.extend_from_slice(new);
            Ok(())
        }
        let (all, expected) = (&mut self.geometry, self.file_bytes / BYTES_PER_ENTRY);
        append(&mut all.colors, (all.positions.len(), NO_COLOR), &block.colors, expected)?;
        append(&mut all.positions, (0, [0.0; 3]), &block.positions, expected)?;
        append(&mut all.precise, (0, [0.0; 3]), &block.precise, expected)?;
        append(&mut all.texcoords, (1, [0.0; 2]), &block.texcoords, expected)?;
        append(&mut all.normals, (1, [0.0, 0.0, 1.0]), &block.normals, expected)
    }

    fn notice(&mut self, notice: Notice, line: u64) {
        let (kind, cause) = match notice {
            Notice::Repair(cause) => (WarningKind::Repaired, cause.to_owned()),
            Notice::Unusable(list) => {
                self.geometry.untidy = true;
                let cause = [
                    "a position is not finite; elements that use it are dropped",
                    "a texture coordinate is not finite and counts as absent",
                    "a normal is zero or not finite and counts as absent",
                ];
                (WarningKind::Repaired, cause[list].to_owned())
            }
            Notice::UnknownKeyword(word) => {
                self.met_unknown_keyword = true;
                (
                    WarningKind::UnknownFeature,
                    format!("unknown keyword {} is skipped", quoted(&word)),
                )
            }
            Notice::FreeForm => {
                self.free_form_line.get_or_insert(line);
                (
                    WarningKind::UnknownFeature,
                    "free-form curves and surfaces are skipped".to_owned(),
                )
            }
        };
        self.warnings.add(kind, &self.label, Place::Line(line), cause);
    }

    fn add_elements(&mut self, elements: &Elements, bases: [u32; 3], line: u64) -> Result<()> {
        let run = elements.run;
        let counts: [u32; 3] = std::array::from_fn(|list| bases[list] + run.counts[list]);
        let corners = elements.plain.len() + elements.corners.len();
        if run.has_slashes && self.welder.is_none() {
            self.start_welding()?;
        }
        if let Some(welder) = &mut self.welder {
            welder.reserve(counts[0] as usize, corners, self.file_bytes / BYTES_PER_ENTRY)?;
        }

        let list = run.primitive as usize;
        let mut indices = std::mem::take(&mut self.geometry.indices[list]);
        let (start, count) = (indices.len(), elements.sizes.len());
        let (added, expected) = match run.primitive {
            Primitive::Triangles => (3 * (corners - 2 * count), self.file_bytes / BYTES_PER_INDEX),
            Primitive::Lines => (2 * (corners - count), 0),
            Primitive::Points => (corners, 0),
        };
        memory::reserve(&mut indices, added, expected)?;
        // Triangles, single segments and points are their corners, with nothing to repeat.
        let direct =
            corners == count * run.primitive.corners() || run.primitive == Primitive::Points;
        let mut scratch = std::mem::take(&mut self.vertices);
        scratch.clear();
        let vertices = if direct { &mut indices } else { &mut scratch };
        if (0..3).all(|list| run.reach[list] <= counts[list]) {
            self.resolve(elements, counts, vertices);
        } else {
            self.resolve_doubtful(elements, counts, line, vertices)?;
        }
        if !direct {
            self.expand(elements, &scratch, &mut indices);
        }
        self.vertices = scratch;
        self.geometry.indices[list] = indices;
        self.extend_segment(run.primitive, start..start + added)?;
        Ok(())
    }

    /// The vertex of every corner, where all indices are known to be in range.
    fn resolve(&mut self, elements: &Elements, counts: [u32; 3], vertices: &mut Vec<u32>) {
        let absolute = |index: i32, count: u32| {
            (index as u32).wrapping_add((index >> 31) as u32 & (count + 1))
        };
        let plain = elements.plain.iter().map(|&index| absolute(index, counts[0]));
        let Some(welder) = &mut self.welder else {
            return vertices.extend(plain.map(|index| index - 1));
        };
        vertices.extend(plain.map(|index| welder.vertex(Key::new([index, 0, 0]))));
        vertices.extend(elements.corners.iter().map(|corner| {
            welder
                .vertex(Key::new(std::array::from_fn(|list| absolute(corner[list], counts[list]))))
        }));
    }

    /// The vertex of every corner of a run that has an index which points further down the file, or
    /// nowhere.
    #[cold]
    fn resolve_doubtful(
        &mut self,
        elements: &Elements,
        counts: [u32; 3],
        first_line: u64,
        vertices: &mut Vec<u32>,
    ) -> Result<()> {
        let plain = elements.plain.iter().map(|&index| [index, 0, 0, 0]);
        let mut corners = plain.chain(elements.corners.iter().copied());
        for (&size, line) in elements.sizes.iter().zip(first_line..) {
            for corner in corners.by_ref().take(size as usize) {
                let key = self.doubtful_key(corner, counts, line)?;
                vertices.push(match &mut self.welder {
                    None => key.position - 1,
                    Some(welder) if key.position <= counts[0] => welder.vertex(key),
                    Some(welder) => {
                        self.geometry.untidy = true;
                        welder.unwelded(key)
                    }
                });
            }
        }
        Ok(())
    }

    fn doubtful_key(&mut self, corner: Corner, counts: [u32; 3], line: u64) -> Result<Key> {
        let mut key = [0; 3];
        for (list, (index, count)) in corner.into_iter().zip(counts).enumerate() {
            if index >= 0 {
                key[list] = index as u32;
            } else if index.unsigned_abs() <= count {
                key[list] = (count + 1).wrapping_add_signed(index);
            } else {
                self.out_of_range(list, index.into(), count, line)?;
            }
            if key[list] > self.forward[list].last().map_or(0, |last| last.0).max(count) {
                memory::push(&mut self.forward[list], (key[list], line))?;
            }
        }
        Ok(Key::new(key))
    }

    /// Reports an index that is out of range: as an error for a position, and else as a warning.
    fn out_of_range(&mut self, list: usize, index: i64, count: u32, line: u64) -> Result<()> {
        let name = LIST_NAMES[list];
        let scope = if index < 0 { " before this line" } else { "" };
        let cause = format!("{name} index {index} is out of range; the file has {count}{scope}");
        if list == 0 {
            return Err(Error::malformed(cause).at_line(line));
        }
        let cause = format!("{cause}. Such indices count as absent");
        self.geometry.lacks_normals |= list == 2;
        self.warnings.add(WarningKind::Repaired, &self.label, Place::Line(line), cause);
        Ok(())
    }

    /// Splits polygons into fans and polylines into segments.
    fn expand(&mut self, elements: &Elements, mut vertices: &[u32], indices: &mut Vec<u32>) {
        let fans = &mut self.geometry.fans;
        for &size in elements.sizes {
            let corners = vertices.split_off(..size as usize).unwrap_or_default();
            match (elements.run.primitive, corners) {
                (Primitive::Triangles, &[a, b, c, d]) => {
                    fans.join(indices.len() / 3 + 1);
                    indices.extend_from_slice(&[a, b, c, a, c, d]);
                }
                (Primitive::Triangles, &[a, b, c, ..]) => {
                    indices.extend_from_slice(&[a, b, c]);
                    for edge in corners[2..].windows(2) {
                        fans.join(indices.len() / 3);
                        indices.extend_from_slice(&[a, edge[0], edge[1]]);
                    }
                }
                _ => indices.extend(corners.windows(2).flatten()),
            }
        }
    }

    /// Gives the indices in `range` to the current part.
    fn extend_segment(&mut self, primitive: Primitive, range: Range<usize>) -> Result<()> {
        let (part, smoothing) = (self.parts.number_for(primitive)?, self.smoothing);
        let end = u32::try_from(range.end)
            .map_err(|_| Error::too_large("the file has more than 2^32 corners"))?;
        let segments = &mut self.geometry.segments;
        match segments.last_mut() {
            Some(last) if (last.part, last.smoothing) == (part, smoothing) => last.end = end,
            _ => {
                memory::reserve(segments, 1, USUAL_SEGMENTS.min(self.file_bytes / 64))?;
                segments.push(Segment {
                    primitive,
                    part,
                    smoothing,
                    start: range.start as u32,
                    end,
                });
            }
        }
        Ok(())
    }

    /// Turns the position numbers of the elements so far into welded vertices.
    #[cold]
    fn start_welding(&mut self) -> Result<()> {
        let mut welder = Welder::default();
        let Geometry { positions, indices, untidy, .. } = &mut self.geometry;
        let corners = indices.iter().map(Vec::len).sum();
        welder.reserve(positions.len(), corners, self.file_bytes / BYTES_PER_ENTRY)?;
        for index in indices.iter_mut().flatten() {
            let key = Key::of_position(*index);
            *index = if key.place() < positions.len() {
                welder.vertex(key)
            } else {
                *untidy = true;
                welder.unwelded(key)
            };
        }
        self.began_without_slashes = corners > 0;
        self.welder = Some(welder);
        Ok(())
    }

    pub(super) fn finish(mut self, warnings: &mut Warnings) -> Result<(Geometry, Parts)> {
        let counts = self.counts();
        // Other text formats share words such as `end` and `surf`, but have no OBJ vertices.
        let is_all_free_form = counts[0] > 0 && self.geometry.segments.is_empty();
        if let Some(line) = self.free_form_line.filter(|_| is_all_free_form) {
            let cause = "the file has only free-form curves and surfaces; export it as polygons";
            return Err(Error::unsupported(cause).at_line(line));
        }
        for (list, count) in counts.into_iter().enumerate() {
            if let Some(&(index, line)) = self.forward[list].iter().find(|it| it.0 > count) {
                self.out_of_range(list, index.into(), count, line)?;
                self.geometry.untidy = true;
            }
        }
        if counts[0] == 0 {
            return Err(self.unless_foreign(Error::malformed("the file has no vertices")));
        }
        if self.geometry.segments.is_empty() {
            let points = &mut self.geometry.indices[Primitive::Points as usize];
            memory::reserve(points, counts[0] as usize, 0)?;
            points.extend(0..counts[0]);
            self.extend_segment(Primitive::Points, 0..counts[0] as usize)?;
        }
        // Such a file's vertices are numbered for its triangles first, which takes a second welding.
        let [_, lines, points] = &self.geometry.indices;
        self.geometry.untidy |= self.began_without_slashes && lines.len() + points.len() > 0;
        self.geometry.keys = self.welder.map(Welder::into_keys);
        super::repair::merge_colors(&mut self.geometry, &self.painted, |cause| {
            self.warnings.add(WarningKind::Repaired, &self.label, Place::Whole, cause);
        });
        *warnings = self.warnings;
        Ok((self.geometry, self.parts))
    }
}
