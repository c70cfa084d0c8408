//! A material on the GPU: its textures, and how it sets a program's uniforms.

use super::context::Context;
use super::handle::Gl;
use super::options::UploadOptions;
use super::program::Program;
use super::state::State;
use super::texture::{self, GlTexture};
use super::uniforms::{MapUniform, Uniform};
use super::usage::Usage;
use crate::base::error::{ErrorKind, Place, Result};
use crate::base::warning::{WarningKind, Warnings};
use crate::model::{
    AlphaMode, Channel, ColorSpace, FLIP_V, Image, Material, Model, Texture, TextureSlot, UvOrigin,
};
use ::gl::types::GLuint;
use glam::Mat3;
use std::rc::Rc;

const FIRST_UNIFORM: usize = Uniform::Diffuse as usize;

enum Name {
    Shared(Rc<GlTexture>),
    Host(GLuint),
    /// The slot is empty.
    StandIn,
}

impl Name {
    fn is_upside_down(&self) -> bool {
        matches!(self, Self::Shared(own) if own.is_upside_down)
    }
}

/// A texture, and the values of its slot's uniforms.
struct Map {
    slot: TextureSlot,
    name: Name,
    /// The scale of the texture coordinates, and then their offset.
    transform: [f32; 4],
    lookup: [f32; 9],
    set: f32,
    channel: Channel,
    strength: f32,
}

const EMPTY: Map = Map {
    slot: TextureSlot::Diffuse,
    name: Name::StandIn,
    transform: [1.0, 1.0, 0.0, 0.0],
    lookup: Mat3::IDENTITY.to_cols_array(),
    set: 0.0,
    channel: Channel::Red,
    strength: 0.0,
};

impl Map {
    fn new(name: Name, texture: &Texture) -> Self {
        let (mut scale, mut offset, mut lookup) =
            (texture.scale, texture.offset, texture.transform());
        if name.is_upside_down() {
            (scale[1], offset[1]) = (-scale[1], 1.0 - offset[1]);
            lookup = FLIP_V * lookup;
        }
        Self {
            slot: texture.slot,
            name,
            transform: [scale[0], scale[1], offset[0], offset[1]],
            lookup: Mat3::from(lookup).to_cols_array(),
            set: texture.texcoord.into(),
            channel: texture.channel,
            strength: texture.strength,
        }
    }

    fn name(&self) -> Option<GLuint> {
        match &self.name {
            Name::Shared(texture) => Some(texture.object.name),
            Name::Host(name) => Some(*name),
            Name::StandIn => None,
        }
    }

    /// The vector whose dot product with a sample is the map's one value.
    fn channel_weights(&self) -> [f32; 4] {
        match self.channel {
            Channel::Green => [0.0, 1.0, 0.0, 0.0],
            Channel::Blue => [0.0, 0.0, 1.0, 0.0],
            Channel::Alpha => [0.0, 0.0, 0.0, 1.0],
            Channel::Luminance => [0.25, 0.625, 0.125, 0.0],
            _ => [1.0, 0.0, 0.0, 0.0],
        }
    }
}

/// The value of a uniform, and its number of components.
#[derive(Clone, Copy, Default)]
struct Value {
    numbers: [f32; 4],
    size: u8,
}

impl<const N: usize> From<[f32; N]> for Value {
    fn from(numbers: [f32; N]) -> Self {
        Self { numbers: std::array::from_fn(|at| numbers[at % N]), size: N as u8 }
    }
}

pub(super) struct GpuMaterial {
    source: Material,
    maps: Vec<Map>,
    bump_is_normal_map: bool,
    /// Where the opacity map holds opacity; `None` if the map is not to be used.
    opacity_channel: Option<Channel>,
    /// The space of the material's colours, and the space that the preview program wants them in.
    spaces: [ColorSpace; 2],
    /// The value of each uniform. This field and those below it follow from those above, and
    /// `settle` works them out so that a draw need not.
    values: [Value; Uniform::COUNT - FIRST_UNIFORM],
    /// The colours that take the place of the first three values in the preview program.
    preview_colors: [Value; 3],
    /// By slot: the place in `maps` of what is sampled there.
    sampled: [Option<u8>; TextureSlot::COUNT],
    is_physical: bool,
}

impl GpuMaterial {
    /// The material of meshes that have none. It does not dim vertex colours.
    pub(super) fn plain(has_colors: bool, preview_space: ColorSpace) -> Self {
        let default = Material::named(String::new());
        let source =
            Material { diffuse: if has_colors { [1.0; 3] } else { default.diffuse }, ..default };
        let mut material = Self::unsettled(source, [ColorSpace::Srgb, preview_space]);
        material.settle();
        material
    }

    fn unsettled(source: Material, spaces: [ColorSpace; 2]) -> Self {
        Self {
            source,
            maps: Vec::new(),
            bump_is_normal_map: false,
            opacity_channel: None,
            spaces,
            values: Default::default(),
            preview_colors: Default::default(),
            sampled: Default::default(),
            is_physical: false,
        }
    }

