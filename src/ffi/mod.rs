//! The C API. Each function checks its arguments, calls the core and maps the error.
//!
//! Every function has the same safety contract, which the header states for C: a pointer is NULL,
//! a live handle of its type, or valid for what its documentation says is read or written.

#![allow(non_snake_case)]

mod arguments;
mod constants;
mod status;
mod values;

mod load;
mod source;

mod buffers;
mod descriptions;
mod lods;
mod materials;
mod model;
mod scene_descriptions;

mod create;
mod export;

mod bake;
mod save;

mod animation;
mod join;
mod rig;
mod tracks;

mod pose;

mod blend;
mod pose_values;
mod skin;

mod motion;
mod scene;

mod gl;

mod draw;
