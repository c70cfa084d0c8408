//! The arguments that choose a pose and a level of detail, shared by `render` and `convert`.

use crate::Failure;
use crate::parse::finite;
use clap::{Args, ValueEnum};
use meshbuf::{AnimationType, Model, Pose, Primitive};

#[derive(Args)]
#[command(next_help_heading = "Posing")]
pub struct Posing {
    /// The animation to pose the model by [default: the first, if a time or frames are asked for]
    #[arg(long, value_name = "NAME|INDEX")]
    animation: Option<String>,
    /// Its time; it loops or stops as the file says [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = finite::<f64>, allow_negative_numbers = true)]
    time: Option<f64>,
    /// Which halves of an animation with both skeletal and frame data apply [default: both]
    #[arg(long)]
    mode: Option<Mode>,
    /// A level of detail, where 0 is the full model; it is made if the file has none
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=16))]
    lod: Option<u8>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Skeletal,
    Frame,
    Both,
}

impl Posing {
    /// Returns the model and the level of detail that is asked for. A model without levels gets
    /// them.
    pub fn with_lod(
        &self,
        model: Model,
        threads: usize,
    ) -> Result<(Model, Option<usize>), Failure> {
        let (lod, count) = (self.lod.map(usize::from), model.lods().count());
        match lod.filter(|&lod| lod >= count) {
            None => Ok((model, lod)),
            Some(lod) if count == 1 && model.count(Primitive::Triangles) > 0 => {
                Ok((model.with_lods(lod, threads as u32)?, Some(lod)))
            }
            Some(lod) => Err(Failure::Usage(format!(
                "there is no level of detail {lod}; the model has 0 to {}",
                count - 1
            ))),
        }
    }

    /// The poses that are asked for: `frames` of them, spread over the length of the animation from
    /// the time on. Without `frames` there is one, or none if no flag asks for a pose.
    pub fn poses(&self, model: &Model, frames: Option<u32>) -> Result<Vec<Pose>, Failure> {
        if self.animation.is_none() && self.time.is_none() && frames.is_none() {
            return Ok(Vec::new());
        }
        let index = self.find(model)?;
        let masks = [AnimationType::Skeletal, AnimationType::Frame, AnimationType::Both];
        let mut pose = Pose::new(model)?;
        pose.set_animation(Some(index), self.mode.map(|mode| masks[mode as usize]))?;
        let (clip, frames) = (&model.animations()[index], frames.unwrap_or(1));
        // The end of a loop is its start again, so it is left out.
        let step = clip.seconds() / f64::from((frames - u32::from(!clip.loops)).max(1));
        let at = |frame| {
            pose.set_time(self.time.unwrap_or(0.0) + f64::from(frame) * step)?;
            Ok(pose.clone())
        };
        (0..frames).map(at).collect()
    }

    fn find(&self, model: &Model) -> Result<usize, Failure> {
        let clips = model.animations();
        let found = match &self.animation {
            Some(wanted) => model.find_animation(wanted).or(wanted.parse().ok()),
            None => Some(0),
        };
        found.filter(|&index| index < clips.len()).ok_or_else(|| {
            let names: Vec<_> = clips
                .iter()
                .enumerate()
                .map(|(at, clip)| format!("{at} {:?}", clip.name))
                .collect();
            Failure::Usage(match &self.animation {
                Some(wanted) if !clips.is_empty() => {
                    format!("there is no animation {wanted:?}; the model has {}", names.join(", "))
                }
                _ => "the model has no animations; --clips adds those of another file".into(),
            })
        })
    }
}
