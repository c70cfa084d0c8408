//! What one block of OBJ text holds, before the blocks in front of it are known.

use crate::model::Primitive;
use glam::{DVec3, Vec3};
use std::ops::Range;

/// A position, texture coordinate and normal index as written, 0 where absent, and a spare lane.
pub(super) type Corner = [i32; 4];

/// Marks a colour, or its alpha, that the file does not give.
pub(super) const NO_COLOR: [f32; 4] = [f32::NAN; 4];

/// Elements of one kind on consecutive lines.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) primitive: Primitive,
    /// Whether its corners are in `Parsed::corners`; otherwise they are in `Parsed::plain`.
    pub(super) has_slashes: bool,
    pub(super) first_element: usize,
    pub(super) first_plain: usize,
    pub(super) first_corner: usize,
    /// The positions, texture coordinates and normals of this block that come before it.
    pub(super) counts: [u32; 3],
    /// The greatest magnitude of each kind of index.
    pub(super) reach: [u32; 4],
}

/// Something that loading goes on past.
#[derive(Clone, PartialEq)]
pub(super) enum Notice {
    Repair(&'static str),
    /// An entry of the position, texture coordinate or normal list that must not be used.
    Unusable(usize),
    UnknownKeyword(String),
    FreeForm,
}

/// A place in [`Parsed::names`].
pub(super) type Name = Range<usize>;

pub(super) enum Event {
    /// The number of a run.
    Elements(usize),
    Object(Name),
    Group(Name),
    /// The name is empty for no material.
    Material(Name),
    Libraries(Vec<u8>),
    Smoothing(u32),
    PaintedColors(Vec<[u8; 3]>),
    Notice(Notice),
    /// Nothing follows it.
    Error(String),
}

#[derive(Default)]
pub(super) struct Parsed {
    /// Normalise with the very arithmetic of obj2buf, whose welding goes by the last bit.
    pub(super) divides_normals: bool,
    pub(super) positions: Vec<[f32; 3]>,
    /// The same positions, when the load wants them in double precision.
    pub(super) precise: Vec<[f64; 3]>,
    /// The colour of each position. The list is shorter when the last positions have none.
    pub(super) colors: Vec<[f32; 4]>,
    pub(super) texcoords: Vec<[f32; 2]>,
    pub(super) normals: Vec<[f32; 3]>,
    /// The number of corners of each element.
    pub(super) sizes: Vec<u32>,
    pub(super) plain: Vec<i32>,
    pub(super) corners: Vec<Corner>,
    pub(super) runs: Vec<Run>,
    /// The events in order, each with its line, counted from the start of the block.
    pub(super) events: Vec<(u32, Event)>,
    /// The UTF-8 of the names that the events give, one after the other.
    pub(super) names: Vec<u8>,
    pub(super) lines: u32,
    /// Whether a corner of this block or an earlier one has no normal index.
    pub(super) lacks_normals: bool,
    noticed: Vec<Notice>,
    /// Twice the line, from 1, on which a face continues the last run; plus 1 if it has slashes.
    open_run: u32,
}

/// The elements of one run.
pub(super) struct Elements<'a> {
    pub(super) run: &'a Run,
    pub(super) sizes: &'a [u32],
    pub(super) plain: &'a [i32],
    pub(super) corners: &'a [Corner],
}

impl Parsed {
    pub(super) fn clear(&mut self) {
        self.positions.clear();
        self.precise.clear();
        self.colors.clear();
        self.texcoords.clear();
        self.normals.clear();
        self.sizes.clear();
        self.plain.clear();
        self.corners.clear();
        self.runs.clear();
        self.events.clear();
        self.names.clear();
        self.noticed.clear();
        (self.lines, self.open_run) = (0, 0);
    }

    pub(super) fn event(&mut self, event: Event) {
        self.events.push((self.lines, event));
    }

    pub(super) fn keep_name(&mut self, name: &[u8]) -> Name {
        self.names.extend_from_slice(name);
        self.names.len() - name.len()..self.names.len()
    }

    /// Only the first of its kind in a block is kept, and only so many kinds.
    pub(super) fn notice(&mut self, notice: Notice) {
        let crowded = self.noticed.len() > 64 && matches!(notice, Notice::UnknownKeyword(_));
        if !crowded && !self.noticed.contains(&notice) {
            self.noticed.push(notice.clone());
            self.event(Event::Notice(notice));
        }
    }

    /// Gives the latest position a colour.
    pub(super) fn color(&mut self, color: [f32; 4]) {
        self.colors.resize(self.positions.len() - 1, NO_COLOR);
        self.colors.push(color);
    }

    /// Adds the face whose `corners` indices have just been pushed.
    #[inline(always)]
    pub(super) fn face(&mut self, has_slashes: bool, corners: usize, lacks_normals: bool) {
        self.lacks_normals |= lacks_normals;
        let own = 2 * (self.lines + 1) + u32::from(has_slashes);
        if std::mem::replace(&mut self.open_run, own + 2) != own {
            self.begin_run(Primitive::Triangles, has_slashes, corners);
        }
        self.sizes.push(corners as u32);
    }

    /// Starts a run with the element whose `corners` indices have just been pushed.
    #[inline(never)]
    pub(super) fn begin_run(&mut self, primitive: Primitive, has_slashes: bool, corners: usize) {
        self.event(Event::Elements(self.runs.len()));
        let counts = [self.positions.len(), self.texcoords.len(), self.normals.len()];
        self.runs.push(Run {
            primitive,
            has_slashes,
            first_element: self.sizes.len(),
            first_plain: self.plain.len() - if has_slashes { 0 } else { corners },
            first_corner: self.corners.len() - if has_slashes { corners } else { 0 },
            counts: counts.map(|count| count as u32),
            reach: [0; 4],
        });
    }

    #[inline(always)]
    pub(super) fn elements(&self, number: usize) -> Elements<'_> {
        let (run, next) = (&self.runs[number], self.runs.get(number + 1));
        Elements {
            run,
            sizes: &self.sizes
                [run.first_element..next.map_or(self.sizes.len(), |it| it.first_element)],
            plain: &self.plain[run.first_plain..next.map_or(self.plain.len(), |it| it.first_plain)],
            corners: &self.corners
                [run.first_corner..next.map_or(self.corners.len(), |it| it.first_corner)],
        }
    }

    /// Does what it can here, on a worker, to spare the serial step. Inlined so that it is
    /// vectorised for the same instruction set as its caller.
    #[inline(always)]
    pub(super) fn finish(&mut self) {
        for number in 0..self.runs.len() {
            let elements = self.elements(number);
            let mut reach = [0; 4];
            for corner in elements.corners {
                reach = std::array::from_fn(|lane| corner[lane].unsigned_abs().max(reach[lane]));
            }
            reach[0] = elements.plain.iter().fold(reach[0], |most, it| most.max(it.unsigned_abs()));
            self.runs[number].reach = reach;
        }
        for normal in &mut self.normals {
            let vector = Vec3::from(*normal);
            let squared = vector.length_squared();
            if !(1e-30..1e30).contains(&squared) {
                *normal = vector.as_dvec3().normalize_or(DVec3::NAN).as_vec3().into();
            } else if self.divides_normals {
                *normal = (vector / squared.sqrt()).into();
            } else {
                // A normal that is as near to unit length as floats get keeps its exact digits.
                let factor =
                    if (squared - 1.0).abs() <= 4e-7 { 1.0 } else { squared.sqrt().recip() };
                *normal = (vector * factor).into();
            }
        }
    }
}
