//! Where a model comes from, and which way its axes and its images run.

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

/// The corner of an image that has the texture coordinate (0, 0).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UvOrigin {
    /// V runs downwards, in the order in which rows are stored.
    TopLeft,
    /// V runs upwards, as in OBJ files.
    BottomLeft,
}
