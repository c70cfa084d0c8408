//! A material on the GPU: its textures, and how it sets a program's uniforms.

use super::UploadOptions;
use super::context::Context;
use super::program::{Program, SAMPLERS, Uniform};
use super::state::State;
use super::texture::{self, GlTexture, Usage};
use crate::error::{Place, Result, Warnings};
use crate::model::{AlphaMode, Channel, Material, Model, Texture, TextureSlot, UvOrigin};
use ::gl::types::GLuint;
use std::rc::Rc;

enum Name {
    Shared(Rc<GlTexture>),
    Host(GLuint),
}

struct Map {
    slot: TextureSlot,
    name: Name,
    /// Scale, then offset.
    transform: [f32; 4],
    strength: f32,
}

impl Map {
    fn new(slot: TextureSlot, name: Name, texture: Option<&Texture>) -> Self {
        let (scale, offset) = texture.map_or(([1.0; 2], [0.0; 2]), |it| (it.scale, it.offset));
        let transform = match &name {
            Name::Shared(it) if it.is_upside_down => {
                [scale[0], -scale[1], offset[0], 1.0 - offset[1]]
            }
            _ => [scale[0], scale[1], offset[0], offset[1]],
        };
        Self { slot, name, transform, strength: texture.map_or(1.0, |it| it.strength) }
    }

    fn name(&self) -> GLuint {
        match &self.name {
            Name::Shared(texture) => texture.object.name,
            Name::Host(name) => *name,
        }
    }
}

pub(super) struct GpuMaterial {
    source: Material,
    maps: Vec<Map>,
    bump_is_normal_map: bool,
    /// Where the opacity map holds opacity; `None` if the map is not to be used.
    opacity_channel: Option<Channel>,
}

impl GpuMaterial {
    /// For meshes without a material. Vertex colours are not dimmed.
    pub(super) fn plain(has_colors: bool) -> Self {
        let default = Material::named(String::new());
        let source =
            Material { diffuse: if has_colors { [1.0; 3] } else { default.diffuse }, ..default };
        Self { source, maps: Vec::new(), bump_is_normal_map: false, opacity_channel: None }
    }

    pub(super) fn upload(
        context: &Rc<Context>,
        state: &mut State,
        model: &Model,
        material: Material,
        options: &UploadOptions,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let image = |texture: &Texture| texture.image.map(|index| &*model.images[index]);
        let mut maps = Vec::new();
        for texture in material.textures.iter().filter(|_| !options.skip_textures) {
            let Some(image) = image(texture) else { continue };
            use TextureSlot::{Ambient, Diffuse, Emissive, Specular};
            let is_color = matches!(texture.slot, Diffuse | Specular | Emissive | Ambient);
            let usage = Usage {
                wrap: texture.wrap,
                nearest: texture.nearest,
                srgb: is_color && options.srgb && context.can.srgb,
                bottom_row_first: model.uv_origin == UvOrigin::BottomLeft,
            };
            let shared = texture::shared(context, state, image, usage)?;
            if shared.is_none() && image.block_format().is_some() {
                let cause = "this context cannot take the ASTC texture, and the CPU cannot decode it; it is left out";
                warnings.add("textures", image.file(), Place::Whole, cause.into());
            }
            maps.extend(shared.map(|it| Map::new(texture.slot, Name::Shared(it), Some(texture))));
        }
        let bump = material.texture(TextureSlot::Bump).and_then(image);
        let opacity = material.separate_opacity_map();
        Ok(Self {
            maps,
            bump_is_normal_map: bump.is_some_and(|image| image.looks_like_normal_map()),
            opacity_channel: opacity.and_then(|map| Some(map.opacity_channel(image(map)?))),
            source: material,
        })
    }

    pub(super) fn alpha_mode(&self) -> AlphaMode {
        self.source.alpha_mode
    }

    /// Whether it is blended for its maps' sake alone, so that much of it may be solid.
    pub(super) fn has_solid_parts(&self) -> bool {
        self.alpha_mode() == AlphaMode::Blend && self.source.opacity == 1.0
    }

    pub(super) fn is_unlit(&self) -> bool {
        self.source.unlit
    }

