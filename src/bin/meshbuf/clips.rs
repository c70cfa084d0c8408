//! The arguments that add the clips of other files.

use crate::Failure;
use clap::Args;
use meshbuf::{JoinOptions, Model};
use std::path::{Path, PathBuf};

#[derive(Args, Clone)]
pub struct Clips {
    /// Add the animations of another file, or its only one as NAME; may be repeated
    #[arg(long, value_name = "[NAME=]FILE")]
    clips: Vec<PathBuf>,
    /// Of those files take only this animation, perhaps under a new name; may be repeated
    #[arg(long, value_name = "NAME|INDEX[=NEW]", requires = "clips")]
    take: Vec<String>,
    /// Let a joint of those files drive one of the model's, or none if OURS is empty; may be repeated
    #[arg(long, value_name = "THEIRS=OURS", requires = "clips", value_parser = two_names)]
    joint: Vec<[String; 2]>,
    /// Keep the model's bone lengths in those animations, and scale the travel of its hips
    #[arg(long, requires = "clips")]
    retarget: bool,
}

fn two_names(text: &str) -> Result<[String; 2], &'static str> {
    text.split_once('=')
        .map(|(theirs, ours)| [theirs.into(), ours.into()])
        .ok_or("expected THEIRS=OURS")
}

/// Splits `NAME=FILE`, unless a file exists whose own name has the equals sign.
fn name_and_file(argument: &Path) -> (Option<&str>, &Path) {
    match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((name, file)) if !argument.exists() => (Some(name), file.as_ref()),
        _ => (None, argument),
    }
}

/// The name in a file of the clip that `--take` asks for, and any new name.
fn taken<'a>(argument: &'a str, file: &Model) -> Option<(&'a str, Option<&'a str>)> {
    let renamed = argument.rsplit_once('=').map(|(old, new)| (old, unless_empty(new)));
    [Some((argument, None)), renamed].into_iter().flatten().find(|(name, _)| {
        file.find_animation(name)
            .or(name.parse().ok())
            .is_some_and(|clip| clip < file.animations().len())
    })
}

fn unless_empty(name: &str) -> Option<&str> {
    (!name.is_empty()).then_some(name)
}

impl Clips {
    pub fn join(
        &self,
        mut model: Model,
        mut load: impl FnMut(&Path) -> Result<Model, Failure>,
    ) -> Result<Model, Failure> {
        let joints: Vec<_> =
            self.joint.iter().map(|[theirs, ours]| (theirs.as_str(), unless_empty(ours))).collect();
        let mut unmet: Vec<_> = self.take.iter().collect();
        for (name, file) in self.clips.iter().map(|argument| name_and_file(argument)) {
            let other = load(file)?;
            let mut clips: Vec<_> =
                self.take.iter().filter_map(|argument| taken(argument, &other)).collect();
            unmet.retain(|argument| taken(argument, &other).is_none());
            if let Some(name) = name {
                clips = match (&clips[..], other.animations().len()) {
                    ([(old, _)], _) => vec![(*old, unless_empty(name))],
                    ([], 0 | 1) => vec![("0", unless_empty(name))],
                    _ => {
                        return Err(Failure::Usage(format!(
                            "{file:?} has several animations, so choose the one to name with --take"
                        )));
                    }
                };
            }
            if clips.is_empty() && !self.take.is_empty() {
                continue;
            }
            let mut options = JoinOptions::default();
            (options.clips, options.joints, options.retarget) = (&clips, &joints, self.retarget);
            let joined = model.with_joined_animations(&other, &options);
            model = joined.map_err(|error| Failure::File(file.into(), error.to_string()))?;
        }
        match unmet.first() {
            Some(name) => Err(Failure::Usage(format!(
                "no file of clips has the animation {name:?}; `meshbuf info` lists them"
            ))),
            None => Ok(model),
        }
    }
}
