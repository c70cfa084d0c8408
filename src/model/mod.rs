//! The plain data that every format loads into.

mod animation;
mod blocks;
mod buffer;
mod check;
mod conventions;
mod curve;
mod decode;
mod footprint;
pub(crate) mod header;
mod image;
mod influences;
mod layout;
mod material;
mod mesh;
mod morph;
mod shortcode;
mod skeleton;
mod skin;
mod texturing;

pub use animation::{Animation, AnimationType};
pub(crate) use animation::{Curves, Driver, Keys, Motion, Property, Sequence, Track};
pub use blocks::BlockFormat;
pub use buffer::IndexWidth;
pub(crate) use buffer::{Buffer, Indices, check_buffer_size};
pub use conventions::{Axis, Format, UvOrigin};
pub(crate) use curve::{Curve, Interpolation, Moment, slerp};
pub(crate) use decode::from_octahedral;
pub use image::Image;
pub(crate) use image::{Coverage, Form, ImageKey, Traits};
pub(crate) use influences::Influence;
pub use layout::{Attribute, AttributeId, ComponentType, Layout, Pack};
pub use material::{AlphaMode, Channel, Material, Texture, TextureSlot, Wrap};
pub(crate) use mesh::Smoothing;
pub use mesh::{Bounds, Mesh, Primitive};
pub use morph::MorphTarget;
pub(crate) use morph::{Morphs, Offset, Run};
pub(crate) use shortcode::Shortcode;
pub use skeleton::{Attachment, Joint, Transform};
pub(crate) use skeleton::{Skeleton, Trs};
pub(crate) use skin::{BATCH_MIXES, Batch, LANES, Mix, Skin, SkinVertex};

use crate::error::{Error, ErrorKind, Result, Warning};
use glam::Vec3;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// A loaded model: one interleaved vertex buffer, one index buffer, and what describes them.
///
/// It never changes, and a clone shares its vertices, indices and pixels.
#[derive(Clone)]
pub struct Model {
    pub(crate) format: Format,
    pub(crate) layout: Layout,
    /// The file's own shortcode, while the data is as the file has it.
    pub(crate) shortcode: Option<Shortcode>,
    pub(crate) vertices: Buffer,
    pub(crate) indices: Option<Indices>,
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) materials: Vec<Material>,
    pub(crate) images: Vec<Arc<Image>>,
    pub(crate) skeleton: Arc<Skeleton>,
    pub(crate) animations: Arc<[Animation]>,
    pub(crate) morphs: Arc<Morphs>,
    /// By vertex: all influences of those that have more than four, strongest first.
    pub(crate) long_influences: Arc<BTreeMap<u32, Vec<Influence>>>,
    /// By vertex: the file's vertex that it was split from. Empty if the format does not say.
    pub(crate) file_vertices: Arc<Vec<u32>>,
    pub(crate) metadata: Vec<(String, String)>,
    pub(crate) skin: Arc<OnceLock<Arc<Skin>>>,
    pub(crate) up_axis: Axis,
    pub(crate) meters_per_unit: Option<f64>,
    pub(crate) uv_origin: UvOrigin,
    pub(crate) offset: [f64; 3],
    /// The file has smoothing groups and the model no normals, so writing it out loses them.
    pub(crate) has_unused_smoothing: bool,
    /// A load option asked for the width of its indices.
    pub(crate) has_chosen_index_width: bool,
    pub(crate) source_files: Vec<PathBuf>,
    pub(crate) warnings: Vec<Warning>,
}

