//! The structs that describe nodes, cameras and lights to C.

use super::rig::MeshbufTransform;
use super::values::{Strings, index_or_none, size};
use crate::model::{Camera, Light, LightType, Model, Node, Projection};
use libc::c_char;

/// One node of the scene. It comes after its parent, and all nodes below it follow it directly.
/// Since 1.1.
#[repr(C)]
pub struct MeshbufNode {
    pub struct_size: u32,
    /// -1 for a root.
    pub parent: i32,
    /// It may be empty or repeat.
    pub name: *const c_char,
    /// Its custom properties as JSON text, or "".
    pub extras: *const c_char,
    /// The meshes that it shows, for meshbufGetMesh().
    pub meshes: *const u32,
    pub mesh_count: u32,
    /// The number of nodes below it.
    pub descendant_count: u32,
    /// 1 if the file hides it, or a node above it.
    pub hidden: u32,
    /// For meshbufGetCamera(), or -1.
    pub camera: i32,
    /// For meshbufGetLight(), or -1.
    pub light: i32,
    /// The joint that it is, if it is a bone or clips move it; or -1.
    pub joint: i32,
    /// Relative to its parent, without any shear.
    pub local: MeshbufTransform,
    /// From its space to model space.
    pub world: [f32; 16],
}

/// How a camera maps what it sees to the picture. Since 1.1.
pub const MESHBUF_PROJECTION_PERSPECTIVE: u32 = 0;
pub const MESHBUF_PROJECTION_ORTHOGRAPHIC: u32 = 1;

/// A camera at the origin of a node. The node's scale does not change its lengths. Since 1.1.
#[repr(C)]
pub struct MeshbufCamera {
    pub struct_size: u32,
    /// The node that carries it.
    pub node: i32,
    /// Its own name, which may be empty and differ from its node's.
    pub name: *const c_char,
    /// Its custom properties as JSON text, or "".
    pub extras: *const c_char,
    /// MESHBUF_PROJECTION_*.
    pub projection: u32,
    /// Where it looks, and the top of the picture, both in the node's space.
    pub direction: [f32; 3],
    pub up: [f32; 3],
    /// The angle from the bottom of the picture to its top, in radians; 0 if it is orthographic.
    pub y_fov: f32,
    /// The length from the bottom of the picture to its top; 0 unless it is orthographic.
    pub height: f32,
    /// The picture's width over its height; 0 if the file does not say.
    pub aspect: f32,
    pub z_near: f32,
    /// 0 if it sees without end.
    pub z_far: f32,
}

/// The shape of a light. Since 1.1.
pub const MESHBUF_LIGHT_DIRECTIONAL: u32 = 0;
pub const MESHBUF_LIGHT_POINT: u32 = 1;
pub const MESHBUF_LIGHT_SPOT: u32 = 2;

/// A light at the origin of a node. The node's scale does not change its lengths. Since 1.1.
#[repr(C)]
pub struct MeshbufLight {
    pub struct_size: u32,
    /// The node that carries it.
    pub node: i32,
    /// Its own name, which may be empty and differ from its node's.
    pub name: *const c_char,
    /// Its custom properties as JSON text, or "".
    pub extras: *const c_char,
    /// MESHBUF_LIGHT_*.
    pub light_type: u32,
    /// Where it shines, in the node's space.
    pub direction: [f32; 3],
    /// Linear red, green and blue.
    pub color: [f32; 3],
    /// In glTF, lux for a directional light and else candela. FBX has no unit, and 1 is usual.
    pub intensity: f32,
    /// The distance at which it ends; 0 if it does not.
    pub range: f32,
    /// For a spot: the angles from its direction at which it starts to fade and ends, in radians.
    pub inner_angle: f32,
    pub outer_angle: f32,
    /// For a later version.
    pub reserved: u32,
}

pub(super) struct SceneDescriptions {
    pub(super) nodes: Vec<MeshbufNode>,
    pub(super) cameras: Vec<MeshbufCamera>,
    pub(super) lights: Vec<MeshbufLight>,
    pub(super) names: Vec<*const c_char>,
    /// The meshes of all nodes, which those point into.
    _meshes: Vec<u32>,
}

impl SceneDescriptions {
    pub(super) fn new(model: &Model, strings: &mut Strings) -> Self {
        let all = model.nodes().iter().flat_map(|node| &*node.meshes);
        let meshes: Vec<u32> = all.map(|&mesh| mesh as u32).collect();
        let mut rest = meshes.as_slice();
        let describe = |node: &Node| {
            describe_node(node, rest.split_off(..node.meshes.len()).unwrap_or_default(), strings)
        };
        Self {
            nodes: model.nodes().iter().map(describe).collect(),
            cameras: model
                .cameras()
                .iter()
                .map(|camera| describe_camera(camera, strings))
                .collect(),
            lights: model.lights().iter().map(|light| describe_light(light, strings)).collect(),
            names: model.scene_names().iter().map(|name| strings.keep(name)).collect(),
            _meshes: meshes,
        }
    }
}

fn describe_node(node: &Node, meshes: &[u32], strings: &mut Strings) -> MeshbufNode {
    MeshbufNode {
        struct_size: size::<MeshbufNode>(),
        parent: index_or_none(node.parent),
        name: strings.keep(&node.name),
        extras: strings.keep_extras(node.extras.as_ref()),
        meshes: meshes.as_ptr(),
        mesh_count: meshes.len() as u32,
        descendant_count: node.descendants as u32,
        hidden: node.hidden.into(),
        camera: index_or_none(node.camera),
        light: index_or_none(node.light),
        joint: index_or_none(node.joint),
        local: node.local.into(),
        world: node.world,
    }
}

fn describe_camera(camera: &Camera, strings: &mut Strings) -> MeshbufCamera {
    MeshbufCamera {
        struct_size: size::<MeshbufCamera>(),
        node: camera.node as i32,
        name: strings.keep(&camera.name),
        extras: strings.keep_extras(camera.extras.as_ref()),
        projection: match camera.projection {
            Projection::Perspective => MESHBUF_PROJECTION_PERSPECTIVE,
            Projection::Orthographic => MESHBUF_PROJECTION_ORTHOGRAPHIC,
        },
        direction: camera.direction,
        up: camera.up,
        y_fov: camera.y_fov().unwrap_or(0.0),
        height: camera.height().unwrap_or(0.0),
        aspect: camera.aspect.unwrap_or(0.0),
        z_near: camera.z_near,
        z_far: camera.z_far.unwrap_or(0.0),
    }
}

fn describe_light(light: &Light, strings: &mut Strings) -> MeshbufLight {
    MeshbufLight {
        struct_size: size::<MeshbufLight>(),
        node: light.node as i32,
        name: strings.keep(&light.name),
        extras: strings.keep_extras(light.extras.as_ref()),
        light_type: match light.kind {
            LightType::Directional => MESHBUF_LIGHT_DIRECTIONAL,
            LightType::Point => MESHBUF_LIGHT_POINT,
            LightType::Spot => MESHBUF_LIGHT_SPOT,
        },
        direction: light.direction,
        color: light.color,
        intensity: light.intensity,
        range: light.range.unwrap_or(0.0),
        inner_angle: light.inner_angle,
        outer_angle: light.outer_angle,
        reserved: 0,
    }
}
