//! One way to build a model: readers describe streams, and the assembler writes each value once,
//! into its final place.

mod builder;
mod clips;
mod convert;
mod copies;
mod corners;
mod decode;
mod export;
mod finish;
mod influences;
mod nodes;
mod place;
mod placing;
mod repair;
mod rig;
mod scene;
mod shapes;
mod skinner;
mod stream;
mod surface;
mod uses;

pub(crate) use builder::Builder;
pub(crate) use clips::key_times;
pub(crate) use convert::{BLOCK_VERTICES, Block, Field, NO_VALUES, Source, blocks, interleave};
pub(crate) use corners::{Corners, Marks};
pub(crate) use decode::decode_bytes;
pub use export::VertexField;
pub(crate) use influences::{InfluenceLists, InfluenceSet, Influences};
pub(crate) use place::Part;
pub(crate) use placing::{Placing, Turn};
pub(crate) use repair::Repairs;
pub(crate) use scene::{Clip, Placement, Role, SceneBuilder, SkinJoint, SourceMesh, SourceNode};
pub use stream::ArrayType;
pub(crate) use stream::{Element, Picks, Stream};
pub(crate) use surface::{Moved, Surface};
pub(crate) use uses::Uses;
