//! Posing, in stages that are functions over slices: sampling (`keys`), blending (`mixing`), local to
//! model space (`compose`) and skinning. A `Pose` owns the slices, and a frame allocates nothing.
//!
//! The stages are written on glam's vectors, which are SIMD registers where a processor has them, and
//! `avx2` has wider loops for the two heaviest.

mod attachments;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod blend;
mod bounds;
mod compose;
mod copy;
mod dual_quaternions;
mod freeze;
mod ik;
mod join;
mod keys;
mod layers;
mod mixing;
mod morphing;
mod node_state;
mod nodes;
mod pose;
mod prepare;
mod reduce;
mod rigid;
mod root_motion;
mod rotations;
mod sample;
mod skinning;
mod space;
mod targets;
mod time;
mod travel;
mod weights;

pub use join::JoinOptions;
pub use layers::{AdditiveBase, Layer};
pub use pose::Pose;
pub(crate) use space::change_space;
pub use targets::{SkinTargets, Strided};
pub use time::Playback;
pub use travel::Travel;
pub(crate) use weights::{WeightChange, WeightTracks, merge_changes};

#[cfg(target_arch = "x86_64")]
use avx2::run as with_wide_registers;

#[cfg(not(target_arch = "x86_64"))]
fn with_wide_registers(work: impl FnOnce()) {
    work();
}
