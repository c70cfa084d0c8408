//! Faces, strips and edges, and what they say about their corners.

use super::body::Body;
use super::colors::{CHANNELS, full_scale};
use super::header::{Element, Property};
use crate::base::error::{Error, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::process::Triangulator;
use glam::{Vec2, Vec3A, Vec4};

/// What a property of a face or an edge is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Vertices,
    Texcoords,
    Texture,
    Channel(usize),
    Unknown,
}

impl Role {
    fn of(property: &Property, is_face: bool) -> Self {
        let is_list = property.length_kind.is_some();
        let channel = CHANNELS.iter().position(|names| property.is_named(names));
        if property.is_named(&["vertex_indices", "vertex_index", "vertex1", "vertex2"]) {
            Self::Vertices
        } else if is_face && is_list && property.is_named(&["texcoord"]) {
            Self::Texcoords
        } else if is_face && !is_list && property.is_named(&["texnumber"]) {
            Self::Texture
        } else {
            channel.filter(|_| is_face && !is_list).map_or(Self::Unknown, Self::Channel)
        }
    }
}

/// The values of one face. One `Row` serves all faces, so that its lists are allocated once.
#[derive(Default)]
struct Row {
    vertices: Temporary<u32>,
    texcoords: Temporary<f32>,
    texture: f64,
    color: Vec4,
}

#[derive(Default)]
pub(super) struct Faces {
    /// The vertex of each corner of the polygons, or after [`Faces::triangulate`] of the triangles.
    pub(super) corners: Temporary<u32>,
    /// The texture coordinates of each corner, or none.
    pub(super) texcoords: Temporary<Vec2>,
    /// The colour of each corner, or none.
    pub(super) colors: Temporary<Vec4>,
    /// The number of each corner's texture, or none.
    pub(super) textures: Temporary<u32>,
    /// The number of corners of each polygon.
    sizes: Temporary<u32>,
    /// Two vertices for each edge.
    pub(super) lines: Temporary<u32>,
    pub(super) points: Temporary<u32>,
}

/// In a strip, the index that ends it.
const RESTART: u32 = u32::MAX;

impl Faces {
    pub(super) fn reads(element: &Element) -> bool {
        let names_vertices = |property| Role::of(property, false) == Role::Vertices;
        element.is("face")
            || element.is("tristrips")
            || element.is("edge") && element.properties.iter().any(names_vertices)
    }

    pub(super) fn read(
        &mut self,
        element: &Element,
        vertex_count: usize,
        body: &mut Body,
        job: &mut Job,
    ) -> Result<()> {
        let (is_face, is_strip) = (element.is("face"), element.is("tristrips"));
        let roles = roles(element, job)?;
        let has = |role| roles.contains(&role);
        let (has_texcoords, has_textures, has_colors) =
            (has(Role::Texcoords), has(Role::Texture), has(Role::Channel(0)));
        if is_face {
            memory::reserve(&mut self.sizes, element.count, 0)?;
            memory::reserve(&mut self.corners, element.count.saturating_mul(3), 0)?;
        }
        let (mut row, first_corner) = (Row::default(), self.corners.len());
        body.each_row(element, job, |body| {
            row.read(element, &roles, vertex_count, is_strip, body)?;
            let (start, size) = (self.corners.len(), row.vertices.len());
            match size {
                _ if is_strip => return self.add_strips(&row.vertices),
                0 | 1 => return memory::extend(&mut self.points, row.vertices.iter().copied()),
                3.. if is_face => self.add_polygon(&row.vertices)?,
                _ => {
                    return memory::extend(
                        &mut self.lines,
                        row.vertices.windows(2).flatten().copied(),
                    );
                }
            }
            if has_texcoords && !row.texcoords.is_empty() {
                if row.texcoords.len() != 2 * size {
                    let count = row.texcoords.len();
                    return Err(
                        body.fault(format!("its {size} corners have {count} texture coordinates"))
                    );
                }
                lengthen(&mut self.texcoords, start, Vec2::ZERO)?;
                memory::extend(&mut self.texcoords, row.texcoords.chunks(2).map(Vec2::from_slice))?;
            }
            if has_textures {
                lengthen(&mut self.textures, start, 0)?;
                // A negative number, which means no texture, becomes one that no texture has.
                lengthen(&mut self.textures, start + size, row.texture as i32 as u32)?;
            }
            if has_colors {
                lengthen(&mut self.colors, start, Vec4::ONE)?;
                lengthen(&mut self.colors, start + size, row.color)?;
            }
            Ok(())
        })?;
        self.normalize_colors(element, &roles, first_corner);
        Ok(())
    }

    #[inline]
    fn add_polygon(&mut self, vertices: &[u32]) -> Result<()> {
        memory::push(&mut self.sizes, vertices.len() as u32)?;
        memory::extend(&mut self.corners, vertices.iter().copied())
    }

