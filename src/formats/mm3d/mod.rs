//! Misfit Model 3D: the classic versions 1.x, and 2.0 and 2.1.

mod adjacency;
mod clips;
mod container;
mod geometry;
mod materials;
mod normals;
mod plans;
mod rig;
mod split;
mod surface;
mod tracks;
mod write;

pub(super) use container::MAGICS;
pub(super) use write::write;

use super::job::Job;
use super::textures;
use crate::base::error::{Place, Result};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::model::{Animation, Model, Motion, Rig};
use container::{File, Section};

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let file = File::new(bytes, job)?;
    let (materials, requests) = materials::read(&file, job)?;
    let geometry = geometry::read(&file, materials.len(), job)?;
    let rig = rig::read(&file, geometry.positions.len(), job)?;
    let mut clips = clips::read(&file, &geometry.positions, &rig.skeleton, job)?;
    if geometry.triangles.is_empty() {
        job.warn(WarningKind::Empty, Place::Whole, "the file has no triangles");
    }
    if let Some(at) = file.offset(Section::UV_ANIMATIONS) {
        let cause = "the animation of texture coordinates is not played";
        job.warn(WarningKind::UnknownFeature, Place::Byte(at as u64), cause);
    }

    let mut model = surface::build(&geometry, &rig, &mut clips, file.version, job)?;
    let animation = |clip: clips::Clip| -> Result<Animation> {
        Ok(Animation {
            name: clip.name,
            kind: clip.kind,
            frames: clip.frames,
            fps: clip.curves.rate,
            loops: clip.wraps,
            error: 0.0,
            motion: Motion::new(clip.curves)?,
        })
    };
    let mut animations = memory::with_room(clips.len())?;
    for clip in clips {
        animations.push(animation(clip)?);
    }
    model.rig = Rig::new(rig.skeleton, animations);
    model.check_motion_range()?;
    model.look.materials = materials;
    model.origin.metadata = file.records(Section::META, |it| Ok((it.text()?, it.text()?)))?;
    textures::attach(&mut model, &requests, job)?;
    Ok(model)
}
