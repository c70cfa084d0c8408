//! Posing, in separate stages: sampling, blending, local to model space, and skinning. Once a pose
//! exists, none of them allocates.

mod attachments;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod blend;
mod bounds;
mod clips;
mod freeze;
mod morphing;
mod nodes;
mod pose;
mod prepare;
mod root_motion;
mod sample;
mod skinning;
mod weights;

pub use blend::Layer;
pub(crate) use clips::change_space;
pub use pose::Pose;
pub use sample::Playback;
pub use skinning::{SkinTargets, Strided};
pub(crate) use weights::{WeightChange, WeightTracks, merge_changes};
