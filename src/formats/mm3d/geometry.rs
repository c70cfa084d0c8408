//! Vertices, triangles and groups, as the file has them.

use super::container::{File, Section};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::Smoothing;
use glam::{Vec3, Vec4};

pub(super) const DEFAULT_SMOOTHING: Smoothing = Smoothing { degrees: 89, amount: 255 };
const UNGROUPED_SMOOTHING: Smoothing = Smoothing { degrees: 45, amount: 255 };

pub(super) struct Group {
    pub(super) name: String,
    pub(super) material: Option<usize>,
    pub(super) smoothing: Smoothing,
}

pub(super) struct Triangle {
    pub(super) vertices: [u32; 3],
    /// With V running downwards.
    pub(super) texcoords: [[f32; 2]; 3],
    pub(super) group: usize,
}

pub(super) struct Geometry {
    pub(super) positions: Vec<Vec3>,
    pub(super) triangles: Vec<Triangle>,
    /// By corner; empty if the file has none.
    pub(super) colors: Vec<Vec4>,
    /// The last takes the triangles that are in none of the file's.
    pub(super) groups: Vec<Group>,
}

pub(super) fn read(file: &File, materials: usize, job: &mut Job) -> Result<Geometry> {
    let positions = file.records(Section::VERTICES, |it| it.skip(2).and_then(|()| it.vector()))?;
    let mut triangles = file.records(Section::TRIANGLES, |it| {
        it.skip(2)?;
        let mut corner = || it.index("vertex", positions.len()).map(|index| index as u32);
        let vertices = [corner()?, corner()?, corner()?];
        Ok(Triangle {
            vertices,
            texcoords: [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0]],
            group: usize::MAX,
        })
    })?;
    let count = triangles.len();

    file.records(Section::TEXCOORDS, |it| {
        it.skip(2)?;
        let triangle = &mut triangles[it.index("triangle", count)?];
        for at in 0..6 {
            let (place, mut value) = (it.place(), it.any_float()?);
            if !value.is_finite() {
                job.warn(
                    WarningKind::Repaired,
                    place,
                    "a texture coordinate is not finite; 0 is used",
                );
                value = 0.0;
            }
            triangle.texcoords[at % 3][at / 3] = if at < 3 { value } else { 1.0 - value };
        }
        Ok(())
    })?;
    let mut colors = Vec::new();
    file.records(Section::COLORS, |it| {
        let first = 3 * it.index("triangle", count)?;
        if colors.is_empty() {
            colors = memory::filled(Vec4::ONE, 3 * count)?;
        }
        colors[first..first + 3].iter_mut().try_for_each(|to| it.floats().map(|it| *to = it.into()))
    })?;

    let mut number = 0;
    let mut groups = file.records(Section::GROUPS, |it| {
        it.skip(2)?;
        let name = it.text()?;
        for _ in 0..it.u32()? {
            triangles[it.index("triangle", count)?].group = number;
        }
        number += 1;
        let smoothing = Smoothing { amount: it.u8()?, ..DEFAULT_SMOOTHING };
        Ok(Group { name, smoothing, material: it.optional_index("material", materials)? })
    })?;
    file.records(Section::ANGLES, |it| {
        let group = it.index("group", number)?;
        it.u8().map(|degrees| groups[group].smoothing.degrees = degrees.min(180))
    })?;
    for triangle in &mut triangles {
        triangle.group = triangle.group.min(number);
    }
    let ungrouped = Group { name: String::new(), material: None, smoothing: UNGROUPED_SMOOTHING };
    memory::push(&mut groups, ungrouped)?;
    Ok(Geometry { positions, triangles, colors, groups })
}
