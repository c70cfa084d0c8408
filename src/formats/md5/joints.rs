//! What the two kinds of file share: counts, vectors and the list of joints.

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::memory;
use crate::base::text;
use crate::formats::words::Words;
use crate::model::{Skeleton, Transform, Trs};
use glam::{Affine3A, Vec3};

/// Reads a count of things that each take some text, and refuses one that the rest cannot hold.
pub(super) fn count(words: &mut Words, what: &str) -> Result<usize> {
    let (count, left) = (words.count()?, words.rest().len());
    if count > left {
        return Err(
            words.fault(format!("{count} {what} cannot fit in the {left} bytes that are left"))
        );
    }
    Ok(count)
}

pub(super) fn joint_count(words: &mut Words) -> Result<usize> {
    words.expect("numJoints")?;
    let count = count(words, "joints")?;
    if count > Skeleton::MOST_JOINTS.min(limits::current().joints as usize) {
        return Err(Error::too_many_joints(count).at(words.place()));
    }
    Ok(count)
}

/// Numbers in brackets.
pub(super) fn numbers<const N: usize>(words: &mut Words) -> Result<[f32; N]> {
    let mut values = [0.0; N];
    words.expect("(")?;
    for value in &mut values {
        *value = words.finite()?;
    }
    words.expect(")")?;
    Ok(values)
}

/// A translation, and the x, y and z of a rotation.
pub(super) fn channels(words: &mut Words) -> Result<[f32; 6]> {
    let ([x, y, z], [i, j, k]) = (numbers(words)?, numbers(words)?);
    Ok([x, y, z, i, j, k])
}

/// The transform of a joint's channels. The file leaves out the rotation's w, which is never
/// positive.
pub(super) fn transform([x, y, z, i, j, k]: [f32; 6]) -> Trs {
    let w = -(1.0 - Vec3::new(i, j, k).length_squared()).max(0.0).sqrt();
    Transform { translation: [x, y, z], rotation: [i, j, k, w], scale: [1.0; 3] }.into()
}

/// How each line of the list of joints starts.
pub(super) struct Link {
    name: String,
    pub(super) parent: Option<usize>,
    /// Where it is in the text.
    offset: usize,
}

impl Link {
    pub(super) fn read(words: &mut Words, joint_count: usize) -> Result<Self> {
        if words.peek() == b"}" {
            return Err(words.fault(format!("the list ends before its {joint_count} joints")));
        }
        let name = memory::text(&text::decode(words.name()?))?;
        let parent = usize::try_from(words.integer()?).ok();
        if let Some(parent) = parent.filter(|&parent| parent >= joint_count) {
            return Err(words.fault(format!(
                "parent {parent} is out of range; there are {joint_count} joints"
            )));
        }
        Ok(Self { name, parent, offset: words.offset() })
    }
}

/// Makes the skeleton. `rest` has each joint's transform relative to its parent.
pub(super) fn skeleton(
    links: &[Link],
    rest: impl Iterator<Item = Trs>,
    words: &Words,
) -> Result<Skeleton> {
    let parts = links.iter().zip(rest).map(|(link, rest)| (link.name.clone(), link.parent, rest));
    Skeleton::new(parts.collect(), Affine3A::IDENTITY).map_err(|joint| {
        words.fault_at(links[joint].offset, format!("joint {joint} is its own ancestor"))
    })
}
