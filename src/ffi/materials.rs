//! The structs that describe materials, textures and images to C.

use super::arguments::{
    self, array, choice, constant, input_struct, name, optional_index, reserved,
};
use super::constants::{ALPHA_MODES, CHANNELS, COLOR_SPACES, WRAPS};
use super::values::{Strings, index_or_none, size};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{
    BlockFormat, ColorSpace, Image, Material, MinFilter, Optics, Texture, TextureSlot,
};
use libc::{c_char, c_void};

/// The file says that back faces must not be culled.
pub const MESHBUF_MATERIAL_DOUBLE_SIDED: u32 = 1 << 0;
/// Its colours are to be shown without lighting.
pub const MESHBUF_MATERIAL_UNLIT: u32 = 1 << 1;

/// The look of a surface. Colours are red, green and blue, in MeshbufInfo.colorSpace.
#[repr(C)]
pub struct MeshbufMaterial {
    pub struct_size: u32,
    /// MESHBUF_ALPHA_*, from the opacity and the pixels of the diffuse and opacity maps.
    pub alpha_mode: u32,
    pub name: *const c_char,
    pub diffuse: [f32; 3],
    pub specular: [f32; 3],
    pub ambient: [f32; 3],
    pub emissive: [f32; 3],
    pub transmission: [f32; 3],
    /// From 0 to 1, which is opaque.
    pub opacity: f32,
    /// The specular exponent.
    pub shininess: f32,
    pub refractive_index: f32,
    /// MTL's lighting model, or -1.
    pub illumination: i32,
    pub sharpness: f32,
    /// -1 where the file gives none.
    pub roughness: f32,
    /// -1 where the file gives none.
    pub metallic: f32,
    pub sheen: f32,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub anisotropy: f32,
    /// As a share of a whole turn.
    pub anisotropy_rotation: f32,
    /// Bit n is set if meshbufGetTexture() has something in slot n.
    pub texture_slots: u32,
    /// A cut-out drops what is less opaque than this.
    pub alpha_cutoff: f32,
    /// MESHBUF_MATERIAL_*.
    pub flags: u32,
    /// Its custom properties as JSON text, or "". Since 1.1.
    pub extras: *const c_char,
    /// The rest are the values of glTF's material extensions, each of which multiplies the map of its
    /// name. Since 1.1.
    pub sheen_color: [f32; 3],
    pub sheen_roughness: f32,
    /// The share of the light that passes through the surface.
    pub transmission_factor: f32,
    /// The thickness of the volume below the surface; 0 for a thin wall. As in glTF, the scale of the
    /// mesh's node applies to it, also in a flattened model.
    pub thickness: f32,
    /// How far white light goes in the volume until it has the attenuation colour; 0 for no end.
    pub attenuation_distance: f32,
    pub attenuation_color: [f32; 3],
    /// The strength and the tint of the reflection of a material that is no metal.
    pub specular_factor: f32,
    pub specular_color: [f32; 3],
    /// The strength of the thin film, its index of refraction, and its least and most nanometres.
    pub iridescence: f32,
    pub iridescence_index: f32,
    pub iridescence_thickness: [f32; 2],
}

/// An image in a material's slot.
#[repr(C)]
pub struct MeshbufTexture {
    pub struct_size: u32,
    /// For meshbufGetImage(); -1 if the image is missing, broken or skipped.
    pub image: i32,
    /// As the file writes it.
    pub path: *const c_char,
    /// The model's texture coordinates are scaled, then rotated and then offset.
    pub scale: [f32; 2],
    pub offset: [f32; 2],
    /// MESHBUF_SLOT_*.
    pub slot: u32,
    /// MESHBUF_WRAP_*, along U and along V.
    pub wrap: [u32; 2],
    /// MESHBUF_CHANNEL_*.
    pub channel: u32,
    /// The strength of a bump, normal or occlusion map.
    pub strength: f32,
    /// A sample stands for base + gain * value.
    pub base: f32,
    pub gain: f32,
    /// Which texture coordinates it is looked up by: 0, or 1 for the second set.
    pub texcoord: u32,
    /// 1 if it is magnified without smoothing, as pixel art is.
    pub nearest: u32,
    /// For a later version.
    pub reserved: u32,
    /// The material that it belongs to. Since 1.1.
    pub material: u32,
    /// In radians, as in glTF: (u, v) becomes (u cos + v sin, v cos - u sin). Since 1.1.
    pub rotation: f32,
    /// The GL enum of its minification filter. As input, 0 is GL_LINEAR_MIPMAP_LINEAR. Since 1.1.
    pub min_filter: u32,
    /// MESHBUF_COLOR_SPACE_*: the space of the map's red, green and blue, by its slot. Since 1.1.
    pub color_space: u32,
}

