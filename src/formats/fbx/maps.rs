//! The maps of materials: their images, and how they lie on meshes.

use super::values::matrix;
use crate::base::error::{Place, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::mapping::{self, Map, Mapping};
use crate::formats::textures::{Origin, Referrer, Request};
use crate::model::{FLIP_V, Material, Texture, TextureSlot, Wrap};
use bytes::Bytes;
use glam::{Affine2, DVec3, Mat2, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use std::collections::HashMap;
use std::collections::btree_map::{BTreeMap, Entry};
use std::rc::Rc;
use ufbx::MaterialMap;

/// A material's mapping. A texture only names its set of texture coordinates, so the sets have the
/// numbers that they have in `mesh`.
#[derive(Clone, Copy)]
pub(super) struct MeshMapping<'a> {
    mapping: Mapping,
    mesh: Option<&'a ufbx::Mesh>,
    /// Whether a texture names the first set. If none does, each mesh uses its own first set.
    is_first_named: bool,
}

impl MeshMapping<'_> {
    /// The same mapping for a mesh that may have the sets in another order.
    pub(super) fn on(self, mesh: &ufbx::Mesh) -> Mapping {
        let own = |set: usize| {
            let name = self.mesh.and_then(|first| first.uv_sets.get(set)).map(|own| &*own.name);
            name.and_then(|name| set_named(mesh, name))
        };
        let first = if self.is_first_named { own(self.mapping.sets[0]).unwrap_or(0) } else { 0 };
        if self.mapping.sets[0] == self.mapping.sets[1] {
            return Mapping { sets: [first; 2], ..self.mapping };
        }
        let second = own(self.mapping.sets[1]).filter(|&second| second != first);
        Mapping { sets: [first, second.unwrap_or((first == 0).into())], ..self.mapping }
    }
}

fn set_named(mesh: &ufbx::Mesh, name: &str) -> Option<usize> {
    mesh.uv_sets.iter().position(|set| !name.is_empty() && set.name == name)
}

/// The number of a material's maps that name a set of texture coordinates which `mesh` has.
pub(super) fn maps_with_named_set(material: &ufbx::Material, mesh: &ufbx::Mesh) -> usize {
    let images =
        slots(material).into_iter().filter_map(|(_, map)| texture_of(map)?.file_textures.first());
    images.filter(|image| set_named(mesh, &image.uv_set).is_some()).count()
}

/// The texture of a map, unless the artist has switched it off.
pub(super) fn texture_of(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_deref().filter(|_| map.texture_enabled)
}

/// The map for each slot. Of two for one slot, the first that has a texture counts.
fn slots(source: &ufbx::Material) -> [(TextureSlot, &MaterialMap); 13] {
    let ufbx::Material { fbx, pbr, features, .. } = source;
    let roughness =
        if features.pbr.enabled { TextureSlot::Roughness } else { TextureSlot::Shininess };
    [
        (TextureSlot::Diffuse, &pbr.base_color),
        (TextureSlot::Specular, &pbr.specular_color),
        (TextureSlot::Normal, &pbr.normal_map),
        (TextureSlot::Bump, &fbx.bump),
        (TextureSlot::Opacity, &pbr.opacity),
        (TextureSlot::Opacity, &fbx.transparency_color),
        (TextureSlot::Emissive, &pbr.emission_color),
        (TextureSlot::Ambient, &fbx.ambient_color),
        (roughness, &pbr.roughness),
        (TextureSlot::Shininess, &pbr.glossiness),
        (TextureSlot::Metallic, &pbr.metalness),
        (TextureSlot::Displacement, &pbr.displacement_map),
        (TextureSlot::Occlusion, &pbr.ambient_occlusion),
    ]
}

pub(super) struct Maps<'a> {
    referrer: Rc<Referrer>,
    /// The embedded images by path and content, so that materials share them.
    origins: BTreeMap<(&'a [u8], &'a [u8]), Origin>,
    /// The same by the content's address, which spares most maps a comparison of whole images.
    origins_by_address: HashMap<(&'a [u8], *const u8), Origin>,
    pub(super) requests: Vec<Request>,
}

impl<'a> Maps<'a> {
    pub(super) fn new(job: &Job) -> Self {
        Self {
            referrer: Referrer::model_of(job),
            origins: BTreeMap::new(),
            origins_by_address: HashMap::new(),
            requests: Vec::new(),
        }
    }

