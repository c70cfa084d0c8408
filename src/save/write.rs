//! Chooses the writer for a file's ending, and hands it the model in the form that it needs.

use super::extreme::has_extreme_numbers;
use super::in_memory::SavedFiles;
use super::outside::OutsideImages;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory;
use crate::base::order::Order;
use crate::base::warning::WarningKind;
use crate::formats::table::{FORMATS, Writer};
use crate::formats::{LoadOptions, Output, SaveOptions, TextureMode};
use crate::model::Model;
use crate::{animate, process};
use std::borrow::Cow;

pub(super) fn model(model: &Model, options: &SaveOptions, output: &mut Output) -> Result<()> {
    let ending = output.path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let write = writer_for(&ending)?;
    let mut model = Cow::Borrowed(model);
    if ending == "mbuf" && options.textures_outside {
        model = Cow::Owned(OutsideImages::default().move_out(&model, output)?);
    }
    if options.compressed && !matches!(&*ending, "mbuf" | "glb") {
        return Err(Error::argument("only .mbuf and .glb files can be compressed"));
    }
    if options.quantized && ending != "glb" {
        return Err(Error::argument("only a .glb file is quantised while it is saved"));
    }
    if ending != "mbuf" && !model.geometry.levels().is_empty() {
        let cause = "only a .mbuf file holds levels of detail; the full model is written";
        output.warn(WarningKind::SkippedGeometry, cause);
    }
    // Every other format is right-handed, and has no way to say otherwise.
    if ending != "mbuf" && model.is_left_handed() {
        memory::require_room(model.list_bytes() + model.motion_bytes())?;
        let change = process::mirror(model.to_mut())?;
        animate::change_space(model.to_mut(), &change)?;
    }
    // A reader composes and inverts a glTF file's transforms in its own way, so only loading the
    // file shows whether they overflow.
    if ending == "glb" && has_extreme_numbers(&model)? {
        let trial = SavedFiles::collect(output.path(), |output| write(&model, options, output))?;
        check_that_it_loads(&trial.main, model.scene.is_kept)?;
    }
    write(&model, options, output)
}

fn check_that_it_loads(file: &[u8], keep_scene: bool) -> Result<()> {
    let mut options =
        LoadOptions { textures: TextureMode::Skip, keep_scene, ..LoadOptions::default() };
    options.limits.node_depth = u32::MAX;
    match Model::from_bytes(file, &options) {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(error),
        Err(error) => Err(Error::too_large(format!("the file would not load: {}", error.cause()))),
    }
}

fn writer_for(ending: &str) -> Result<Writer> {
    let writers =
        FORMATS.iter().filter_map(|format| Some((*format.endings.first()?, format.write?)));
    let found = writers.clone().find(|&(served, _)| served == ending);
    found.map(|(_, write)| write).ok_or_else(|| {
        let mut endings: Vec<_> = writers.map(|(ending, _)| ending).collect();
        endings.order_by(Ord::cmp);
        Error::argument(format!("the name must end in one of .{}", endings.join(", .")))
    })
}
