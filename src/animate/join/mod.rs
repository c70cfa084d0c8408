//! Joins the clips of another file to a model.
//!
//! `source` reads the other file as a tree. `names` and then `structure` find the part of that tree
//! behind each of our joints. `fit` and `axes` compare the two rigs by their `bones`, `retarget`
//! compares their proportions, and `convert` makes the curves.

mod axes;
mod bones;
mod convert;
mod fit;
mod morphs;
mod names;
mod notes;
mod pairs;
mod retarget;
mod source;
mod structure;

use crate::base::error::{Error, ErrorKind, Result, quoted};
use crate::base::memory;
use crate::base::warning::{WarningKind, Warnings};
use crate::model::{Animation, AnimationType, Model, Motion, Rig};
use convert::Converter;
use morphs::MorphPairs;
use notes::{Notes, listed};
use pairs::Pairs;
use source::Source;

/// How the clips of another file are joined to a model. Start from `default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct JoinOptions<'a> {
    /// The clips to take, or empty for all. Each pair has a clip's name, or its index in decimal, and
    /// its new name, or `None` to keep the old one.
    pub clips: &'a [(&'a str, Option<&'a str>)],
    /// Each pair has the name of a joint in the other file, and that of the model's joint which it
    /// drives, or `None` for none. All other joints are matched as usual.
    pub joints: &'a [(&'a str, Option<&'a str>)],
    /// Keep the model's bone lengths, and scale the travel of its hips to its legs.
    pub retarget: bool,
}

impl Model {
    /// [`Model::with_joined_animations`] with the default options.
    pub fn with_animations(&self, other: &Self) -> Result<Self> {
        self.with_joined_animations(other, &JoinOptions::default())
    }

    /// A model that shares this one's data and also has the clips of `other`, each after its own
    /// of the same type. Poses and GPU models of this model fit the new one too.
    ///
    /// Joints and morph targets are matched by name, and the clips are brought to the model's units
    /// and axes. What has no match is left out with a warning; if nothing has, that is an error.
    pub fn with_joined_animations(&self, other: &Self, options: &JoinOptions) -> Result<Self> {
        let lists = 4 * (self.list_bytes() + other.list_bytes());
        memory::require_room(lists + 3 * other.motion_bytes())?;
        let file = other.source_files().first().map(|path| path.to_string_lossy().into_owned());
        let mut notes = Notes { file: file.unwrap_or_default(), warnings: Warnings::default() };
        let chosen = choose(other.animations(), options.clips)?;
        let mut source = Source::new(other, &chosen, self)?;

        let mut pairs = names::pair(self, &source, options.joints, &mut notes)?;
        source.hold_still(&pairs.is_barred);
        let misfit = structure::pair_the_rest(self, &source, &mut pairs, &mut notes).err();
        let has_joints = misfit.is_none() || self.joints().is_empty() && other.joints().is_empty();
        if has_joints {
            warn_of_unmatched(&source, &pairs, &mut notes);
        }
        let converter = Converter::new(self, &source, pairs, options.retarget, &mut notes)?;
        let morph_pairs = MorphPairs::new(self, other);

        let mut animations = self.animations().to_vec();
        for (clip, old) in chosen.into_iter().zip(&source.clips) {
            let mut curves = old.without_keys();
            curves.weights = morph_pairs.convert(old, &clip.name, &mut notes)?;
            let kind = match (has_joints && clip.kind.moves_joints(), !curves.weights.is_empty()) {
                (true, false) => AnimationType::Skeletal,
                (true, true) => AnimationType::Both,
                (false, true) => AnimationType::Frame,
                (false, false) => continue,
            };
            curves.joints = converter.convert(old)?;
            let error = (clip.error * converter.scale).min(f32::MAX);
            animations.push(Animation { kind, error, motion: Motion::new(curves)?, ..clip });
        }
        let misfit = misfit.filter(|_| source.parts.iter().any(|part| part.joint.is_some()));
        let misfit = misfit.map(|how| format!("the clips do not fit the skeleton: {how}"));
        if animations.len() == self.animations().len() {
            let nothing =
                "the file of clips has no animations of joints, nor of the model's morph targets";
            return Err(Error::argument(misfit.unwrap_or(nothing.into())));
        }
        if let Some(cause) = misfit {
            notes.add(WarningKind::SkippedAnimation, cause);
        }
        let mut model = self.try_clone()?;
        model.rig = Rig::new(self.skeleton().clone(), animations);
        model.origin.further_files.extend(other.files_read().map(Into::into));
        model.origin.warnings.extend(notes.warnings.into_list());
        model.check_motion_range()?;
        Ok(model)
    }
}

/// The wanted clips, under their new names.
fn choose(all: &[Animation], wanted: &[(&str, Option<&str>)]) -> Result<Vec<Animation>> {
    if wanted.is_empty() {
        return Ok(all.to_vec());
    }
    let take = |&(name, new_name): &(&str, Option<&str>)| {
        let by_index = || all.get(name.parse::<usize>().ok()?);
        let clip =
            all.iter().find(|clip| clip.name == name).or_else(by_index).ok_or_else(|| {
                let known =
                    listed(all.iter().map(|clip| clip.name.as_str())).unwrap_or("none".into());
                Error::new(
                    ErrorKind::NotFound,
                    format!("the file of clips has no animation {}; it has {known}", quoted(name)),
                )
            })?;
        let name = new_name.unwrap_or(&clip.name);
        Ok(Animation { name: name.to_owned(), ..clip.clone() })
    };
    wanted.iter().map(take).collect()
}

/// A part above a matched one is not lost, since its motion passes to the joints below it.
fn warn_of_unmatched(source: &Source, pairs: &Pairs, notes: &mut Notes) {
    let is_used = pairs.have_match_in_branch(source);
    let lost =
        source.parts.iter().zip(is_used).filter(|&(part, is_used)| part.is_moved && !is_used);
    if let Some(names) = listed(lost.map(|(part, _)| part.name)) {
        let cause = format!("the model has no joint for {names}, whose motion is left out");
        notes.add(WarningKind::SkippedAnimation, cause);
    }
}
