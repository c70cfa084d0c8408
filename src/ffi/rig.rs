//! The structs that describe joints, attachments, morph targets and clips to C.

use super::arguments::{input_struct, name, optional_index, reserved};
use super::values::{Strings, index_or_none, size};
use crate::base::error::Result;
use crate::formats::arrays::AnimationData;
use crate::model::{Animation, Attachment, Joint, MorphTarget, Transform, Trs};
use libc::c_char;

/// A joint's place relative to its parent: scale first, then rotation, then translation.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MeshbufTransform {
    pub translation: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
}

impl From<Transform> for MeshbufTransform {
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation, rotation, scale }
    }
}

impl From<MeshbufTransform> for Transform {
    fn from(MeshbufTransform { translation, rotation, scale }: MeshbufTransform) -> Self {
        Self { translation, rotation, scale }
    }
}

/// One joint of the skeleton.
#[repr(C)]
pub struct MeshbufJoint {
    pub struct_size: u32,
    /// -1 for a root. It may come before or after the joint.
    pub parent: i32,
    /// It may be empty or repeat.
    pub name: *const c_char,
    /// In the rest pose.
    pub rest: MeshbufTransform,
    /// From model space in the bind pose to the joint's space.
    pub inverse_bind: [f32; 16],
}

/// A named place that follows the animation, such as the grip of a hand.
#[repr(C)]
pub struct MeshbufAttachment {
    pub struct_size: u32,
    /// The joint that has most weight on it, or -1.
    pub joint: i32,
    /// It may be empty or repeat.
    pub name: *const c_char,
    /// In the bind pose, in model space.
    pub rest: MeshbufTransform,
}

/// A shape that a pose blends in by a weight of its own.
#[repr(C)]
pub struct MeshbufMorphTarget {
    pub struct_size: u32,
    /// Its weight where no clip drives it.
    pub weight: f32,
    /// It may be empty or repeat.
    pub name: *const c_char,
    /// The object whose meshes it moves.
    pub object: *const c_char,
}

/// One clip.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufAnimation {
    pub struct_size: u32,
    /// MESHBUF_ANIM_*.
    pub animation_type: u32,
    /// Its length as the file plays it. A loop includes the way back to its start.
    pub seconds: f64,
    /// It may be empty or repeat.
    pub name: *const c_char,
    /// The number of its frames, which need not be evenly spaced.
    pub frame_count: u32,
    /// Frames a second; 24 if the file gives no rate.
    pub fps: f32,
    /// 1 if the file says that it repeats.
    pub loops: u32,
    /// For a later version.
    pub reserved: u32,
    /// The most that meshbufReduceKeys() has moved the skin in it, in the model's units; else 0.
    /// meshbufCreateModel() ignores it. Since 1.1.
    pub error: f64,
}

pub(super) fn describe_joint(joint: &Joint, strings: &mut Strings) -> MeshbufJoint {
    MeshbufJoint {
        struct_size: size::<MeshbufJoint>(),
        parent: index_or_none(joint.parent),
        name: strings.keep(&joint.name),
        rest: joint.rest.into(),
        inverse_bind: joint.inverse_bind,
    }
}

pub(super) fn describe_attachment(
    attachment: &Attachment,
    strings: &mut Strings,
) -> MeshbufAttachment {
    MeshbufAttachment {
        struct_size: size::<MeshbufAttachment>(),
        joint: index_or_none(attachment.joint()),
        name: strings.keep(&attachment.name),
        rest: attachment.rest.into(),
    }
}

pub(super) fn describe_morph_target(
    target: &MorphTarget,
    strings: &mut Strings,
) -> MeshbufMorphTarget {
    MeshbufMorphTarget {
        struct_size: size::<MeshbufMorphTarget>(),
        weight: target.weight,
        name: strings.keep(&target.name),
        object: strings.keep(&target.object),
    }
}

pub(super) fn describe_animation(animation: &Animation, strings: &mut Strings) -> MeshbufAnimation {
    MeshbufAnimation {
        struct_size: size::<MeshbufAnimation>(),
        animation_type: animation.kind as u32,
        seconds: animation.seconds(),
        name: strings.keep(&animation.name),
        frame_count: animation.frames as u32,
        fps: animation.fps,
        loops: animation.loops.into(),
        reserved: 0,
        error: animation.error.into(),
    }
}

input_struct!(MeshbufJoint, first ended with inverse_bind);
input_struct!(MeshbufAnimation, first ended with reserved);

impl Default for MeshbufJoint {
    fn default() -> Self {
        let root = Joint::new(String::new(), None, Trs::IDENTITY.into());
        describe_joint(&root, &mut Strings::default())
    }
}

impl MeshbufJoint {
    /// # Safety
    /// Its name is NULL or valid.
    pub(super) unsafe fn to_joint(&self) -> Result<Joint> {
        Ok(Joint {
            // SAFETY: the caller's promise.
            name: unsafe { name(self.name, "name") }?,
            parent: optional_index(self.parent, "parent")?,
            rest: self.rest.into(),
            inverse_bind: self.inverse_bind,
        })
    }
}

impl MeshbufAnimation {
    /// A clip that has no tracks yet.
    ///
    /// # Safety
    /// Its name is NULL or valid.
    pub(super) unsafe fn to_clip(&self) -> Result<AnimationData> {
        reserved(self.reserved)?;
        // SAFETY: the caller's promise.
        let name = unsafe { name(self.name, "name") }?;
        let (seconds, fps, loops) = (self.seconds, self.fps, self.loops != 0);
        Ok(AnimationData { name, seconds, fps, loops, tracks: Vec::new() })
    }
}
