//! The model as a whole, and what a caller can ask of it.

use super::animation::{Animation, Rig};
use super::buffer::IndexWidth;
use super::camera::{Camera, Light};
use super::color::ColorSpace;
use super::extras::Extras;
use super::geometry::Geometry;
use super::image::Image;
use super::influences::Influence;
use super::layout::{AttributeId, Layout};
use super::look::Look;
use super::material::Material;
use super::mesh::{Mesh, Primitive};
use super::morph::{MorphTarget, Morphs};
use super::origin::{Axis, Format, Origin, UvOrigin};
use super::scene::{Node, Scene};
use super::skeleton::{Attachment, Joint, Skeleton};
use super::vertices::Vertices;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::warning::Warning;
use glam::Vec3;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// A loaded model: one interleaved vertex buffer, one index buffer, and what describes them.
///
/// It never changes, and a clone shares its vertices, indices and pixels.
#[derive(Clone)]
pub struct Model {
    pub(crate) geometry: Geometry,
    pub(crate) look: Look,
    pub(crate) scene: Arc<Scene>,
    pub(crate) rig: Rig,
    pub(crate) origin: Origin,
}

impl Model {
    pub(crate) fn new(format: Format, geometry: Geometry) -> Self {
        let (look, scene, rig) = Default::default();
        Self { geometry, look, scene, rig, origin: Origin::new(format) }
    }

    /// The format that it was read from.
    pub fn format(&self) -> Format {
        self.origin.format
    }

    /// How its vertices are laid out.
    pub fn layout(&self) -> &Layout {
        &self.vertices().layout
    }

    /// The interleaved vertices, in native byte order and aligned to 4.
    pub fn vertex_bytes(&self) -> &[u8] {
        self.vertices().buffer.bytes()
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.vertices().count()
    }

    /// The indices of all meshes, in native byte order and aligned to 4. Empty without indices.
    pub fn index_bytes(&self) -> &[u8] {
        self.geometry.indices().map_or(&[], |indices| indices.data.bytes())
    }

    /// The size of an index, or `None` if the vertices are drawn in order.
    pub fn index_width(&self) -> Option<IndexWidth> {
        self.geometry.index_width()
    }