    /// Gives a material its textures and requests their images. `mesh` is one that has the material.
    pub(super) fn add(
        &mut self,
        material: &mut Material,
        source: &'a ufbx::Material,
        mesh: Option<&'a ufbx::Mesh>,
        job: &mut Job,
    ) -> Result<MeshMapping<'a>> {
        let mut maps: Vec<Map> = Vec::new();
        let mut named_sets = Vec::new();
        for (slot, map) in slots(source) {
            let layers = texture_of(map).map(|texture| &texture.file_textures);
            let Some(image) = layers.and_then(|layers| layers.first()) else { continue };
            if maps.iter().any(|map| map.texture.slot == slot) {
                continue;
            }
            if layers.is_some_and(|layers| layers.len() > 1) {
                let (slot, name) = (slot.name(), quoted(&material.name));
                let cause =
                    format!("of the {slot} map of material {name}, only the first layer is kept");
                job.warn(WarningKind::SkippedMaterial, Place::Whole, cause);
            }
            let path = path_of(image);
            let wrap = [image.wrap_u, image.wrap_v]
                .map(|mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
            let texture =
                Texture { wrap, ..Texture::new(slot, memory::text(&text::decode(path))?) };
            let set = mesh.and_then(|mesh| set_named(mesh, &image.uv_set));
            named_sets.extend(set);
            let placed = mapping::with_transform(texture.clone(), transform_of(image));
            maps.push(Map { texture: placed.unwrap_or(texture), set: set.unwrap_or(0) });

            let request = Request {
                material: source.element.typed_id as usize,
                slot,
                path: memory::copied(path)?,
                origin: self.origin_of(path, image)?,
                referrer: self.referrer.clone(),
                place: Place::Whole,
            };
            memory::push(&mut self.requests, request)?;
        }
        let mapping = mapping::plan(&mut maps, job.options.keep_texcoords);
        maps.into_iter().for_each(|map| mapping::give(material, map, &mapping, job));
        Ok(MeshMapping { mapping, mesh, is_first_named: named_sets.contains(&mapping.sets[0]) })
    }

    fn origin_of(&mut self, path: &'a [u8], image: &'a ufbx::Texture) -> Result<Origin> {
        if image.content.is_empty() {
            return Ok(Origin::Path);
        }
        let address = (path, image.content.as_ptr());
        if let Some(known) = self.origins_by_address.get(&address) {
            return Ok(known.clone());
        }
        let origin = match self.origins.entry((path, &image.content)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                let path = text::decode(path);
                let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
                let bytes = Bytes::from_owner(Temporary::from(memory::copied(&image.content[..])?));
                new.insert(Origin::embedded(name.into(), bytes)).clone()
            }
        };
        self.origins_by_address.insert(address, origin.clone());
        Ok(origin)
    }
}

/// The image's path as the file has it. It stays bytes, because older exporters write it in the
/// code page of the artist's computer.
fn path_of(image: &ufbx::Texture) -> &[u8] {
    let paths: [&[u8]; 2] = [&image.raw_relative_filename, &image.raw_absolute_filename];
    paths.into_iter().find(|path| !path.is_empty()).unwrap_or(image.element.name.as_bytes())
}

/// The texture's transform, for texture coordinates whose V runs downwards.
fn transform_of(image: &ufbx::Texture) -> Affine2 {
    let is_swapped = vector(image, "UVSwap").is_some_and(|flag| flag.x != 0.0);
    let own = if is_swapped { swapped_transform(image) } else { matrix(&image.texture_to_uv) };
    // The sine of half a turn is not quite 0.
    let [u, v] = [own.x_axis.xy(), own.y_axis.xy()]
        .map(|axis| Vec2::select(axis.abs().cmplt(Vec2::splat(1e-9)), Vec2::ZERO, axis));
    let upwards = Affine2::from_mat2_translation(Mat2::from_cols(u, v), own.w_axis.xy());
    let downwards = FLIP_V * upwards * FLIP_V;
    if image.has_uv_transform && downwards.is_finite() { downwards } else { Affine2::IDENTITY }
}

fn vector(image: &ufbx::Texture, property: &str) -> Option<Vec3> {
    let value = ufbx::find_prop(&image.element.props, property)?.value_vec4;
    Some(DVec3::new(value.x, value.y, value.z).as_vec3())
}

/// The transform of a texture that exchanges U and V. ufbx's own loses one of them.
fn swapped_transform(image: &ufbx::Texture) -> Mat4 {
    let or_zero = |property| vector(image, property).unwrap_or(Vec3::ZERO);
    let about = |pivot: &'static str, change: Mat4| {
        Mat4::from_translation(or_zero(pivot)) * change * Mat4::from_translation(-or_zero(pivot))
    };
    let scale = Mat4::from_scale(vector(image, "Scaling").unwrap_or(Vec3::ONE));
    let rotation = Mat4::from_rotation_z(or_zero("Rotation").z.to_radians());
    Mat4::from_cols(Vec4::Y, Vec4::X, Vec4::Z, Vec4::W)
        * Mat4::from_translation(or_zero("Translation"))
        * about("TextureRotationPivot", rotation)
        * about("TextureScalingPivot", scale)
}