impl Model {
    pub(crate) fn new(format: Format, layout: Layout, vertices: Buffer) -> Self {
        Self {
            format,
            layout,
            shortcode: None,
            vertices,
            indices: None,
            meshes: Vec::new(),
            materials: Vec::new(),
            images: Vec::new(),
            skeleton: Arc::default(),
            animations: Arc::default(),
            morphs: Arc::default(),
            long_influences: Arc::default(),
            file_vertices: Arc::default(),
            metadata: Vec::new(),
            skin: Arc::default(),
            up_axis: Axis::Y,
            meters_per_unit: None,
            uv_origin: UvOrigin::TopLeft,
            offset: [0.0; 3],
            has_unused_smoothing: false,
            has_chosen_index_width: false,
            source_files: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The format that it was read from.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How its vertices are laid out.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The interleaved vertices, in native byte order and aligned to 4.
    pub fn vertex_bytes(&self) -> &[u8] {
        self.vertices.bytes()
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.vertex_bytes().len() / self.layout.stride
    }

    /// The indices of all meshes, in native byte order and aligned to 4. Empty without indices.
    pub fn index_bytes(&self) -> &[u8] {
        self.indices.as_ref().map_or(&[], |indices| indices.data.bytes())
    }

    /// The size of an index, or `None` if the vertices are drawn in order.
    pub fn index_width(&self) -> Option<IndexWidth> {
        self.indices.as_ref().map(|indices| indices.width)
    }

    /// The vertex of every corner of every mesh, whether or not the model has indices.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = u32> {
        self.corners(0..self.corner_count())
    }

    /// An attribute of every vertex as floats, with all packing undone. Missing components are
    /// 0, 0, 0, 1, and a tangent's w is the bitangent's sign.
    pub fn decode(&self, id: AttributeId) -> Result<impl ExactSizeIterator<Item = [f32; 4]>> {
        if !self.layout.provides(id) {
            let name = id.name().unwrap_or("custom");
            let cause = format!("the model has no attribute {} ({name})", id.0);
            return Err(Error::new(ErrorKind::NotFound, cause));
        }
        Ok(self.each_vertex().map(move |vertex| self.layout.decode(id, vertex)))
    }

    /// Triangle meshes, then line meshes, then point meshes. They cover the indices in order.
    pub fn meshes(&self) -> &[Mesh] {
        &self.meshes
    }

    /// The number of triangles, segments or points in all meshes.
    pub fn count(&self, primitive: Primitive) -> usize {
        self.meshes.iter().filter(|mesh| mesh.primitive == primitive).map(Mesh::elements).sum()
    }

    /// The box around all meshes.
    pub fn bounds(&self) -> Bounds {
        Bounds::union(self.meshes.iter().map(|mesh| mesh.bounds))
    }

    /// The materials that meshes use.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// The images that materials use, each once.
    pub fn images(&self) -> &[Arc<Image>] {
        &self.images
    }

    /// The joints of its skeleton.
    pub fn joints(&self) -> &[Joint] {
        &self.skeleton.joints
    }

    /// The named places that follow its animation.
    pub fn attachments(&self) -> &[Attachment] {
        &self.skeleton.attachments
    }

    /// The first attachment of a name.
    pub fn find_attachment(&self, name: &str) -> Option<usize> {
        self.attachments().iter().position(|attachment| attachment.name == name)
    }

    /// The shapes that a pose blends in by weights of their own.
    pub fn morph_targets(&self) -> &[MorphTarget] {
        &self.morphs.targets
    }

    /// The first morph target of a name.
    pub fn find_morph_target(&self, name: &str) -> Option<usize> {
        self.morph_targets().iter().position(|target| target.name == name)
    }

    /// The file's notes about itself, as keys and values. Keys may repeat.
    pub fn metadata(&self) -> &[(String, String)] {
        &self.metadata
    }

    /// Its clips, in the order of their types.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }

    /// The first joint of a name.
    pub fn find_joint(&self, name: &str) -> Option<usize> {
        self.joints().iter().position(|joint| joint.name == name)
    }

    /// The first clip of a name.
    pub fn find_animation(&self, name: &str) -> Option<usize> {
        self.animations.iter().position(|animation| animation.name == name)
    }

    /// The axis that points up.
    pub fn up_axis(&self) -> Axis {
        self.up_axis
    }

    /// The length of one of its units, if the file says.
    pub fn meters_per_unit(&self) -> Option<f64> {
        self.meters_per_unit
    }

    /// The corner of an image that has the texture coordinate (0, 0).
    pub fn uv_origin(&self) -> UvOrigin {
        self.uv_origin
    }

    /// What recentring took off every position, in the model's final axes and units.
    pub fn offset(&self) -> [f64; 3] {
        self.offset
    }

    /// The files on disk that loading read. When one changes, the model is out of date.
    pub fn source_files(&self) -> &[PathBuf] {
        &self.source_files
    }

    /// What loading repaired or left out.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Recomputes the bounds of every mesh.
    pub(crate) fn measure(&mut self) {
        for number in 0..self.meshes.len() {
            let corners = self.corners(self.meshes[number].range());
            self.meshes[number].bounds = Bounds::around(corners.map(|index| self.position(index)));
        }
    }

    pub(crate) fn corner_count(&self) -> usize {
        self.indices.as_ref().map_or(self.vertex_count(), Indices::len)
    }

    pub(crate) fn corners(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = u32> {
        range.map(|at| self.indices.as_ref().map_or(at as u32, |indices| indices.get(at)))
    }

    pub(crate) fn vertex(&self, index: u32) -> &[u8] {
        &self.vertex_bytes()[index as usize * self.layout.stride..][..self.layout.stride]
    }

    pub(crate) fn each_vertex(&self) -> std::slice::ChunksExact<'_, u8> {
        self.vertex_bytes().chunks_exact(self.layout.stride)
    }

    pub(crate) fn position(&self, index: u32) -> Vec3 {
        self.layout.position(self.vertex(index))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Model")
            .field("format", &self.format)
            .field("vertices", &self.vertex_count())
            .field("meshes", &self.meshes.len())
            .field("materials", &self.materials.len())
            .finish_non_exhaustive()
    }
}
