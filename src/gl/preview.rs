//! The preview program, in the variant that a model and a draw need.

use super::attributes::Locations;
use super::context::Context;
use super::glsl;
use super::program::Program;
use super::uniforms::FIXED_SLOTS;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::{AttributeId, ColorSpace, Layout, Model, Texture};
use ::gl::types::GLuint;
use std::rc::Rc;

/// The fragment uniform vectors that physical shading and whole transforms need. ES 2.0 promises 16.
const DETAILED_UNIFORMS: u32 = 64;

/// How the preview program shades one model.
#[derive(Clone, Copy)]
pub(super) struct Shading {
    /// The space in which colours are multiplied.
    pub(super) space: ColorSpace,
    vertex_colors: ColorSpace,
    /// The colour maps have sRGB formats.
    pub(super) has_srgb_textures: bool,
    pub(super) is_textured: bool,
    /// The model has physical materials, or maps with a rotation or the second set of coordinates.
    is_detailed: bool,
}

impl Shading {
    pub(super) fn new(context: &Context, model: &Model, is_srgb: bool, is_textured: bool) -> Self {
        let can = &context.can;
        let is_placed = |map: &Texture| map.rotation != 0.0 || map.texcoord != 0;
        let has_details = model
            .materials()
            .iter()
            .any(|material| material.is_physical() || material.textures.iter().any(is_placed));
        let has_room = can.max_fragment_uniforms >= DETAILED_UNIFORMS
            && can.max_attributes > AttributeId::TEXCOORD1.0.into();
        Self {
            space: if is_srgb { ColorSpace::Linear } else { model.color_space() },
            vertex_colors: model.vertex_color_space(),
            has_srgb_textures: is_srgb && can.srgb,
            is_textured,
            is_detailed: has_details && has_room,
        }
    }
}

/// What sets one preview program apart from another of the same layout.
#[derive(Clone, Copy)]
pub(super) struct Variant<'a> {
    /// The skinning functions, for a model that is posed on the GPU.
    pub(super) skinning: Option<&'a str>,
    pub(super) instanced: bool,
    pub(super) shading: Shading,
}

/// Returns a preview program, which is compiled once for all models of a context that have the same
/// layout.
pub(super) fn program(context: &Context, layout: &Layout, variant: Variant) -> Result<Rc<Program>> {
    if !layout.provides(AttributeId::POSITION) {
        return Err(Error::unsupported(
            "the model has no positions for the preview program to draw",
        ));
    }
    let (can, shading) = (&context.can, variant.shading);
    let mut head = format!("#version {}\n#define MESHBUF_SCALE_UNIFORMS\n", can.glsl_version());
    let (has_normals, is_linear) =
        (layout.provides(AttributeId::NORMAL), shading.space == ColorSpace::Linear);
    for (name, wanted) in [
        ("INSTANCED", variant.instanced),
        ("SKINNED", variant.skinning.is_some()),
        ("LINEAR", is_linear),
        ("DECODE_MAPS", is_linear && !shading.has_srgb_textures),
        ("DECODE_VERTEX_COLORS", is_linear && shading.vertex_colors == ColorSpace::Srgb),
        ("TEXTURED", shading.is_textured),
        ("DETAILED", shading.is_detailed),
        ("DERIVATIVES", can.derivatives),
        ("NORMALS", has_normals),
        ("SMOOTH_NORMALS", !has_normals && !can.derivatives),
        ("TANGENTS", has_normals && layout.provides(AttributeId::TANGENT)),
    ] {
        if wanted {
            head += &format!("#define {name}\n");
        }
    }
    let decoding = glsl::decoding(&Layout { scale: [1.0; 3], bias: [0.0; 3], ..layout.clone() });
    let skinning = variant.skinning.unwrap_or_default();
    let vertex = [&head, &decoding, skinning, include_str!("shaders/preview.vert")].concat();
    if let Some(program) = context.programs.borrow().get(&vertex) {
        return Ok(program.clone());
    }
    let physical =
        if shading.is_detailed { include_str!("shaders/preview_physical.glsl") } else { "" };
    let inputs = include_str!("shaders/preview_surface.glsl");
    let fragment = [&head, inputs, physical, include_str!("shaders/preview.frag")].concat();
    // The preview program has no ambient map, so its occlusion map takes that unit.
    let program = Program::inspect(
        &context.api,
        link(context, &vertex, &fragment)?,
        true,
        FIXED_SLOTS.len() - 1,
    );
    let program = Rc::new(program);
    context.programs.borrow_mut().insert(vertex, program.clone());
    Ok(program)
}

fn link(context: &Context, vertex: &str, fragment: &str) -> Result<GLuint> {
    let api = &context.api;
    let program = api.create_program();
    let logs = [(::gl::VERTEX_SHADER, vertex), (::gl::FRAGMENT_SHADER, fragment)].map(
        |(stage, source)| {
            let shader = api.create_shader(stage);
            api.set_source(shader, source);
            api.compile_shader(shader);
            api.attach_shader(program, shader);
            let log = api.log(shader, false);
            api.delete_shader(shader);
            log
        },
    );
    context.place_attributes(program, &Locations::standard(&context.can));
    api.link_program(program);
    if api.is_linked(program) {
        return Ok(program);
    }
    let log = [logs.join(" "), api.log(program, true)].join(" ").replace('\n', " ");
    api.delete_program(program);
    Err(Error::new(ErrorKind::Gl, format!("the preview program does not build: {}", log.trim())))
}
