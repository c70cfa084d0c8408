//! A material on the GPU: its textures, and how it sets a program's uniforms.

use super::UploadOptions;
use super::context::Context;
use super::program::{Program, SAMPLERS, Uniform};
use super::state::State;
use super::texture::{self, GlTexture, Usage};
use crate::base::error::{ErrorKind, Place, Result};
use crate::base::warning::WarningKind;
use crate::base::warning::Warnings;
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
    /// What follows from the above, worked out before any draw: each uniform with its value and size.
    uniforms: Vec<(Uniform, [f32; 4], u8)>,
    /// By [`SAMPLERS`]: a place in `maps`.
    sampled: [Option<u8>; SAMPLERS.len()],
}

impl GpuMaterial {
    /// For meshes without a material. Vertex colours are not dimmed.
    pub(super) fn plain(has_colors: bool) -> Self {
        let default = Material::named(String::new());
        let source =
            Material { diffuse: if has_colors { [1.0; 3] } else { default.diffuse }, ..default };
        Self::new(source, Vec::new(), false, None)
    }

    fn new(
        source: Material,
        maps: Vec<Map>,
        bump_is_normal_map: bool,
        opacity_channel: Option<Channel>,
    ) -> Self {
        let (uniforms, sampled) = Default::default();
        let mut material =
            Self { source, maps, bump_is_normal_map, opacity_channel, uniforms, sampled };
        material.settle();
        material
    }

    pub(super) fn upload(
        context: &Rc<Context>,
        state: &mut State,
        model: &Model,
        material: Material,
        options: &UploadOptions,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let image = |texture: &Texture| texture.image.map(|index| &*model.look.images[index]);
        let mut maps = Vec::new();
        for texture in material.textures.iter().filter(|_| !options.skip_textures) {
            let Some(image) = image(texture) else { continue };
            use TextureSlot::{Ambient, Diffuse, Emissive, Specular};
            let is_color = matches!(texture.slot, Diffuse | Specular | Emissive | Ambient);
            let usage = Usage {
                wrap: texture.wrap,
                nearest: texture.nearest,
                srgb: is_color && options.srgb && context.can.srgb,
                bottom_row_first: model.origin.uv_origin == UvOrigin::BottomLeft,
            };
            let shared = match texture::shared(context, state, image, usage) {
                Err(error) if error.kind() != ErrorKind::OutOfMemory => {
                    let cause = format!("the texture is left out: {}", error.cause());
                    warnings.add(WarningKind::BrokenTexture, image.file(), Place::Whole, cause);
                    None
                }
                shared => shared?,
            };
            maps.extend(shared.map(|it| Map::new(texture.slot, Name::Shared(it), Some(texture))));
        }
        let bump = material.texture(TextureSlot::Bump).and_then(image);
        let opacity = material.separate_opacity_map();
        let bump_is_normal_map = bump.is_some_and(|image| image.looks_like_normal_map());
        let opacity_channel = opacity.and_then(|map| Some(map.opacity_channel(image(map)?)));
        Ok(Self::new(material, maps, bump_is_normal_map, opacity_channel))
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
        self.settle();
    }

    fn map(&self, slot: TextureSlot) -> Option<&Map> {
        self.maps.iter().find(|map| map.slot == slot)
    }

    pub(super) fn texture(&self, slot: TextureSlot) -> Option<GLuint> {
        self.map(slot).map(Map::name)
    }

    pub(super) fn set_texture(&mut self, slot: TextureSlot, name: Option<GLuint>) {
        self.maps.retain(|map| map.slot != slot);
        let Some(name) = name else { return self.settle() };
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
        self.settle();
    }

    /// The place of the map behind a sampler.
    fn behind(&self, slot: TextureSlot) -> Option<usize> {
        let place = |slot| self.maps.iter().position(|map| map.slot == slot);
        match slot {
            TextureSlot::Opacity if self.opacity_channel.is_none() => None,
            TextureSlot::Normal if self.bump_is_normal_map => {
                place(slot).or(place(TextureSlot::Bump))
            }
            _ => place(slot),
        }
    }

    fn settle(&mut self) {
        let material = &self.source;
        // Exporters leave a colour at zero when a map takes its place.
        let color = |uniform, color: [f32; 3], slot| {
            let is_unset = color == [0.0; 3] && !material.is_literal() && self.map(slot).is_some();
            let [red, green, blue] = if is_unset { [1.0; 3] } else { color };
            (uniform, [red, green, blue, 0.0], 3)
        };
        let float = |uniform, value| (uniform, [value; 4], 1);
        let factor = |value: Option<f32>, slot, default| {
            value.unwrap_or(self.map(slot).map_or(default, |_| 1.0))
        };
        let channel = match self.opacity_channel {
            Some(Channel::Green) => [0.0, 1.0, 0.0, 0.0],
            Some(Channel::Blue) => [0.0, 0.0, 1.0, 0.0],
            Some(Channel::Alpha) => [0.0, 0.0, 0.0, 1.0],
            Some(Channel::Luminance) => [0.25, 0.625, 0.125, 0.0],
            _ => [1.0, 0.0, 0.0, 0.0],
        };
        let is_cut_out = material.alpha_mode == AlphaMode::Mask;
        self.uniforms = vec![
            color(Uniform::Diffuse, material.diffuse, TextureSlot::Diffuse),
            color(Uniform::Specular, material.specular, TextureSlot::Specular),
            color(Uniform::Emissive, material.emissive, TextureSlot::Emissive),
            color(Uniform::Ambient, material.ambient, TextureSlot::Ambient),
            float(Uniform::Shininess, material.shininess),
            float(Uniform::Roughness, factor(material.roughness, TextureSlot::Roughness, 1.0)),
            float(Uniform::Metallic, factor(material.metallic, TextureSlot::Metallic, 0.0)),
            float(Uniform::Opacity, material.opacity),
            float(Uniform::AlphaCutoff, if is_cut_out { material.alpha_cutoff } else { 0.0 }),
            float(
                Uniform::NormalStrength,
                self.behind(TextureSlot::Normal).map_or(0.0, |it| self.maps[it].strength),
            ),
            (Uniform::OpacityChannel, channel, 4),
        ];
        self.sampled = SAMPLERS.map(|(slot, ..)| self.behind(slot).map(|place| place as u8));
    }

    pub(super) fn apply(&self, state: &mut State, program: &Program, first_unit: GLuint) {
        let Context { api, stand_ins, .. } = state.context;
        for &(uniform, value, size) in &self.uniforms {
            program.uniform(uniform).set(api, value, size.into());
        }
        for (number, (_, transform)) in
            program.samplers.iter().enumerate().filter(|it| it.1.0.exists())
        {
            let map = self.sampled[number].map(|place| &self.maps[usize::from(place)]);
            let stand_in = stand_ins.get()[usize::from(SAMPLERS[number].0 == TextureSlot::Normal)];
            state.bind_texture(
                number,
                first_unit + number as GLuint,
                map.map_or(stand_in, Map::name),
            );
            transform.set(api, map.map_or([1.0, 1.0, 0.0, 0.0], |map| map.transform), 4);
        }
    }
}
