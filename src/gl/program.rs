//! The uniforms that drawing sets, in the host's programs and in the preview program.

use super::attributes::{INSTANCE_NAME, Locations};
use super::capabilities::Capabilities;
use super::context::Context;
use super::functions::Functions;
use super::glsl;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::{AttributeId, Layout, TextureSlot};
use ::gl::types::{GLint, GLuint};
use std::cell::{Cell, RefMut};
use std::ffi::CStr;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Uniform {
    ViewProjection,
    Model,
    NormalMatrix,
    Eye,
    Scale,
    Bias,
    Diffuse,
    Specular,
    Emissive,
    Ambient,
    Shininess,
    Roughness,
    Metallic,
    Opacity,
    AlphaCutoff,
    NormalStrength,
    OpacityChannel,
    JointRows,
    JointMap,
    ShapeMap,
    ShapeWeightMap,
    PoseStrides,
    PreviewLight,
    PreviewMode,
}

/// In the order of [`Uniform`].
const UNIFORM_NAMES: [&CStr; 24] = [
    c"uViewProjection",
    c"uModel",
    c"uNormalMatrix",
    c"uEye",
    c"uScale",
    c"uBias",
    c"uDiffuse",
    c"uSpecular",
    c"uEmissive",
    c"uAmbient",
    c"uShininess",
    c"uRoughness",
    c"uMetallic",
    c"uOpacity",
    c"uAlphaCutoff",
    c"uNormalStrength",
    c"uOpacityChannel",
    c"uJointRows",
    c"uJointMap",
    c"uShapeMap",
    c"uShapeWeightMap",
    c"meshbufPoseStrides",
    c"meshbufLight",
    c"meshbufMode",
];

/// In the order of their texture units: the slot, its sampler and its transform.
pub(super) const SAMPLERS: [(TextureSlot, &CStr, &CStr); 8] = [
    (TextureSlot::Diffuse, c"uDiffuseMap", c"uDiffuseTransform"),
    (TextureSlot::Specular, c"uSpecularMap", c"uSpecularTransform"),
    (TextureSlot::Normal, c"uNormalMap", c"uNormalTransform"),
    (TextureSlot::Opacity, c"uOpacityMap", c"uOpacityTransform"),
    (TextureSlot::Emissive, c"uEmissiveMap", c"uEmissiveTransform"),
    (TextureSlot::Roughness, c"uRoughnessMap", c"uRoughnessTransform"),
    (TextureSlot::Metallic, c"uMetallicMap", c"uMetallicTransform"),
    (TextureSlot::Ambient, c"uAmbientMap", c"uAmbientTransform"),
];

/// The samplers that carry a pose, with their texture units: those after the materials'.
pub(super) const DATA_MAPS: [(Uniform, usize); 3] =
    [(Uniform::JointMap, 8), (Uniform::ShapeMap, 9), (Uniform::ShapeWeightMap, 10)];

/// Where a uniform is, and the value that it is known to have.
#[derive(Clone)]
pub(super) struct Location {
    /// -1 if the program lacks it.
    pub(super) number: GLint,
    /// NaN while it is unknown.
    value: Cell<[f32; 4]>,
}

impl Location {
    fn new(number: GLint) -> Self {
        Self { number, value: Cell::new([f32::NAN; 4]) }
    }

    fn forget(&self) {
        self.value.set([f32::NAN; 4]);
    }

    pub(super) fn exists(&self) -> bool {
        self.number >= 0
    }

    /// Sets a float, or a vector of `size` components.
    #[inline]
    pub(super) fn set(&self, api: &Functions, value: [f32; 4], size: usize) {
        if self.exists() && self.value.replace(value) != value {
            api.set_uniform(self.number, &value[..size]);
        }
    }

    pub(super) fn set_sampler(&self, api: &Functions, unit: GLuint) {
        if self.exists() && self.value.replace([unit as f32; 4])[0] != unit as f32 {
            api.uniform_int(self.number, unit as GLint);
        }
    }
}

/// A linked program.
#[derive(Clone)]
pub(super) struct Program {
    pub(super) name: GLuint,
    uniforms: [Location; UNIFORM_NAMES.len()],
    /// By [`SAMPLERS`]: the sampler and its transform.
    pub(super) samplers: [(Location, Location); SAMPLERS.len()],
    pub(super) instance_input: Option<GLuint>,
}

/// What sets one preview program apart from another of the same layout.
#[derive(Clone, Copy)]
pub(super) struct Variant<'a> {
    /// The skinning functions, for a model that is posed on the GPU.
    pub(super) skinning: Option<&'a str>,
    pub(super) instanced: bool,
    pub(super) srgb: bool,
    pub(super) textured: bool,
}