    pub(super) fn upload(
        gl: &Gl,
        state: &mut State,
        model: &Model,
        source: Material,
        preview_space: ColorSpace,
        options: &UploadOptions,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let image = |texture: &Texture| texture.image.map(|index| &*model.look.images[index]);
        let mut material = Self::unsettled(source, [model.color_space(), preview_space]);
        let textures = if options.skip_textures { &[][..] } else { &material.source.textures };
        for texture in textures {
            let Some(image) = image(texture) else { continue };
            let usage = Usage {
                wrap: texture.wrap,
                nearest: texture.nearest,
                min_filter: texture.min_filter,
                anisotropy: options.anisotropy.clamp(1, gl.context.can.max_anisotropy),
                srgb: texture.slot.color_space() == ColorSpace::Srgb
                    && options.srgb
                    && gl.context.can.srgb,
                bottom_row_first: model.origin.uv_origin == UvOrigin::BottomLeft,
            };
            match texture::shared(&gl.context, &gl.textures, state, image, usage, options.in_steps)
            {
                Ok(shared) => material
                    .maps
                    .extend(shared.map(|shared| Map::new(Name::Shared(shared), texture))),
                Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
                Err(error) => {
                    let cause = format!("the texture is left out: {}", error.cause());
                    warnings.add(WarningKind::BrokenTexture, image.file(), Place::Whole, cause);
                }
            }
        }
        let bump = material.source.texture(TextureSlot::Bump).and_then(image);
        material.bump_is_normal_map = bump.is_some_and(Image::looks_like_normal_map);
        let opacity = material.source.separate_opacity_map();
        material.opacity_channel = opacity.and_then(|map| Some(map.opacity_channel(image(map)?)));
        material.settle();
        Ok(material)
    }

    pub(super) fn shared_textures(&self) -> impl Iterator<Item = &Rc<GlTexture>> {
        self.maps
            .iter()
            .filter_map(|map| if let Name::Shared(own) = &map.name { Some(own) } else { None })
    }

    pub(super) fn alpha_mode(&self) -> AlphaMode {
        self.source.alpha_mode
    }

    /// Whether only its maps make the material blend, so that much of a mesh may be solid.
    pub(super) fn has_solid_parts(&self) -> bool {
        self.alpha_mode() == AlphaMode::Blend && self.source.opacity == 1.0
    }

    pub(super) fn is_unlit(&self) -> bool {
        self.source.unlit
    }

    pub(super) fn is_double_sided(&self) -> bool {
        self.source.double_sided
    }

    pub(super) fn is_physical(&self) -> bool {
        self.is_physical
    }

    pub(super) fn blend(&mut self) {
        self.source.alpha_mode = AlphaMode::Blend;
        self.settle();
    }

    fn place_of(&self, slot: TextureSlot) -> Option<usize> {
        self.maps.iter().position(|map| map.slot == slot)
    }

    pub(super) fn texture(&self, slot: TextureSlot) -> Option<GLuint> {
        self.maps[self.place_of(slot)?].name()
    }

    pub(super) fn set_texture(&mut self, slot: TextureSlot, name: Option<GLuint>) {
        if slot == TextureSlot::Diffuse && self.source.emits_its_diffuse_map() {
            self.set_texture(TextureSlot::Emissive, name);
        }
        self.maps.retain(|map| map.slot != slot);
        let Some(name) = name else { return self.settle() };
        let plain = Texture::new(slot, String::new());
        self.maps.push(Map::new(Name::Host(name), self.source.texture(slot).unwrap_or(&plain)));
        match slot {
            TextureSlot::Diffuse if self.source.texture(slot).is_none() => {
                self.source.supply_texture(plain)
            }
            TextureSlot::Opacity => {
                self.opacity_channel.get_or_insert(Channel::Red);
                self.blend();
            }
            _ => {}
        }
        self.settle();
    }

    /// The place of the map that is sampled in a slot.
    fn behind(&self, slot: TextureSlot) -> Option<usize> {
        match slot {
            TextureSlot::Opacity if self.opacity_channel.is_none() => None,
            TextureSlot::Normal if self.bump_is_normal_map => {
                self.place_of(slot).or(self.place_of(TextureSlot::Bump))
            }
            _ => self.place_of(slot),
        }
    }

    /// Works out the fields that follow from the source and the maps, after either has changed.
    fn settle(&mut self) {
        if let Some((place, channel)) =
            self.place_of(TextureSlot::Opacity).zip(self.opacity_channel)
        {
            self.maps[place].channel = channel;
        }
        for slot in TextureSlot::all() {
            self.sampled[slot as usize] = self.behind(slot).map(|place| place as u8);
        }
        for (uniform, value) in self.uniform_values() {
            self.values[uniform as usize - FIRST_UNIFORM] = value;
        }
        let [from, to] = self.spaces;
        let converted = |Value { numbers: [red, green, blue, _], .. }| {
            from.convert([red, green, blue], to).into()
        };
        self.preview_colors = std::array::from_fn(|number| converted(self.values[number]));
        if self.source.unlit {
            self.preview_colors[Uniform::Emissive as usize - FIRST_UNIFORM] = [0.0; 3].into();
        }
        self.is_physical = self.source.is_physical();
    }

