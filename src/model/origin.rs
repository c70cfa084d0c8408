//! Where a model comes from, and which way its axes and its images run.

use crate::base::warning::Warning;
use glam::{Affine2, Vec2};
use std::path::PathBuf;

#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) format: Format,
    pub(crate) up_axis: Axis,
    /// The model has been mirrored for a left-handed host.
    pub(crate) is_left_handed: bool,
    pub(crate) meters_per_unit: Option<f64>,
    pub(crate) uv_origin: UvOrigin,
    /// What recentring took off every position.
    pub(crate) offset: [f64; 3],
    pub(crate) metadata: Vec<(String, String)>,
    pub(crate) source_files: Vec<PathBuf>,
    /// Files that are not on disk, by their paths within their source, and those of joined clips.
    pub(crate) further_files: Vec<PathBuf>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) smoothing: SourceSmoothing,
}

impl Origin {
    /// A baked file's bounds are taken on trust, since checking them would cost more than its load.
    pub(crate) fn takes_bounds_on_trust(&self) -> bool {
        self.format == Format::Mbuf
    }

    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            up_axis: Axis::Y,
            is_left_handed: false,
            meters_per_unit: None,
            uv_origin: UvOrigin::TopLeft,
            offset: [0.0; 3],
            metadata: Vec::new(),
            source_files: Vec::new(),
            further_files: Vec::new(),
            warnings: Vec::new(),
            smoothing: SourceSmoothing::None,
        }
    }
}

/// How the file said that normals are to be made. Only a writer of the same format cares.
#[derive(Clone)]
pub(crate) enum SourceSmoothing {
    None,
    /// An OBJ file has smoothing groups, and the model no normals that would keep their effect.
    UnusedGroups,
    /// The rule of each mesh of an MM3D file.
    ByMesh(Vec<Option<Smoothing>>),
}

impl SourceSmoothing {
    pub(crate) fn of_mesh(&self, mesh: usize) -> Option<Smoothing> {
        match self {
            Self::ByMesh(rules) => *rules.get(mesh)?,
            _ => None,
        }
    }
}

/// How an MM3D group gets its normals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Smoothing {
    /// Faces that meet at a greater angle leave a crease.
    pub(crate) degrees: u8,
    /// From 0, which is flat, to 255.
    pub(crate) amount: u8,
}

/// The format that a model was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A buffer written by the obj2buf tool.
    Obj2buf,
    /// Wavefront OBJ.
    Obj,
    /// Inter-Quake Model.
    Iqm,
    /// Misfit Model 3D.
    Mm3d,
    /// A file that meshbuf has baked.
    Mbuf,
    /// glTF 2.0, as text or binary.
    Gltf,
    /// Autodesk FBX.
    Fbx,
    /// No file: the caller's own arrays.
    Arrays,
    /// The Polygon File Format.
    Ply,
    /// STL, as text or binary.
    Stl,
    /// Quake II's models.
    Md2,
    /// Quake III's models.
    Md3,
    /// Doom 3's meshes and clips.
    Md5,
}

impl Format {
    /// The format's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Obj2buf => "obj2buf",
            Self::Obj => "obj",
            Self::Iqm => "iqm",
            Self::Mm3d => "mm3d",
            Self::Mbuf => "mbuf",
            Self::Gltf => "gltf",
            Self::Fbx => "fbx",
            Self::Arrays => "arrays",
            Self::Ply => "ply",
            Self::Stl => "stl",
            Self::Md2 => "md2",
            Self::Md3 => "md3",
            Self::Md5 => "md5",
        }
    }
}

/// The axis that points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// Takes texture coordinates from one origin to the other.
pub(crate) const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

/// The corner of an image that has the texture coordinate (0, 0).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UvOrigin {
    /// V runs downwards, in the order in which rows are stored.
    TopLeft,
    /// V runs upwards, as in OBJ files.
    BottomLeft,
}