/// 8-bit pixels, top row first and with no padding; compressed blocks; or the bytes of a file.
/// A Basis Universal texture is its KTX2 file, with a width and a height: see meshbufTranscodeImages().
#[repr(C)]
#[derive(Default)]
pub struct MeshbufImage {
    pub struct_size: u32,
    /// 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA). 0 if `data` is blocks or a file.
    pub channels: u32,
    pub width: u32,
    pub height: u32,
    pub data: *const c_void,
    pub size: usize,
    /// The file that was read, relative to the root.
    pub file: *const c_char,
    /// For blocks: the format to give glCompressedTexImage2D(), in its linear form. Otherwise 0.
    pub block_format: u32,
    /// For blocks: the mip levels that lie end to end in `data`. See meshbufGetImageLevel().
    pub level_count: u32,
    /// 1 for blocks that are stored upside down.
    pub bottom_row_first: u32,
    /// For a later version.
    pub reserved: u32,
    /// MESHBUF_COLOR_SPACE_*: sRGB if any material takes it for colours. As input it is ignored.
    /// Since 1.1.
    pub color_space: u32,
    /// For a later version.
    pub reserved2: u32,
}

input_struct!(MeshbufMaterial, first ended with flags);
input_struct!(MeshbufTexture, first ended with reserved);
input_struct!(MeshbufImage, first ended with reserved);

pub(super) fn describe_material(
    material: &Material,
    number: u32,
    strings: &mut Strings,
) -> (MeshbufMaterial, Vec<MeshbufTexture>) {
    let textures: Vec<_> = material
        .textures
        .iter()
        .map(|texture| describe_texture(texture, number, strings))
        .collect();
    let description = MeshbufMaterial {
        struct_size: size::<MeshbufMaterial>(),
        alpha_mode: constant(material.alpha_mode, &ALPHA_MODES),
        name: strings.keep(&material.name),
        diffuse: material.diffuse,
        specular: material.specular,
        ambient: material.ambient,
        emissive: material.emissive,
        transmission: material.transmission,
        opacity: material.opacity,
        shininess: material.shininess,
        refractive_index: material.refractive_index,
        illumination: material.illumination.map_or(-1, i32::from),
        sharpness: material.sharpness,
        roughness: material.roughness.unwrap_or(-1.0),
        metallic: material.metallic.unwrap_or(-1.0),
        sheen: material.sheen,
        clearcoat: material.clearcoat,
        clearcoat_roughness: material.clearcoat_roughness,
        anisotropy: material.anisotropy,
        anisotropy_rotation: material.anisotropy_rotation,
        alpha_cutoff: material.alpha_cutoff,
        flags: (u32::from(material.double_sided) * MESHBUF_MATERIAL_DOUBLE_SIDED)
            | (u32::from(material.unlit) * MESHBUF_MATERIAL_UNLIT),
        extras: strings.keep_extras(material.extras.as_ref()),
        sheen_color: material.optics.sheen_color,
        sheen_roughness: material.optics.sheen_roughness,
        transmission_factor: material.optics.transmission_factor,
        thickness: material.optics.thickness,
        attenuation_distance: material.optics.attenuation_distance,
        attenuation_color: material.optics.attenuation_color,
        specular_factor: material.optics.specular_factor,
        specular_color: material.optics.specular_color,
        iridescence: material.optics.iridescence,
        iridescence_index: material.optics.iridescence_index,
        iridescence_thickness: material.optics.iridescence_thickness,
        texture_slots: textures.iter().map(|texture| 1 << texture.slot).sum(),
    };
    (description, textures)
}

fn describe_texture(texture: &Texture, material: u32, strings: &mut Strings) -> MeshbufTexture {
    MeshbufTexture {
        struct_size: size::<MeshbufTexture>(),
        image: index_or_none(texture.image),
        path: strings.keep(&texture.path),
        scale: texture.scale,
        offset: texture.offset,
        slot: texture.slot as u32,
        wrap: texture.wrap.map(|wrap| constant(wrap, &WRAPS)),
        channel: constant(texture.channel, &CHANNELS),
        strength: texture.strength,
        base: texture.base,
        gain: texture.gain,
        texcoord: texture.texcoord.into(),
        nearest: texture.nearest.into(),
        reserved: 0,
        material,
        rotation: texture.rotation,
        min_filter: texture.min_filter.gl_enum(),
        color_space: constant(texture.slot.color_space(), &COLOR_SPACES),
    }
}

pub(super) fn describe_image(
    image: &Image,
    space: ColorSpace,
    strings: &mut Strings,
) -> MeshbufImage {
    let data = &image.data;
    MeshbufImage {
        struct_size: size::<MeshbufImage>(),
        channels: image.channels().into(),
        width: image.width(),
        height: image.height(),
        data: data.as_ptr().cast(),
        size: data.len(),
        file: strings.keep(image.file()),
        block_format: image.block_format().map_or(0, BlockFormat::gl_enum),
        level_count: image.levels().count() as u32,
        bottom_row_first: image.is_bottom_row_first().into(),
        reserved: 0,
        color_space: constant(space, &COLOR_SPACES),
        reserved2: 0,
    }
}

