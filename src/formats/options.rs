//! What a caller can ask of a load or a save.

use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::model::{Axis, IndexWidth, UvOrigin};
use crate::source::{Source, SourceCache};
use std::io;
use std::path::Path;

/// What to do with the images that materials name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureMode {
    /// Find, read and decode them.
    #[default]
    Decode,
    /// Find and read them, and keep the bytes of their files.
    Encoded,
    /// Keep their paths and open nothing.
    Skip,
}

/// How to load a model. Start from `default()` and set what you need.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct LoadOptions<'a> {
    /// Where the model and the files that it names come from, instead of the disk.
    pub source: Option<&'a Source>,
    /// The folder that holds everything a model on disk may name. By default, its own folder.
    pub root: Option<&'a Path>,
    /// For a model in memory: its name in messages, and its path within `source`.
    pub name: Option<&'a str>,
    /// Follow paths and links out of the root.
    pub allow_outside_root: bool,
    /// What to do with images.
    pub textures: TextureMode,
    /// Make normals if the file has none.
    pub generate_normals: bool,
    /// Make MikkTSpace tangents, and the normals they need, if the file has none.
    pub generate_tangents: bool,
    /// Move the centre of the bounds to the origin; see [`Model::offset`](crate::Model::offset).
    /// OBJ positions are kept in double precision until then.
    pub recenter: bool,
    /// Turn the model so that this axis points up.
    pub up_axis: Option<Axis>,
    /// The axis that points up in the file, where its format's custom is wrong.
    pub file_up_axis: Option<Axis>,
    /// Multiply positions by this positive number.
    pub scale: Option<f32>,
    /// Scale the model to metres if the file states its unit, and then by `scale`.
    pub meters: bool,
    /// Mirror the model for a host with left-handed axes: along Z, or along Y if Z is up. The
    /// corners of each triangle change their order, so that its front stays on the normals' side.
    pub left_handed: bool,
    /// Store each rigid mesh of a glTF or FBX file once, for its nodes to place, instead of a copy
    /// in model space for each node.
    pub keep_scene: bool,
    /// Keep further sets of texture coordinates and colours, and a file's own attributes.
    pub keep_attributes: bool,
    /// Leave the texture coordinates of a glTF or FBX file as they are. By default, the set of a
    /// material's first map becomes the first set, and is given that map's rotation.
    pub keep_texcoords: bool,
    /// The name of the glTF scene to load, or its index in decimal. By default, the file's choice.
    pub scene: Option<&'a str>,
    /// Flip V if need be, so that this corner is (0, 0).
    pub uv_origin: Option<UvOrigin>,
    /// Use indices of this width, or fail if they cannot reach every vertex.
    pub index_width: Option<IndexWidth>,
    /// The most threads to use, the caller's included; 0 chooses by the machine.
    pub threads: u32,
    /// The shortcode of an obj2buf buffer that has no header.
    pub shortcode: Option<u32>,
    /// With `shortcode`, for an indexed buffer: its number of vertices.
    pub vertex_count: Option<u32>,
    /// With `shortcode`, instead of `vertex_count`: its number of indices.
    pub index_count: Option<u32>,
    /// Gets a fraction that rises from 0 to 1, on the caller's thread. `false` cancels the load.
    pub progress: Option<&'a dyn Fn(f32) -> bool>,
    /// What the load may take.
    pub limits: Limits,
    /// Read OBJ and FBX as the obj2buf tool does.
    pub(crate) like_obj2buf: bool,
    /// The folders and archives that earlier loads of a batch have opened.
    pub(crate) open_sources: Option<&'a SourceCache>,
}

impl LoadOptions<'_> {
    pub(crate) fn validate(&self) -> Result<()> {
        if let Some(scale) = self.scale.filter(|scale| !(scale.is_finite() && *scale > 0.0)) {
            return Err(Error::argument(format!("the scale is {scale}; it must be positive")));
        }
        if self.source.is_some() && self.root.is_some() {
            return Err(Error::argument("a source is its own root; set one or the other"));
        }
        if self.shortcode.is_none() && self.vertex_count.or(self.index_count).is_some() {
            return Err(Error::argument("a vertex or index count needs a shortcode beside it"));
        }
        Ok(())
    }

    pub(crate) fn wants_normals(&self) -> bool {
        self.generate_normals || self.generate_tangents
    }
}

/// How to save a model. Start from `default()`.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct SaveOptions<'a> {
    /// In a `.mbuf` file, name the images instead of holding them. Those that are not at their paths from the new
    /// file's folder are written there.
    pub textures_outside: bool,
    /// In a `.mbuf` or `.glb` file, store vertices, indices and keys with meshoptimizer's codecs. That
    /// loses nothing, except that a triangle may start at another corner. For Zstandard, see `compress`.
    pub compressed: bool,
    /// In a `.glb` file, store vertices and rotations in integers, as `KHR_mesh_quantization` allows.
    pub quantized: bool,
    /// Gets a `.mbuf` file's bytes, and returns them as Zstandard frames.
    pub compress: Option<&'a Compressor<'a>>,
}

type Compressor<'a> = dyn Fn(&[u8]) -> io::Result<Vec<u8>> + 'a;
