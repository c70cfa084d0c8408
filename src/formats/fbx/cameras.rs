//! Cameras and lights.

use super::extras;
use super::values::{matrix, property, up_axis, vector};
use crate::base::error::{Place, Result, quoted};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Axis, Camera, Light, LightType, Projection, Scene, inverse};
use glam::Vec3;
use std::f32::consts::FRAC_PI_2;

/// Adds the camera and the light that a node carries, if any.
pub(super) fn add(node: &ufbx::Node, scene: &mut Scene, job: &mut Job) -> Result<()> {
    let camera = node.camera.as_ref().map(|own| camera(node, own, job)).transpose()?;
    let light = node.light.as_ref().map(|own| light(node, own, job)).transpose()?;
    if !camera.iter().all(Camera::is_sound) || !light.iter().all(Light::is_sound) {
        let name = quoted(&node.element.name);
        let cause = format!("the camera or light {name} is left out: a value is out of range");
        job.warn(WarningKind::Repaired, Place::Whole, cause);
        return Ok(());
    }
    memory::extend(&mut scene.cameras, camera)?;
    memory::extend(&mut scene.lights, light)
}

/// For a node that is aimed at another: the direction to that target and the scene's up, both in
/// the node's own space.
fn aim(node: &ufbx::Node) -> Option<[Vec3; 2]> {
    let link =
        node.element.connections_dst.iter().find(|link| link.dst_prop == "LookAtProperty")?;
    let target = matrix(&ufbx::as_node(&link.src)?.node_to_world).w_axis.truncate();
    let to_node = inverse(matrix(&node.node_to_world))?;
    let direction = to_node.transform_point3(target).try_normalize()?;
    // A file whose axes a model cannot state has been turned so that Y is up.
    let scene_up = match up_axis(node.element.scene.settings.axes) {
        Some(Axis::X) => Vec3::X,
        Some(Axis::Z) => Vec3::Z,
        _ => Vec3::Y,
    };
    let up = to_node.transform_vector3(scene_up).reject_from_normalized(direction).try_normalize();
    Some([direction, up.unwrap_or_else(|| direction.any_orthonormal_vector())])
}

fn camera(node: &ufbx::Node, own: &ufbx::Camera, job: &mut Job) -> Result<Camera> {
    let (projection, extent) = match own.projection_mode {
        ufbx::ProjectionMode::Perspective => {
            (Projection::Perspective, own.field_of_view_deg.y.to_radians())
        }
        ufbx::ProjectionMode::Orthographic => (Projection::Orthographic, own.orthographic_size.y),
    };
    let [direction, up] = aim(node).unwrap_or([Vec3::X, Vec3::Y]);
    let aspect = (own.projection_plane.x / own.projection_plane.y) as f32;
    // These are the format's defaults, which ufbx gives as 0.
    let distance = |own: f64, usual| if own > 0.0 { own as f32 } else { usual };
    Ok(Camera {
        name: memory::text(&own.element.name)?,
        node: node.element.typed_id as usize,
        projection,
        direction: direction.into(),
        up: up.into(),
        extent: extent as f32,
        aspect: Some(aspect).filter(|aspect| aspect.is_normal()),
        z_near: distance(own.near_plane, 10.0),
        z_far: Some(distance(own.far_plane, 4000.0)),
        extras: extras::read(&own.element.props, job)?,
    })
}

fn light(node: &ufbx::Node, own: &ufbx::Light, job: &mut Job) -> Result<Light> {
    let kind = match own.type_ {
        ufbx::LightType::Directional => LightType::Directional,
        ufbx::LightType::Spot => LightType::Spot,
        ufbx::LightType::Point => LightType::Point,
        ufbx::LightType::Area | ufbx::LightType::Volume => {
            let cause =
                format!("light {} has a size, and becomes a point", quoted(&node.element.name));
            job.warn(WarningKind::Approximated, Place::Whole, cause);
            LightType::Point
        }
    };
    // FBX gives the whole width of a cone, in degrees.
    let widest = if kind == LightType::Spot { FRAC_PI_2 } else { 0.0 };
    let angle = |degrees: f64| (degrees.to_radians() as f32 / 2.0).max(0.0).min(widest);
    let properties = &own.element.props;
    let has_range = property(properties, "EnableFarAttenuation") == Some(1.0);
    let range = property(properties, "FarAttenuationEnd").unwrap_or(0.0) as f32;
    Ok(Light {
        name: memory::text(&own.element.name)?,
        node: node.element.typed_id as usize,
        kind,
        direction: aim(node).map_or(vector(own.local_direction), |[direction, _]| direction).into(),
        color: vector(own.color).into(),
        intensity: if own.cast_light { own.intensity as f32 } else { 0.0 },
        range: (has_range && range > 0.0).then_some(range),
        inner_angle: angle(own.inner_angle).min(angle(own.outer_angle)),
        outer_angle: angle(own.outer_angle),
        extras: extras::read(properties, job)?,
    })
}
