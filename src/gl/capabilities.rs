//! What a context can do, going by its version and extensions alone.

use super::block_support::BlockSupport;
use super::functions::{Functions, Group, Loader};
use crate::base::error::{Error, ErrorKind, Result};
use ::gl::types::GLenum;
use std::collections::HashSet;

const HALF_FLOAT_OES: GLenum = 0x8D61;
const MAX_TEXTURE_MAX_ANISOTROPY: GLenum = 0x84FF;

/// How a one- or two-channel image is made to sample as grey.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grey {
    Luminance,
    Swizzle,
    Expand,
}

pub(super) struct Capabilities {
    pub(super) es: bool,
    /// The context is a browser's, which is ES with fewer features and more rules.
    pub(super) webgl: bool,
    pub(super) version: (u32, u32),
    pub(super) half_float: Option<GLenum>,
    pub(super) wide_indices: bool,
    /// The highest index of each width always ends a primitive, and cannot name a vertex.
    pub(super) always_restarts: bool,
    pub(super) vertex_arrays: bool,
    pub(super) instancing: bool,
    pub(super) generates_mipmaps: bool,
    pub(super) samplers: bool,
    pub(super) derivatives: bool,
    /// Textures of any size may repeat and have mipmaps.
    pub(super) any_size_repeats: bool,
    /// Textures of any size may exist. ES 2.0 promises it, but Mesa ties it to the extension.
    pub(super) any_size_exists: bool,
    pub(super) srgb: bool,
    pub(super) grey: Grey,
    pub(super) swizzles: bool,
    pub(super) blocks: BlockSupport,
    /// WebGL 2 makes room for a compressed texture without its data only through `glTexStorage2D`.
    pub(super) needs_block_storage: bool,
    pub(super) unpack_rows: bool,
    pub(super) unpack_buffer: bool,
    pub(super) max_texture_size: u32,
    /// The host may set a lower limit for images.
    pub(super) max_image_size: u32,
    pub(super) max_attributes: u32,
    pub(super) max_texture_units: u32,
    /// The limits on uniforms count vectors of four floats.
    pub(super) max_vertex_uniforms: u32,
    pub(super) max_fragment_uniforms: u32,
    /// The most samples of anisotropic filtering, which is 1 if the context lacks it.
    pub(super) max_anisotropy: u32,
}

pub(super) fn no_context() -> Error {
    Error::new(ErrorKind::NoContext, "no GL context is current on this thread, or it is lost")
}

