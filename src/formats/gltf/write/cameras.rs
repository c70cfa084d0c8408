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

/// `fields` are the document's own.
pub(super) fn write<'a>(
    model: &'a Model,
    tree: &mut Tree<'a>,
    fields: &mut Value,
    file: &mut Builder,
    output: &mut Output,
) -> Result<()> {
    for own in model.cameras() {
        let (back, up) = (-Vec3::from(own.direction), Vec3::from(own.up));
        let rotation = Quat::from_mat3(&Mat3::from_cols(up.cross(back), up, back));
        let holder = tree.holder(model, own.node, Trs { rotation, ..Trs::IDENTITY }, true)?;
        let mut written = camera(own);
        extras::add(own.extras.as_ref(), &mut written, output)?;
        tree.entries[holder].camera = Some(file.list("cameras").push(&written)?);
    }
    memory::require_room(16 * size_of::<Value>() * model.lights().len())?;
    let mut lights = Vec::new();
    for own in model.lights() {
        let direction =
            if own.kind == LightType::Point { Vec3::NEG_Z } else { own.direction.into() };
        let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, direction);
        let holder = tree.holder(model, own.node, Trs { rotation, ..Trs::IDENTITY }, true)?;
        tree.entries[holder].light = Some(lights.len());
        let mut written = light(own);
        extras::add(own.extras.as_ref(), &mut written, output)?;
        lights.push(written);
    }
    if !lights.is_empty() {
        fields["extensions"][LIGHTS]["lights"] = lights.into();
        file.use_extension(LIGHTS);
    }
    Ok(())
}

fn camera(own: &Camera) -> Value {
    let (kind, mut lens) = match own.projection {
        Projection::Perspective => ("perspective", json!({"yfov": own.height})),
        Projection::Orthographic => {
            let half = f64::from(own.height) / 2.0;
            (
                "orthographic",
                json!({"xmag": half * f64::from(own.aspect.unwrap_or(1.0)), "ymag": half}),
            )
        }
    };
    if let Some(aspect) = own.aspect.filter(|_| own.projection == Projection::Perspective) {
        lens["aspectRatio"] = json!(aspect);
    }
    lens["znear"] = json!(own.z_near);
    if let Some(far) = own.z_far {
        lens["zfar"] = json!(far);
    }
    json!({"name": own.name, "type": kind, kind: lens})
}

fn light(own: &Light) -> Value {
    let kind = match own.kind {
        LightType::Directional => "directional",
        LightType::Point => "point",
        LightType::Spot => "spot",
    };
    // A colour may be no brighter than white, so the intensity takes the rest.
    let brightest = Vec3::from(own.color).max_element().max(1.0);
    let color = own.color.map(|value| value.max(0.0) / brightest);
    let intensity = (own.intensity * brightest).clamp(0.0, f32::MAX);
    let mut written =
        json!({"name": own.name, "type": kind, "color": color, "intensity": intensity});
    if let Some(range) = own.range.filter(|_| own.kind != LightType::Directional) {
        written["range"] = json!(range);
    }
    if own.kind == LightType::Spot {
        // The inner angle must be the smaller, and the outer no more than the exact quarter turn.
        let outer = own.outer_angle.clamp(1e-6, std::f32::consts::FRAC_PI_2.next_down());
        let inner = own.inner_angle.min(outer.next_down());
        written["spot"] = json!({"innerConeAngle": inner, "outerConeAngle": outer});
    }
    written
}