impl Default for MeshbufMaterial {
    fn default() -> Self {
        describe_material(&Material::new(String::new()), 0, &mut Strings::default()).0
    }
}

impl MeshbufMaterial {
    /// # Safety
    /// Its strings are NULL or valid.
    pub(super) unsafe fn to_material(&self) -> Result<Material> {
        let known = MESHBUF_MATERIAL_DOUBLE_SIDED | MESHBUF_MATERIAL_UNLIT;
        let has = arguments::flags(self.flags, known, "MeshbufMaterial")?;
        let unless_absent = |value: f32| Some(value).filter(|&value| value != -1.0);
        Ok(Material {
            alpha_mode: choice(self.alpha_mode, &ALPHA_MODES, "alphaMode")?,
            diffuse: self.diffuse,
            specular: self.specular,
            ambient: self.ambient,
            emissive: self.emissive,
            transmission: self.transmission,
            opacity: self.opacity,
            shininess: self.shininess,
            refractive_index: self.refractive_index,
            illumination: self.illumination.try_into().ok(),
            sharpness: self.sharpness,
            roughness: unless_absent(self.roughness),
            metallic: unless_absent(self.metallic),
            sheen: self.sheen,
            clearcoat: self.clearcoat,
            clearcoat_roughness: self.clearcoat_roughness,
            anisotropy: self.anisotropy,
            anisotropy_rotation: self.anisotropy_rotation,
            optics: Optics {
                sheen_color: self.sheen_color,
                sheen_roughness: self.sheen_roughness,
                transmission_factor: self.transmission_factor,
                thickness: self.thickness,
                attenuation_distance: self.attenuation_distance,
                attenuation_color: self.attenuation_color,
                specular_factor: self.specular_factor,
                specular_color: self.specular_color,
                iridescence: self.iridescence,
                iridescence_index: self.iridescence_index,
                iridescence_thickness: self.iridescence_thickness,
            },
            alpha_cutoff: self.alpha_cutoff,
            double_sided: has(MESHBUF_MATERIAL_DOUBLE_SIDED),
            unlit: has(MESHBUF_MATERIAL_UNLIT),
            // SAFETY: the caller's promise.
            extras: unsafe { arguments::extras(self.extras) }?,
            // SAFETY: the caller's promise.
            ..Material::new(unsafe { name(self.name, "name") }?)
        })
    }
}

impl Default for MeshbufTexture {
    fn default() -> Self {
        let texture =
            Texture { image: Some(0), ..Texture::new(TextureSlot::Diffuse, String::new()) };
        Self { min_filter: 0, ..describe_texture(&texture, 0, &mut Strings::default()) }
    }
}

impl MeshbufTexture {
    /// # Safety
    /// Its path is NULL or valid.
    pub(super) unsafe fn to_texture(&self) -> Result<Texture> {
        reserved(self.reserved)?;
        let min_filter = match self.min_filter {
            0 => MinFilter::default(),
            given => MinFilter::from_gl_enum(given).ok_or_else(|| {
                Error::argument(format!("minFilter has the unknown value {given}"))
            })?,
        };
        let [along_u, along_v] = self.wrap.map(|wrap| choice(wrap, &WRAPS, "wrap"));
        Ok(Texture {
            slot: arguments::slot(self.slot)?,
            // SAFETY: the caller's promise.
            path: unsafe { name(self.path, "path") }?,
            image: optional_index(self.image, "image")?,
            scale: self.scale,
            offset: self.offset,
            rotation: self.rotation,
            min_filter,
            wrap: [along_u?, along_v?],
            texcoord: self.texcoord.try_into().unwrap_or(u8::MAX),
            nearest: self.nearest != 0,
            strength: self.strength,
            base: self.base,
            gain: self.gain,
            channel: choice(self.channel, &CHANNELS, "channel")?,
        })
    }
}

impl MeshbufImage {
    /// `read_file` gets the bytes and the name of an image that is given as a file.
    ///
    /// # Safety
    /// Its data and its file name are NULL or valid.
    pub(super) unsafe fn to_image(
        &self,
        read_file: fn(&[u8], &str) -> Result<Image>,
    ) -> Result<Image> {
        reserved(self.reserved2)?;
        if self.block_format | self.level_count | self.bottom_row_first | self.reserved != 0 {
            return Err(Error::argument(
                "image's fields from blockFormat to reserved must be 0; for blocks, give their KTX, DDS or PVR file",
            ));
        }
        // SAFETY: the caller's promise.
        let (data, file) = unsafe {
            (array(self.data.cast(), self.size, "image->data")?, name(self.file, "image->file")?)
        };
        let mut image = match u8::try_from(self.channels).unwrap_or(u8::MAX) {
            0 => read_file(data, &file)?,
            channels => {
                Image::from_pixels(self.width, self.height, channels, memory::copied(data)?)?
            }
        };
        image.file = file;
        Ok(image)
    }
}
