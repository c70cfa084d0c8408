//! Doom 3's MD5: a skinned model in an `.md5mesh` file, or one clip for it in an `.md5anim` file.

mod clip;
mod joints;
mod mesh;
mod model;

use super::job::Job;
use super::words::Words;
use crate::base::error::{Error, Result};
use crate::model::{Axis, Model};

const VERSION: i64 = 10;

/// Some real files lack the line with the version.
pub(super) fn recognizes(prefix: &[u8]) -> bool {
    let mut words = Words::new(prefix);
    ["MD5Version", "commandline", "numJoints", "numFrames"].iter().any(|start| words.take(start))
}

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let mut words = Words::new(bytes);
    let version = if words.take("MD5Version") { words.integer()? } else { VERSION };
    if version != VERSION {
        let cause = format!("the version is {version}; expected {VERSION}");
        return Err(Error::unsupported(cause).at(words.place()));
    }
    if words.take("commandline") {
        // Exporters put quotes within it, and do not escape them.
        words.rest_of_line();
    }
    let mut model = if words.take("numFrames") {
        clip::read(&mut words, job)?
    } else {
        model::read(&mut words, job)?
    };
    model.origin.up_axis = Axis::Z;
    words.warn_of_commas(job);
    Ok(model)
}