impl Program {
    /// The host may have linked the program again since it was last asked, unless it `is_unchanged`.
    pub(super) fn of_host(
        context: &Context,
        name: GLuint,
        is_unchanged: bool,
    ) -> Result<RefMut<'_, Self>> {
        let mut known = context.host_program(name).borrow_mut();
        if let Some(program) = known.as_ref().filter(|it| is_unchanged && it.name == name) {
            // The host may have set any value since.
            program.uniforms.iter().for_each(Location::forget);
            program.samplers.iter().flat_map(|it| [&it.0, &it.1]).for_each(Location::forget);
        } else {
            *known = None;
            context.check_linked(name)?;
        }
        Ok(RefMut::map(known, |known| known.get_or_insert_with(|| Self::inspect(context, name))))
    }

    /// With only the uniforms that carry a pose.
    pub(super) fn for_posing(context: &Context, name: GLuint) -> Result<Self> {
        context.check_linked(name)?;
        let mut program = Self {
            name,
            uniforms: UNIFORM_NAMES.map(|_| Location::new(-1)),
            samplers: SAMPLERS.map(|_| (Location::new(-1), Location::new(-1))),
            instance_input: None,
        };
        for uniform in
            DATA_MAPS.map(|it| it.0).into_iter().chain([Uniform::JointRows, Uniform::PoseStrides])
        {
            program.uniforms[uniform as usize].number =
                context.api.uniform_location(name, UNIFORM_NAMES[uniform as usize]);
        }
        Ok(program)
    }

    fn inspect(context: &Context, name: GLuint) -> Self {
        let find = |uniform| Location::new(context.api.uniform_location(name, uniform));
        Self {
            name,
            uniforms: UNIFORM_NAMES.map(find),
            samplers: SAMPLERS.map(|(_, sampler, transform)| match find(sampler) {
                found if found.exists() => (found, find(transform)),
                absent => (absent.clone(), absent),
            }),
            instance_input: context.api.attribute_location(name, INSTANCE_NAME),
        }
    }

    pub(super) fn uniform(&self, uniform: Uniform) -> &Location {
        &self.uniforms[uniform as usize]
    }

    /// Whether each instance can have a pose of its own.
    pub(super) fn poses_by_instance(&self) -> bool {
        let has = |uniform| self.uniform(uniform).exists();
        !has(Uniform::JointRows)
            && (has(Uniform::PoseStrides) || !has(Uniform::JointMap) && !has(Uniform::ShapeMap))
    }

    /// Fails if its samplers do not fit the texture units from `first` on.
    pub(super) fn check_units(&self, first: u32, can: &Capabilities) -> Result<()> {
        let last = self.samplers.iter().rposition(|it| it.0.exists());
        let last =
            last.max(DATA_MAPS.into_iter().rfind(|it| self.uniform(it.0).exists()).map(|it| it.1));
        let (units, limit) = (last.map_or(0, |last| last as u32 + 1), can.max_texture_units);
        if first.saturating_add(units) > limit {
            let cause = format!(
                "{units} texture units from unit {first} on are more than the context's {limit}"
            );
            return Err(Error::argument(cause));
        }
        Ok(())
    }

    /// Compiled once for all models of a context that have the same layout.
    pub(super) fn preview(
        context: &Context,
        layout: &Layout,
        variant: Variant,
    ) -> Result<Rc<Self>> {
        if !layout.provides(AttributeId::POSITION) {
            return Err(Error::unsupported(
                "the model has no positions for the preview program to draw",
            ));
        }
        let can = &context.can;
        let mut head = format!("#version {}\n#define MESHBUF_SCALE_UNIFORMS\n", can.glsl_version());
        let has_normals = layout.provides(AttributeId::NORMAL);
        for (name, wanted) in [
            ("INSTANCED", variant.instanced),
            ("SKINNED", variant.skinning.is_some()),
            ("SRGB", variant.srgb),
            ("DECODE_MAPS", variant.srgb && !can.srgb),
            ("TEXTURED", variant.textured),
            ("DERIVATIVES", can.derivatives),
            ("NORMALS", has_normals),
            ("SMOOTH_NORMALS", !has_normals && !can.derivatives),
            ("TANGENTS", has_normals && layout.provides(AttributeId::TANGENT)),
        ] {
            if wanted {
                head += &format!("#define {name}\n");
            }
        }
        let decoding =
            glsl::decoding(&Layout { scale: [1.0; 3], bias: [0.0; 3], ..layout.clone() });
        let vertex = [
            &head,
            &decoding,
            variant.skinning.unwrap_or_default(),
            include_str!("shaders/preview.vert"),
        ]
        .concat();
        if let Some(program) = context.programs.borrow().get(&vertex) {
            return Ok(program.clone());
        }
        let name = link(context, &vertex, &[&head, include_str!("shaders/preview.frag")].concat())?;
        let program = Rc::new(Self::inspect(context, name));
        context.programs.borrow_mut().insert(vertex, program.clone());
        Ok(program)
    }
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
