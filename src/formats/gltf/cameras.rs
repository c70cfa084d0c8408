//! Cameras, and the lights of `KHR_lights_punctual`.

use super::document::unless_broken;
use super::extras;
use super::json::{List, Object, Raw, Whole};
use super::schema::{LIGHTS, Node, Root};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::formats::job::Job;
use crate::model::{Camera, Light, LightType, Projection, Scene};
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

/// The file's cameras and lights, which stay text until a node carries them.
pub(super) struct Definitions<'a> {
    cameras: Option<List<Raw<'a>>>,
    lights: Option<List<Raw<'a>>>,
}

impl<'a> Definitions<'a> {
    pub(super) fn new(root: &Root<'a>, job: &mut Job) -> Result<Self> {
        let cameras = root.cameras.map_or(Ok(List::default()), Raw::parse);
        let lights = Object::of_any(root.extensions).object(LIGHTS);
        let lights =
            lights.and_then(|extension| Ok(extension.field("lights")?.unwrap_or_default()));
        Ok(Self {
            cameras: unless_broken(cameras, "the list of cameras", job)?,
            lights: unless_broken(lights, "the list of lights", job)?,
        })
    }

    pub(super) fn camera_count(&self) -> usize {
        self.cameras.as_ref().map_or(0, |all| all.len())
    }

    /// Adds the camera and the light that a node carries. `number` is the node's index in the scene.
    pub(super) fn add(
        &self,
        node: &Node,
        number: usize,
        scene: &mut Scene,
        job: &mut Job,
    ) -> Result<()> {
        if let Some((index, all)) = node.camera.zip(self.cameras.as_ref()) {
            let (raw, part) = (all.item(index, "cameras")?, format!("cameras[{index}]"));
            let read = raw.parse().and_then(|fields| camera(&fields, number, &part, job));
            memory::extend(&mut scene.cameras, unless_broken(read, &part, job)?)?;
        }
        if node.extensions.is_none() {
            return Ok(());
        }
        let index = Object::of_any(node.extensions)
            .object(LIGHTS)
            .and_then(|extension| extension.field("light"));
        let index: Option<Whole> = unless_broken(index, "a node's light", job)?.flatten();
        if let Some((index, all)) = index.zip(self.lights.as_ref()) {
            let (raw, part) = (all.item(index, "lights")?, format!("lights[{index}]"));
            let read = raw.parse().and_then(|fields| light(&fields, number, &part, job));
            memory::extend(&mut scene.lights, unless_broken(read, &part, job)?)?;
        }
        Ok(())
    }
}

/// A number that may be missing, for which some exporters write 0.
fn positive(object: &Object, name: &str) -> Result<Option<f32>> {
    object.number(name, 0.0).map(|value| Some(value).filter(|&value| value > 0.0))
}

fn camera(fields: &Object, node: usize, part: &str, job: &mut Job) -> Result<Camera> {
    let is_orthographic = fields.text("type")?.as_deref() == Some("orthographic");
    let lens = fields.object(if is_orthographic { "orthographic" } else { "perspective" })?;
    let (projection, extent, aspect) = if is_orthographic {
        let (width, height) = (lens.number("xmag", 0.0)?.abs(), lens.number("ymag", 0.0)?.abs());
        (Projection::Orthographic, 2.0 * height, Some(width / height))
    } else {
        (Projection::Perspective, lens.number("yfov", 0.0)?, positive(&lens, "aspectRatio")?)
    };
    let camera = Camera {
        name: memory::text(&fields.text("name")?.unwrap_or_default())?,
        node,
        projection,
        direction: [0.0, 0.0, -1.0],
        up: [0.0, 1.0, 0.0],
        extent,
        aspect,
        z_near: lens.number("znear", 0.0)?,
        z_far: positive(&lens, "zfar")?,
        extras: extras::read(fields.get("extras").copied(), || part.into(), job)?,
    };
    if !camera.is_sound() {
        return Err(Error::malformed("its size or its distances are missing or out of range"));
    }
    Ok(camera)
}

fn light(fields: &Object, node: usize, part: &str, job: &mut Job) -> Result<Light> {
    let kind = match fields.text("type")?.as_deref() {
        Some("directional") => LightType::Directional,
        Some("point") => LightType::Point,
        Some("spot") => LightType::Spot,
        _ => return Err(Error::malformed("its type is unknown")),
    };
    let spot = fields.object("spot")?;
    let widest = if kind == LightType::Spot { FRAC_PI_2 } else { 0.0 };
    let outer_angle = spot.number("outerConeAngle", FRAC_PI_4)?.clamp(0.0, widest);
    Ok(Light {
        name: memory::text(&fields.text("name")?.unwrap_or_default())?,
        node,
        kind,
        direction: [0.0, 0.0, -1.0],
        color: fields.numbers("color", 1.0)?,
        intensity: fields.number("intensity", 1.0)?,
        range: positive(fields, "range")?,
        inner_angle: spot.number("innerConeAngle", 0.0)?.clamp(0.0, outer_angle),
        outer_angle,
        extras: extras::read(fields.get("extras").copied(), || part.into(), job)?,
    })
}