    /// The vertex of every corner of every mesh, whether or not the model has indices.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = u32> {
        self.corners(0..self.corner_count())
    }

    /// An attribute of every vertex as floats, with all packing undone. Missing components are
    /// 0, 0, 0, 1, and a tangent's w is the bitangent's sign.
    pub fn decode(&self, id: AttributeId) -> Result<impl ExactSizeIterator<Item = [f32; 4]>> {
        if !self.layout().provides(id) {
            let name = id.name().unwrap_or("custom");
            let cause = format!("the model has no attribute {} ({name})", id.0);
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        Ok(self.each_vertex().map(move |vertex| self.layout().decode(id, vertex)))
    }

    /// Triangle meshes, then line meshes, then point meshes. They cover the indices in order.
    pub fn meshes(&self) -> &[Mesh] {
        &self.geometry.meshes
    }

    /// The number of triangles, segments or points in all meshes.
    pub fn count(&self, primitive: Primitive) -> usize {
        self.geometry
            .meshes
            .iter()
            .filter(|mesh| mesh.primitive == primitive)
            .map(Mesh::elements)
            .sum()
    }

    /// The meshes that are blended for the alpha of their vertex colours, which is where their file
    /// states no alpha mode.
    pub(crate) fn meshes_with_vertex_alpha(&self) -> impl Iterator<Item = &Mesh> {
        let colors = self.layout().attribute(AttributeId::COLOR).filter(|own| own.components == 4);
        // An alpha channel that is zero throughout is unused, not invisible.
        let colors =
            colors.filter(|own| self.each_vertex().any(|vertex| own.fetch(vertex)[3] > 0.0));
        self.meshes().iter().filter(move |mesh| {
            let Some(colors) = colors else { return false };
            let material = mesh.material.map(|number| &self.look.materials[number]);
            let is_stated = material.map_or(self.look.conventions.is_strict, Material::is_literal);
            let is_translucent = |index| colors.fetch(self.vertex(index))[3] < 1.0;
            !is_stated && self.corners(mesh.range()).any(is_translucent)
        })
    }

    /// The nodes of its scene. Only glTF and FBX files have any.
    pub fn nodes(&self) -> &[Node] {
        &self.scene.nodes
    }

    /// The first node of a name.
    pub fn find_node(&self, name: &str) -> Option<usize> {
        self.nodes().iter().position(|node| node.name == name)
    }

    /// One camera for each node that carries one.
    pub fn cameras(&self) -> &[Camera] {
        &self.scene.cameras
    }

    /// One light for each node that carries one.
    pub fn lights(&self) -> &[Light] {
        &self.scene.lights
    }

    /// The custom properties of its scene.
    pub fn extras(&self) -> Option<&Extras> {
        self.scene.extras.as_ref()
    }

    /// The names of the scenes that [`LoadOptions::scene`](crate::LoadOptions::scene) can choose from.
    pub fn scene_names(&self) -> &[String] {
        &self.scene.names
    }

    /// Whether each rigid mesh is stored once, for its nodes to place.
    pub fn keeps_scene(&self) -> bool {
        self.scene.is_kept
    }

    /// The materials that meshes use.
    pub fn materials(&self) -> &[Material] {
        &self.look.materials
    }

    /// The space of the colours of its materials.
    pub fn color_space(&self) -> ColorSpace {
        self.look.conventions.material_colors
    }

    /// The space of the colours of its vertices.
    pub fn vertex_color_space(&self) -> ColorSpace {
        self.look.conventions.vertex_colors
    }

    /// The names of its variants, in which meshes have [other materials](Mesh::material_in).
    pub fn variant_names(&self) -> &[String] {
        &self.look.variants
    }

    /// The images that materials use, each once.
    pub fn images(&self) -> &[Arc<Image>] {
        &self.look.images
    }

    /// The joints of its skeleton.
    pub fn joints(&self) -> &[Joint] {
        &self.skeleton().joints
    }

    /// The named places that follow its animation.
    pub fn attachments(&self) -> &[Attachment] {
        &self.skeleton().attachments
    }

    /// The first attachment of a name.
    pub fn find_attachment(&self, name: &str) -> Option<usize> {
        self.attachments().iter().position(|attachment| attachment.name == name)
    }

    /// The shapes that a pose blends in by weights of their own.
    pub fn morph_targets(&self) -> &[MorphTarget] {
        &self.morphs().targets
    }

    /// The first morph target of a name.
    pub fn find_morph_target(&self, name: &str) -> Option<usize> {
        self.morph_targets().iter().position(|target| target.name == name)
    }

    /// Writes what a morph target adds to each vertex's position or normal at weight 1.
    pub fn morph_offsets(
        &self,
        target: usize,
        id: AttributeId,
        out: &mut [[f32; 3]],
    ) -> Result<()> {
        let (morphs, count) = (self.morphs(), self.vertex_count());
        if target >= morphs.targets.len() {
            return Err(Error::out_of_range("morph target", target, morphs.targets.len()));
        }
        if id != AttributeId::POSITION && id != AttributeId::NORMAL {
            return Err(Error::argument("morph targets move only positions and normals"));
        }
        let room = out.len();
        let out = out.get_mut(..count).ok_or_else(|| {
            Error::argument(format!("there is room for {room} offsets, and {count} vertices"))
        })?;
        out.fill([0.0; 3]);
        for run in &morphs.runs {
            let shapes = morphs.shapes_of(run.patch);
            let Some(shape) = shapes.iter().find(|shape| shape.weight as usize == target) else {
                continue;
            };
            for (slot, to) in (run.slot..).zip(&mut out[run.vertices.clone()]) {
                let offset = morphs.offset(shape, slot);
                *to = if id == AttributeId::POSITION { offset.position } else { offset.normal }
                    .into();
            }
        }
        Ok(())
    }

    /// The file's notes about itself, as keys and values. Keys may repeat.
    pub fn metadata(&self) -> &[(String, String)] {
        &self.origin.metadata
    }

    /// Its clips, in the order of their types.
    pub fn animations(&self) -> &[Animation] {
        &self.rig.animations
    }

    /// The first joint of a name.
    pub fn find_joint(&self, name: &str) -> Option<usize> {
        self.joints().iter().position(|joint| joint.name == name)
    }

    /// The first clip of a name.
    pub fn find_animation(&self, name: &str) -> Option<usize> {
        self.rig.animations.iter().position(|animation| animation.name == name)
    }

    /// The axis that points up.
    pub fn up_axis(&self) -> Axis {
        self.origin.up_axis
    }

    /// Whether it was mirrored into left-handed axes when it was loaded.
    pub fn is_left_handed(&self) -> bool {
        self.origin.is_left_handed
    }

    /// Whether its skin blends joints as dual quaternions, and not as matrices.
    pub fn has_dual_quaternion_skin(&self) -> bool {
        self.skeleton().blends_dual_quaternions
    }

    /// The length of one of its units, if the file says.
    pub fn meters_per_unit(&self) -> Option<f64> {
        self.origin.meters_per_unit
    }

    /// The corner of an image that has the texture coordinate (0, 0).
    pub fn uv_origin(&self) -> UvOrigin {
        self.origin.uv_origin
    }

    /// What recentring took off every position, in the model's final axes and units.
    pub fn offset(&self) -> [f64; 3] {
        self.origin.offset
    }

    /// The files on disk that loading read. When one changes, the model is out of date.
    pub fn source_files(&self) -> &[PathBuf] {
        &self.origin.source_files
    }

    /// Its [`source_files`](Self::source_files), and then the files of joined clips, and those from memory or from
    /// a [`FileSystem`](crate::FileSystem), by their paths there.
    pub fn files_read(&self) -> impl Iterator<Item = &std::path::Path> {
        self.origin.source_files.iter().chain(&self.origin.further_files).map(PathBuf::as_path)
    }

    /// What loading repaired or left out.
    pub fn warnings(&self) -> &[Warning] {
        &self.origin.warnings
    }

    /// Fills in a weight for each joint: 1 for `joint` and all below it, 0 for the rest.
    pub fn branch_weights(&self, joint: usize, weights: &mut [f32]) -> Result<()> {
        let count = self.joints().len();
        if joint >= count {
            return Err(Error::out_of_range("joint", joint, count));
        }
        if weights.len() != count {
            return Err(Error::argument(format!(
                "there is room for {} weights, and {count} joints",
                weights.len()
            )));
        }
        for bone in &self.skeleton().bones {
            let inherited = bone.parent.map_or(0.0, |parent| weights[parent]);
            weights[bone.joint] = if bone.joint == joint { 1.0 } else { inherited };
        }
        Ok(())
    }

    pub(crate) fn vertices(&self) -> &Vertices {
        self.geometry.vertices()
    }

    pub(crate) fn morphs(&self) -> &Arc<Morphs> {
        &self.vertices().morphs
    }

    pub(crate) fn skeleton(&self) -> &Arc<Skeleton> {
        &self.rig.skeleton
    }

    pub(crate) fn corner_count(&self) -> usize {
        self.geometry.corner_count()
    }

    pub(crate) fn corners(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = u32> {
        self.geometry.corners(range)
    }

    pub(crate) fn vertex(&self, index: u32) -> &[u8] {
        self.vertices().get(index)
    }

    pub(crate) fn each_vertex(&self) -> std::slice::ChunksExact<'_, u8> {
        self.vertex_bytes().chunks_exact(self.layout().stride)
    }

    pub(crate) fn position(&self, index: u32) -> Vec3 {
        self.geometry.position(index)
    }

    /// Whether joints move its vertices.
    pub(crate) fn is_skinned(&self) -> bool {
        !self.skeleton().joints.is_empty() && self.layout().provides(AttributeId::WEIGHTS)
    }

    /// Replaces `all` with every influence of a vertex, strongest first.
    pub(crate) fn influences(&self, vertex: u32, all: &mut Vec<Influence>) {
        if self.joints().is_empty() { all.clear() } else { self.vertices().influences(vertex, all) }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Model")
            .field("format", &self.origin.format)
            .field("vertices", &self.vertex_count())
            .field("meshes", &self.geometry.meshes.len())
            .field("materials", &self.look.materials.len())
            .finish_non_exhaustive()
    }
}