    pub(super) fn blend(&mut self) {
        self.source.alpha_mode = AlphaMode::Blend;
    }

    fn map(&self, slot: TextureSlot) -> Option<&Map> {
        self.maps.iter().find(|map| map.slot == slot)
    }

    pub(super) fn texture(&self, slot: TextureSlot) -> Option<GLuint> {
        self.map(slot).map(Map::name)
    }

    pub(super) fn set_texture(&mut self, slot: TextureSlot, name: Option<GLuint>) {
        self.maps.retain(|map| map.slot != slot);
        let Some(name) = name else { return };
        self.maps.push(Map::new(slot, Name::Host(name), self.source.texture(slot)));
        match slot {
            TextureSlot::Diffuse if self.source.texture(slot).is_none() => {
                self.source.supply_texture(Texture::new(slot, String::new()));
            }
            TextureSlot::Opacity => {
                self.opacity_channel.get_or_insert(Channel::Red);
                self.blend();
            }
            _ => {}
        }
    }

    /// The map behind a sampler.
    fn sampled(&self, slot: TextureSlot) -> Option<&Map> {
        match slot {
            TextureSlot::Opacity if self.opacity_channel.is_none() => None,
            TextureSlot::Normal if self.bump_is_normal_map => {
                self.map(slot).or(self.map(TextureSlot::Bump))
            }
            _ => self.map(slot),
        }
    }

    pub(super) fn apply(&self, state: &mut State, program: &Program, first_unit: GLuint) {
        let Context { api, stand_ins, .. } = state.context;
        let set = |uniform, values: &[f32]| api.set_uniform(program.location(uniform), values);
        let material = &self.source;
        // Exporters leave a colour at zero when a map takes its place.
        let tint = |color: [f32; 3], slot| {
            let is_unset = color == [0.0; 3] && !material.is_literal();
            if is_unset && self.map(slot).is_some() { [1.0; 3] } else { color }
        };
        let scalar = |value: Option<f32>, slot, default| {
            value.unwrap_or(self.map(slot).map_or(default, |_| 1.0))
        };
        set(Uniform::Diffuse, &tint(material.diffuse, TextureSlot::Diffuse));
        set(Uniform::Specular, &tint(material.specular, TextureSlot::Specular));
        set(Uniform::Emissive, &tint(material.emissive, TextureSlot::Emissive));
        set(Uniform::Ambient, &tint(material.ambient, TextureSlot::Ambient));
        set(Uniform::Shininess, &[material.shininess]);
        set(Uniform::Roughness, &[scalar(material.roughness, TextureSlot::Roughness, 1.0)]);
        set(Uniform::Metallic, &[scalar(material.metallic, TextureSlot::Metallic, 0.0)]);
        set(Uniform::Opacity, &[material.opacity]);
        set(
            Uniform::AlphaCutoff,
            &[if material.alpha_mode == AlphaMode::Mask { material.alpha_cutoff } else { 0.0 }],
        );
        set(
            Uniform::NormalStrength,
            &[self.sampled(TextureSlot::Normal).map_or(0.0, |map| map.strength)],
        );
        set(
            Uniform::OpacityChannel,
            &match self.opacity_channel {
                Some(Channel::Green) => [0.0, 1.0, 0.0, 0.0],
                Some(Channel::Blue) => [0.0, 0.0, 1.0, 0.0],
                Some(Channel::Alpha) => [0.0, 0.0, 0.0, 1.0],
                Some(Channel::Luminance) => [0.25, 0.625, 0.125, 0.0],
                _ => [1.0, 0.0, 0.0, 0.0],
            },
        );
        for (number, &(slot, ..)) in SAMPLERS.iter().enumerate() {
            let (sampler, transform) = program.samplers[number];
            if sampler >= 0 {
                let map = self.sampled(slot);
                let stand_in = stand_ins.get()[usize::from(slot == TextureSlot::Normal)];
                state.bind_texture(
                    number,
                    first_unit + number as GLuint,
                    map.map_or(stand_in, Map::name),
                );
                api.set_uniform(transform, &map.map_or([1.0, 1.0, 0.0, 0.0], |map| map.transform));
            }
        }
    }
}