    fn uniform_values(&self) -> [(Uniform, Value); Uniform::COUNT - FIRST_UNIFORM] {
        let own = &self.source;
        // Exporters leave a colour at zero when a map takes its place.
        let color = |color: [f32; 3], slot| {
            let is_unset = color == [0.0; 3] && !own.is_literal() && self.place_of(slot).is_some();
            Value::from(if is_unset { [1.0; 3] } else { color })
        };
        let factor = |value: Option<f32>, slot, default| {
            Value::from([value.unwrap_or(self.place_of(slot).map_or(default, |_| 1.0))])
        };
        let cutoff = if own.alpha_mode == AlphaMode::Mask { own.alpha_cutoff } else { 0.0 };
        [
            (Uniform::Diffuse, color(own.diffuse, TextureSlot::Diffuse)),
            (Uniform::Specular, color(own.specular, TextureSlot::Specular)),
            (Uniform::Emissive, color(own.emissive, TextureSlot::Emissive)),
            (Uniform::Ambient, color(own.ambient, TextureSlot::Ambient)),
            (Uniform::Shininess, [own.shininess].into()),
            (Uniform::Roughness, factor(own.roughness, TextureSlot::Roughness, 1.0)),
            (Uniform::Metallic, factor(own.metallic, TextureSlot::Metallic, 0.0)),
            (Uniform::Opacity, [own.opacity].into()),
            (Uniform::AlphaCutoff, [cutoff].into()),
            (Uniform::RefractiveIndex, [own.refractive_index].into()),
            (Uniform::Clearcoat, [own.clearcoat].into()),
            (Uniform::ClearcoatRoughness, [own.clearcoat_roughness].into()),
            (Uniform::SheenColor, own.optics.sheen_color.into()),
            (Uniform::SheenRoughness, [own.optics.sheen_roughness].into()),
            (Uniform::TransmissionFactor, [own.optics.transmission_factor].into()),
            (Uniform::Thickness, [own.optics.thickness].into()),
            (Uniform::AttenuationDistance, [own.optics.attenuation_distance].into()),
            (Uniform::AttenuationColor, own.optics.attenuation_color.into()),
            (Uniform::SpecularFactor, [own.optics.specular_factor].into()),
            (Uniform::SpecularColor, own.optics.specular_color.into()),
            (Uniform::Anisotropy, [own.anisotropy].into()),
            (Uniform::AnisotropyRotation, [own.anisotropy_rotation].into()),
            (Uniform::Iridescence, [own.optics.iridescence].into()),
            (Uniform::IridescenceIndex, [own.optics.iridescence_index].into()),
            (Uniform::IridescenceThickness, own.optics.iridescence_thickness.into()),
        ]
    }

    pub(super) fn apply(
        &self,
        state: &mut State,
        program: &Program,
        first_unit: GLuint,
        is_preview: bool,
    ) {
        let Context { api, stand_ins, .. } = state.context;
        for (number, location) in program.material_uniforms() {
            let for_preview = self.preview_colors.get(number).filter(|_| is_preview);
            let &Value { numbers, size } = for_preview.unwrap_or(&self.values[number]);
            location.set(api, numbers, size.into());
        }
        let empty = EMPTY;
        if is_preview {
            let normals = self.sampled[TextureSlot::Normal as usize];
            let is_flipped =
                normals.is_some_and(|place| self.maps[usize::from(place)].name.is_upside_down());
            let rows = if is_flipped { -1.0 } else { 1.0 };
            program.uniform(Uniform::PreviewNormalRows).set(api, [rows; 4], 1);
        }
        for (slot, uniforms) in program.slots() {
            let map = self.sampled[slot].map_or(&empty, |place| &self.maps[usize::from(place)]);
            if uniforms.get(MapUniform::Map).exists() {
                let name =
                    map.name().unwrap_or_else(|| stand_ins.get()[texture::stand_in_of(slot)]);
                state.bind_map(uniforms.unit, first_unit + uniforms.unit as GLuint, name);
            }
            uniforms.get(MapUniform::Transform).set(api, map.transform, 4);
            uniforms.get(MapUniform::Lookup).set_transform(api, &map.lookup);
            uniforms.get(MapUniform::Set).set(api, [map.set; 4], 1);
            uniforms.get(MapUniform::Channel).set(api, map.channel_weights(), 4);
            uniforms.get(MapUniform::Strength).set(api, [map.strength; 4], 1);
        }
    }
}