impl Capabilities {
    /// Finds out what the current context can do, and loads the functions that it has.
    ///
    /// # Safety
    /// `loader` returns null or the GL function of the name it is given.
    pub(super) unsafe fn discover(loader: Loader) -> Result<(Self, Functions)> {
        let mut api = Functions::default();
        // SAFETY: the caller vouches for the loader.
        let mut load =
            |api: &mut Functions, group, suffix| unsafe { api.load(group, suffix, loader) };
        load(&mut api, Group::Queries, "")?;
        api.choose_context_probe();
        if !api.has_context() {
            return Err(no_context());
        }
        let name = api.string(::gl::VERSION, None);
        let (es, version) = parse_version(&name);
        let since = |desktop, embedded| version >= if es { embedded } else { desktop };
        if !since((2, 1), (2, 0)) {
            let cause = format!("the context is \"{name}\"; meshbuf needs OpenGL 2.1 or ES 2.0");
            return Err(Error::unsupported(cause));
        }
        load(&mut api, Group::Core, "")?;
        let modern = version >= (3, 0);
        let extensions: HashSet<String> = if modern {
            load(&mut api, Group::ExtensionList, "")?;
            let count = api.integer(::gl::NUM_EXTENSIONS);
            (0..count).map(|index| api.string(::gl::EXTENSIONS, Some(index))).collect()
        } else {
            api.string(::gl::EXTENSIONS, None).split(' ').map(String::from).collect()
        };
        let has = |extension: &str| extensions.contains(extension);

        // The functions of the context's version must load. If those of an extension do not, the
        // feature counts as missing.
        let mut optional = |group, in_version: bool, offers: &[(bool, &'static str)]| {
            if in_version {
                return load(&mut api, group, "").map(|()| true);
            }
            Ok(offers.iter().any(|&(has, suffix)| has && load(&mut api, group, suffix).is_ok()))
        };
        let vertex_arrays = optional(
            Group::VertexArrays,
            modern,
            &[(has("GL_ARB_vertex_array_object"), ""), (has("GL_OES_vertex_array_object"), "OES")],
        )?;
        let instancing = optional(
            Group::Instancing,
            since((3, 3), (3, 0)),
            &[
                (has("GL_ARB_instanced_arrays") && has("GL_ARB_draw_instanced"), "ARB"),
                (has("GL_EXT_instanced_arrays"), "EXT"),
                (has("GL_ANGLE_instanced_arrays"), "ANGLE"),
            ],
        )?;
        let generates_mipmaps = optional(
            Group::Mipmaps,
            es || modern,
            &[(has("GL_ARB_framebuffer_object"), ""), (has("GL_EXT_framebuffer_object"), "EXT")],
        )?;
        let samplers = optional(
            Group::Samplers,
            since((3, 3), (3, 0)),
            &[(has("GL_ARB_sampler_objects"), "")],
        )?;
        let webgl = name.contains("WebGL");
        let needs_block_storage = optional(Group::TextureStorage, webgl && modern, &[])?;

        let full = !es || modern;
        let any_size_repeats = full || has("GL_OES_texture_npot");
        let max_texture_size = api.integer(::gl::MAX_TEXTURE_SIZE).max(64);
        let has_anisotropy = !es && version >= (4, 6)
            || has("GL_EXT_texture_filter_anisotropic")
            || has("GL_ARB_texture_filter_anisotropic");
        let capabilities = Self {
            es,
            webgl,
            version,
            half_float: if modern || has("GL_ARB_half_float_vertex") {
                Some(::gl::HALF_FLOAT)
            } else {
                has("GL_OES_vertex_half_float").then_some(HALF_FLOAT_OES)
            },
            wide_indices: full || has("GL_OES_element_index_uint"),
            always_restarts: webgl && modern,
            vertex_arrays,
            instancing,
            generates_mipmaps,
            samplers,
            derivatives: full || has("GL_OES_standard_derivatives"),
            any_size_repeats,
            any_size_exists: any_size_repeats || !name.contains("Mesa"),
            srgb: full,
            swizzles: since((3, 3), (3, 0)) && !webgl
                || !es && (has("GL_ARB_texture_swizzle") || has("GL_EXT_texture_swizzle")),
            blocks: BlockSupport::new(&name, es, webgl, version, has),
            needs_block_storage,
            grey: match version {
                _ if es || !modern => Grey::Luminance,
                (3, ..3) => Grey::Expand,
                _ => Grey::Swizzle,
            },
            unpack_rows: full || has("GL_EXT_unpack_subimage"),
            unpack_buffer: full || has("GL_NV_pixel_buffer_object"),
            max_texture_size,
            max_image_size: max_texture_size,
            max_attributes: api.integer(::gl::MAX_VERTEX_ATTRIBS).min(32),
            max_vertex_uniforms: if es {
                api.integer(::gl::MAX_VERTEX_UNIFORM_VECTORS)
            } else {
                api.integer(::gl::MAX_VERTEX_UNIFORM_COMPONENTS) / 4
            },
            max_fragment_uniforms: if es {
                api.integer(::gl::MAX_FRAGMENT_UNIFORM_VECTORS)
            } else {
                api.integer(::gl::MAX_FRAGMENT_UNIFORM_COMPONENTS) / 4
            },
            max_anisotropy: if has_anisotropy {
                api.integer(MAX_TEXTURE_MAX_ANISOTROPY).max(1)
            } else {
                1
            },
            max_texture_units: api.integer(::gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS),
        };
        Ok((capabilities, api))
    }

    /// Whether the context is OpenGL 3.0 or ES 3.0, or later.
    pub(super) fn is_modern(&self) -> bool {
        self.version >= (3, 0)
    }

    pub(super) fn has_mipmaps_at(&self, size: [u32; 2]) -> bool {
        self.any_size_repeats || size.iter().all(|side| side.is_power_of_two())
    }

    pub(super) fn integer_attributes(&self) -> bool {
        !self.es || self.is_modern()
    }

    pub(super) fn glsl_version(&self) -> &'static str {
        match (self.es, self.version) {
            (true, (2, _)) => "100",
            (true, _) => "300 es",
            (false, (2, _)) => "120",
            (false, (3, 0)) => "130",
            (false, (3, 1)) => "140",
            (false, _) => "150",
        }
    }
}

fn parse_version(name: &str) -> (bool, (u32, u32)) {
    let mut numbers = name
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok());
    (name.starts_with("OpenGL ES"), (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
}
