//! meshbuf takes a model file to a drawn OpenGL frame.
//!
//! Every format loads into one [`Model`]: an interleaved vertex buffer, an index buffer, and the
//! meshes, materials, joints and clips that describe them. A [`Pose`] animates one instance of it,
//! and a [`GpuModel`] draws it. C and C++ reach the same through `include/meshbuf.h`.
//!
//! The default features also build the `meshbuf` command. To leave out its dependencies, turn them off
//! and ask for `library`, which has every format:
//!
//! ```toml
//! meshbuf = { git = "URL", default-features = false, features = ["library"] }
//! ```
//!
//! ```
//! use meshbuf::{LoadOptions, Model, Primitive};
//!
//! let text = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";
//! let model = Model::from_bytes(text, &LoadOptions::default())?;
//! assert_eq!(model.count(Primitive::Triangles), 2);
//! assert_eq!(model.vertex_bytes().len(), 4 * model.layout().stride);
//! # Ok::<(), meshbuf::Error>(())
//! ```

// Some helpers serve only formats or commands that a build may leave out.
#![cfg_attr(
    not(all(feature = "cli", feature = "fbx", feature = "gltf")),
    allow(dead_code, unused_imports)
)]

mod animate;
mod assemble;
mod base;
#[allow(unsafe_code)]
mod ffi;
mod formats;
#[allow(unsafe_code)]
mod gl;
mod load;
mod model;
mod process;
mod save;
mod source;
mod texture;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod tool;

pub use animate::{AdditiveBase, JoinOptions, Layer, Playback, Pose, SkinTargets, Strided, Travel};
pub use assemble::{ArrayType, VertexField};
pub use base::error::{Error, ErrorKind, Place, Result};
pub use base::limits::Limits;
pub use base::warning::{Warning, WarningKind};
pub use formats::arrays::{AnimationData, Array, IndexArray, ModelData};
pub use formats::{LoadOptions, SaveOptions, TextureMode};
pub use gl::{DrawOptions, DrawRange, Gl, GlOptions, GpuModel, Skinning, UploadOptions};
pub use model::{
    AlphaMode, Animation, AnimationType, Attachment, Attribute, AttributeId, Axis, BlockFormat,
    Bounds, Camera, Channel, ColorSpace, ComponentType, Extras, Format, Image, IndexWidth,
    Interpolation, Joint, Layout, Light, LightType, Lod, Material, Mesh, MinFilter, Model,
    MorphTarget, Node, Optics, Pack, Primitive, Projection, TargetType, Texture, TextureSlot,
    Track, TrackProperty, Transform, UvOrigin, Wrap,
};
pub use save::SavedFiles;
pub use source::{FileSystem, Source};
pub use texture::Mips;

/// Runs the manual's Rust code as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
