//! Takes a skeleton and its clips to another space.

use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Attachment, JointKeys, Keys, Model, Motion, Rig, Skeleton, Trs};
use glam::{Affine3A, Mat4};
use std::collections::HashMap;
use std::sync::Arc;

/// Follows the model's vertices into another space; see `Trs::in_space`.
pub(crate) fn change_space(model: &mut Model, change: &Affine3A) -> Result<()> {
    memory::require_room(model.list_bytes() + 2 * model.motion_bytes())?;
    let mut skeleton = Skeleton::clone(model.skeleton());
    for (joint, rest) in skeleton.joints.iter_mut().zip(&mut skeleton.rest) {
        *rest = rest.in_space(change, joint.parent.is_none());
        joint.rest = (*rest).into();
    }
    for Attachment { rest, .. } in &mut skeleton.attachments {
        *rest = Trs::from(*rest).in_space(change, true).into();
    }
    let (axes, back) = (Mat4::from_mat3a(change.matrix3), Mat4::from(change.inverse()));
    skeleton.set_inverse_binds(|_, old| axes * old * back);
    skeleton.space = *change * skeleton.space;

    let (mut animations, mut moved) = (model.animations().to_vec(), HashMap::new());
    for clip in &mut animations {
        clip.error = (clip.error * change.matrix3.x_axis.length()).min(f32::MAX);
        if let Motion::Rows { keys, .. } = &mut clip.motion {
            let shared = moved.entry(Arc::as_ptr(keys));
            *keys = shared.or_insert_with(|| moved_rows(keys, &skeleton, change)).clone();
            continue;
        }
        let mut curves = clip.unpack(&skeleton)?;
        for driver in &mut curves.joints {
            driver.change_space(change, skeleton.joints[driver.target].parent.is_none());
        }
        for driver in &mut curves.attachments {
            driver.change_space(change, true);
        }
        clip.motion = Motion::new(curves)?;
    }
    model.rig = Rig::new(skeleton, animations);
    Arc::make_mut(&mut model.scene).change_space(change, &mut model.geometry.meshes)?;
    model.check_motion_range()
}

fn moved_rows(old: &Keys, skeleton: &Skeleton, change: &Affine3A) -> Arc<Keys> {
    let (mut tracks, mut rows, row_length) = (old.tracks.clone(), old.rows.clone(), old.row_length);
    for (track, joint) in tracks.iter_mut().zip(&skeleton.joints) {
        let move_key = |key: &mut Trs| *key = key.in_space(change, joint.parent.is_none());
        match track {
            JointKeys::Still(still) => move_key(still),
            JointKeys::Moving(column) => {
                rows.iter_mut().skip(*column).step_by(row_length).for_each(move_key);
            }
        }
    }
    Arc::new(Keys { tracks, rows, row_length })
}