    fn add_strips(&mut self, vertices: &[u32]) -> Result<()> {
        for strip in vertices.split(|&vertex| vertex == RESTART) {
            for (number, &[a, b, c]) in strip.array_windows().enumerate() {
                // Triangles without area only join one strip to the next.
                if a != b && b != c && a != c {
                    self.add_polygon(&if number % 2 == 0 { [a, b, c] } else { [b, a, c] })?;
                }
            }
        }
        Ok(())
    }

    /// Brings the colours from a corner on into the range from 0 to 1.
    fn normalize_colors(&mut self, element: &Element, roles: &[Role], first_corner: usize) {
        let colors = self.colors.get_mut(first_corner..).unwrap_or_default();
        let greatest = colors.iter().fold(Vec4::ZERO, |most, &color| most.max(color));
        let scales = Vec4::from_array([0, 1, 2, 3].map(|channel| {
            let found = roles.iter().position(|&role| role == Role::Channel(channel));
            let most = if channel < 3 { greatest.truncate().max_element() } else { greatest.w };
            found.map_or(1.0, |at| {
                full_scale(channel, element.properties[at].kind, most.into()) as f32
            })
        }));
        for color in colors {
            *color /= scales;
            // An alpha that is 0 throughout was never set.
            if greatest.w == 0.0 {
                color.w = 1.0;
            }
        }
    }

    pub(super) fn triangulate(&mut self, position: impl Fn(u32) -> Vec3A) -> Result<()> {
        let sizes = std::mem::take(&mut self.sizes);
        let count = self.corners.len();
        complete(&mut self.texcoords, count, Vec2::ZERO)?;
        complete(&mut self.colors, count, Vec4::ONE)?;
        complete(&mut self.textures, count, 0)?;
        if count == 3 * sizes.len() {
            return Ok(());
        }
        let mut order = Temporary::from(memory::with_room(3 * (count - 2 * sizes.len()))?);
        let (mut triangulator, mut first) = (Triangulator::default(), 0);
        for size in sizes.iter().map(|&size| size as usize) {
            let vertices = &self.corners[first..first + size];
            let corners = triangulator.cover(size, |corner| position(vertices[corner]));
            memory::extend(&mut order, corners.iter().map(|&corner| first + corner as usize))?;
            first += size;
        }
        reorder(&mut self.corners, &order)?;
        reorder(&mut self.texcoords, &order)?;
        reorder(&mut self.colors, &order)?;
        reorder(&mut self.textures, &order)
    }
}

fn roles(element: &Element, job: &mut Job) -> Result<Temporary<Role>> {
    let role = |property| Role::of(property, element.is("face"));
    let roles = element.properties.iter().map(role).gather_temporary()?;
    if element.count == 0 {
        return Ok(roles);
    }
    if !roles.contains(&Role::Vertices) {
        let cause =
            format!("the element {} has no property that names vertices", quoted(&element.name));
        return Err(Error::malformed(cause).at(element.place));
    }
    for (property, _) in
        element.properties.iter().zip(roles.iter()).filter(|(_, role)| **role == Role::Unknown)
    {
        let cause =
            format!("the property {} of each {} is skipped", quoted(&property.name), element.name);
        job.warn(WarningKind::SkippedGeometry, element.place, cause);
    }
    Ok(roles)
}

impl Row {
    #[inline]
    fn read(
        &mut self,
        element: &Element,
        roles: &[Role],
        vertex_count: usize,
        is_strip: bool,
        body: &mut Body,
    ) -> Result<()> {
        self.vertices.clear();
        self.texcoords.clear();
        self.color = Vec4::ONE;
        for (property, role) in element.properties.iter().zip(roles) {
            for _ in 0..body.length(property)? {
                let value = body.number(property.kind)?;
                match *role {
                    Role::Vertices
                        if f64::from(value as u32) == value && (value as usize) < vertex_count =>
                    {
                        memory::push(&mut self.vertices, value as u32)?;
                    }
                    Role::Vertices if is_strip && value == -1.0 => {
                        memory::push(&mut self.vertices, RESTART)?
                    }
                    Role::Vertices => {
                        let cause = format!(
                            "index {value} is out of range; there are {vertex_count} vertices"
                        );
                        return Err(body.fault(cause));
                    }
                    Role::Texcoords => memory::push(&mut self.texcoords, value as f32)?,
                    Role::Texture => self.texture = value,
                    Role::Channel(channel) => self.color[channel] = value as f32,
                    Role::Unknown => {}
                }
            }
        }
        Ok(())
    }
}

fn lengthen<T: Copy>(list: &mut Vec<T>, length: usize, filler: T) -> Result<()> {
    let missing = length - list.len();
    memory::extend(list, std::iter::repeat_n(filler, missing))
}

/// Gives a list by corner a value for the last corners too, unless no corner has one.
fn complete<T: Copy>(list: &mut Vec<T>, length: usize, filler: T) -> Result<()> {
    if list.is_empty() { Ok(()) } else { lengthen(list, length, filler) }
}

fn reorder<T: Copy>(list: &mut Temporary<T>, order: &[usize]) -> Result<()> {
    if !list.is_empty() {
        *list = order.iter().map(|&corner| list[corner]).gather_temporary()?;
    }
    Ok(())
}
