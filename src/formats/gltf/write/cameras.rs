//! Cameras and lights. In glTF both look along their node's -Z.

use super::builder::Builder;
use super::extras;
use super::nodes::Tree;
use crate::base::error::Result;
use crate::base::memory;
use crate::formats::Output;
use crate::formats::gltf::schema::LIGHTS;
use crate::model::{Camera, Light, LightType, Model, Projection, Trs};
use glam::{Mat3, Quat, Vec3};
use serde_json::{Value, json};

/// Writes the cameras and lights and gives them to their nodes. The list of lights goes into
/// `fields`, which are the document's top-level fields.
pub(super) fn write<'a>(
    model: &'a Model,
    tree: &mut Tree<'a>,
    fields: &mut Value,
    file: &mut Builder,
    output: &mut Output,
) -> Result<()> {
    for camera in model.cameras() {
        let (back, up) = (-Vec3::from(camera.direction), Vec3::from(camera.up));
        let rotation = Quat::from_mat3(&Mat3::from_cols(up.cross(back), up, back));
        let holder = tree.holder(model, camera.node, Trs { rotation, ..Trs::IDENTITY }, true)?;
        let mut written = describe_camera(camera);
        extras::add(camera.extras.as_ref(), &mut written, output)?;
        tree.entries[holder].camera = Some(file.list("cameras").push(&written)?);
    }
    memory::require_room(16 * size_of::<Value>() * model.lights().len())?;
    let mut lights = Vec::new();
    for light in model.lights() {
        let direction =
            if light.kind == LightType::Point { Vec3::NEG_Z } else { light.direction.into() };
        let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, direction);
        let holder = tree.holder(model, light.node, Trs { rotation, ..Trs::IDENTITY }, true)?;
        tree.entries[holder].light = Some(lights.len());
        let mut written = describe_light(light);
        extras::add(light.extras.as_ref(), &mut written, output)?;
        lights.push(written);
    }
    if !lights.is_empty() {
        fields["extensions"][LIGHTS]["lights"] = lights.into();
        file.use_extension(LIGHTS);
    }
    Ok(())
}

fn describe_camera(camera: &Camera) -> Value {
    let (kind, mut lens) = match camera.projection {
        Projection::Perspective => ("perspective", json!({"yfov": camera.extent})),
        Projection::Orthographic => {
            let half = f64::from(camera.extent) / 2.0;
            (
                "orthographic",
                json!({"xmag": half * f64::from(camera.aspect.unwrap_or(1.0)), "ymag": half}),
            )
        }
    };
    if let Some(aspect) = camera.aspect.filter(|_| camera.projection == Projection::Perspective) {
        lens["aspectRatio"] = json!(aspect);
    }
    lens["znear"] = json!(camera.z_near);
    if let Some(far) = camera.z_far {
        lens["zfar"] = json!(far);
    }
    json!({"name": camera.name, "type": kind, kind: lens})
}

fn describe_light(light: &Light) -> Value {
    let kind = match light.kind {
        LightType::Directional => "directional",
        LightType::Point => "point",
        LightType::Spot => "spot",
    };
    // A colour may be no brighter than white, so the intensity takes the rest.
    let brightest = Vec3::from(light.color).max_element().max(1.0);
    let color = light.color.map(|value| value.max(0.0) / brightest);
    let intensity = (light.intensity * brightest).clamp(0.0, f32::MAX);
    let mut written =
        json!({"name": light.name, "type": kind, "color": color, "intensity": intensity});
    if let Some(range) = light.range.filter(|_| light.kind != LightType::Directional) {
        written["range"] = json!(range);
    }
    if light.kind == LightType::Spot {
        // The inner angle must be the smaller, and the outer no more than the exact quarter turn.
        let outer = light.outer_angle.clamp(1e-6, std::f32::consts::FRAC_PI_2.next_down());
        let inner = light.inner_angle.min(outer.next_down());
        written["spot"] = json!({"innerConeAngle": inner, "outerConeAngle": outer});
    }
    written
}
