//! A clip's keys, in the form in which callers read them and give them.

use super::curve::{Curve, Interpolation};
use super::driver::Driver;
use super::transform::Property;
use super::whole::Model;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};

/// What a track moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TargetType {
    /// A joint, relative to its parent.
    Joint,
    /// An attachment, in model space before skinning.
    Attachment,
    /// A morph target.
    MorphTarget,
}

/// What a track replaces in its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TrackProperty {
    /// Three floats.
    Translation,
    /// A quaternion: x, y, z, w.
    Rotation,
    /// Three floats.
    Scale,
    /// One float.
    Weight,
}

impl TrackProperty {
    /// The floats in one value.
    pub fn components(self) -> usize {
        match self {
            Self::Translation | Self::Scale => 3,
            Self::Rotation => 4,
            Self::Weight => 1,
        }
    }

    pub(crate) fn of_transform(self) -> Option<Property> {
        Property::ALL.into_iter().find(|&property| Self::from(property) == self)
    }
}

impl From<Property> for TrackProperty {
    fn from(property: Property) -> Self {
        match property {
            Property::Translation => Self::Translation,
            Property::Rotation => Self::Rotation,
            Property::Scale => Self::Scale,
        }
    }
}

/// The keys of one property. It holds its first and last values beyond its ends, and two keys at one
/// time make a jump.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// What kind of thing it moves.
    pub target_type: TargetType,
    /// An index into the model's joints, attachments or morph targets.
    pub target: usize,
    /// What it replaces.
    pub property: TrackProperty,
    /// How it gets from one key to the next.
    pub interpolation: Interpolation,
    /// The time of each key in seconds, never falling.
    pub times: Vec<f32>,
    /// The floats of one value for each key, or of three for [`Interpolation::Cubic`].
    pub values: Vec<f32>,
}

impl Track {
    /// A track of a joint that goes straight from key to key, or for a rotation at a steady speed.
    pub fn new(joint: usize, property: TrackProperty, times: Vec<f32>, values: Vec<f32>) -> Self {
        let (target_type, interpolation) = (TargetType::Joint, Interpolation::Linear);
        Self { target_type, target: joint, property, interpolation, times, values }
    }
}

impl Model {
    /// The keys of a clip, by joints, then attachments, then morph targets. What has no track is at
    /// rest. The vertex frames of an MM3D clip are not among them.
    pub fn tracks(&self, animation: usize) -> Result<Vec<Track>> {
        let curves = self.rig.animation(animation)?.curves(self.skeleton())?;
        let mut tracks = Vec::new();
        let mut add = |target_type, target, property: TrackProperty, curve: &Curve| {
            let times = curve.times.iter().map(|time| time / curves.rate).gather()?;
            let mut values = memory::with_room(curve.values.len() * property.components())?;
            for (at, &value) in curve.values.iter().enumerate() {
                let is_slope = curve.interpolation == Interpolation::Cubic && at % 3 != 1;
                let value = if is_slope { value * curves.rate } else { value };
                values.extend(&value.to_array()[..property.components()]);
            }
            let interpolation = curve.interpolation;
            memory::push(
                &mut tracks,
                Track { target_type, target, property, interpolation, times, values },
            )
        };
        for (target_type, drivers) in
            [(TargetType::Joint, &curves.joints), (TargetType::Attachment, &curves.attachments)]
        {
            for Driver { target, property, curve } in drivers {
                add(target_type, *target, (*property).into(), curve)?;
            }
        }
        for (target, curve) in &curves.weights {
            add(TargetType::MorphTarget, *target, TrackProperty::Weight, curve)?;
        }
        Ok(tracks)
    }
}
