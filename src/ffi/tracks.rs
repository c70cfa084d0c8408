//! The struct that holds a clip's keys for C, in both directions.

use super::arguments::{array, choice, constant, input_struct};
use super::values::size;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::{Interpolation, TargetType, Track, TrackProperty};

/// What a track moves, since 1.1. A joint, relative to its parent.
pub const MESHBUF_TARGET_JOINT: u32 = 0;
/// An attachment, in model space before skinning.
pub const MESHBUF_TARGET_ATTACHMENT: u32 = 1;
pub const MESHBUF_TARGET_MORPH_TARGET: u32 = 2;

const TARGET_TYPES: [(u32, TargetType); 3] = [
    (MESHBUF_TARGET_JOINT, TargetType::Joint),
    (MESHBUF_TARGET_ATTACHMENT, TargetType::Attachment),
    (MESHBUF_TARGET_MORPH_TARGET, TargetType::MorphTarget),
];

/// What a track replaces, since 1.1. A value has 3, 4 (x, y, z, w), 3 and 1 floats.
pub const MESHBUF_PROPERTY_TRANSLATION: u32 = 0;
pub const MESHBUF_PROPERTY_ROTATION: u32 = 1;
pub const MESHBUF_PROPERTY_SCALE: u32 = 2;
pub const MESHBUF_PROPERTY_WEIGHT: u32 = 3;

const PROPERTIES: [(u32, TrackProperty); 4] = [
    (MESHBUF_PROPERTY_TRANSLATION, TrackProperty::Translation),
    (MESHBUF_PROPERTY_ROTATION, TrackProperty::Rotation),
    (MESHBUF_PROPERTY_SCALE, TrackProperty::Scale),
    (MESHBUF_PROPERTY_WEIGHT, TrackProperty::Weight),
];

/// From one key to the next, since 1.1. In a straight line; given for a rotation, it means SLERP.
pub const MESHBUF_INTERPOLATION_LINEAR: u32 = 0;
/// Each value holds until the next key.
pub const MESHBUF_INTERPOLATION_STEP: u32 = 1;
/// Quaternions, the short way round: at a steady speed, or by a normalised blend.
pub const MESHBUF_INTERPOLATION_SLERP: u32 = 2;
pub const MESHBUF_INTERPOLATION_NLERP: u32 = 3;
/// Hermite, as in glTF. A key has three values: the slope before it, its own, and the slope after.
pub const MESHBUF_INTERPOLATION_CUBIC: u32 = 4;

const INTERPOLATIONS: [(u32, Interpolation); 5] = [
    (MESHBUF_INTERPOLATION_LINEAR, Interpolation::Linear),
    (MESHBUF_INTERPOLATION_STEP, Interpolation::Step),
    (MESHBUF_INTERPOLATION_SLERP, Interpolation::Slerp),
    (MESHBUF_INTERPOLATION_NLERP, Interpolation::Nlerp),
    (MESHBUF_INTERPOLATION_CUBIC, Interpolation::Cubic),
];

/// The keys of one property in one clip. It holds its first and last values beyond its ends, and
/// two keys at one time make a jump. Since 1.1.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufTrack {
    pub struct_size: u32,
    /// The clip that it belongs to.
    pub animation: u32,
    /// MESHBUF_TARGET_*.
    pub target_type: u32,
    /// The index of the joint, attachment or morph target.
    pub target: u32,
    /// MESHBUF_PROPERTY_*.
    pub property: u32,
    /// MESHBUF_INTERPOLATION_*.
    pub interpolation: u32,
    /// The time of each key in seconds, never falling.
    pub times: *const f32,
    pub values: *const f32,
    /// The number of times.
    pub key_count: usize,
    /// The number of floats in `values`.
    pub float_count: usize,
}

input_struct!(MeshbufTrack, first ended with float_count);

impl MeshbufTrack {
    /// # Safety
    /// Its arrays are NULL, or valid for their counts.
    pub(super) unsafe fn to_track(&self) -> Result<Track> {
        // SAFETY: the caller's promise.
        let (times, values) = unsafe {
            (
                array(self.times, self.key_count, "times")?,
                array(self.values, self.float_count, "values")?,
            )
        };
        Ok(Track {
            target_type: choice(self.target_type, &TARGET_TYPES, "targetType")?,
            target: self.target as usize,
            property: choice(self.property, &PROPERTIES, "property")?,
            interpolation: choice(self.interpolation, &INTERPOLATIONS, "interpolation")?,
            times: memory::copied(times)?,
            values: memory::copied(values)?,
        })
    }
}

/// The tracks of one clip, and the keys that they point at.
pub(super) struct TrackDescriptions {
    pub(super) tracks: Vec<MeshbufTrack>,
    _keys: Vec<Track>,
}

// SAFETY: the pointers lead to immutable data that this value owns.
unsafe impl Send for TrackDescriptions {}
// SAFETY: as for `Send`.
unsafe impl Sync for TrackDescriptions {}

impl TrackDescriptions {
    pub(super) fn new(animation: usize, keys: Vec<Track>) -> Result<Self> {
        let describe = |track: &Track| MeshbufTrack {
            struct_size: size::<MeshbufTrack>(),
            animation: animation as u32,
            target_type: constant(track.target_type, &TARGET_TYPES),
            target: track.target as u32,
            property: constant(track.property, &PROPERTIES),
            interpolation: constant(track.interpolation, &INTERPOLATIONS),
            times: track.times.as_ptr(),
            values: track.values.as_ptr(),
            key_count: track.times.len(),
            float_count: track.values.len(),
        };
        Ok(Self { tracks: keys.iter().map(describe).gather()?, _keys: keys })
    }
}
