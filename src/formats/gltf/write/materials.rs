//! Materials as metallic and roughness.

use super::builder::Builder;
use super::extras;
use super::images::{Images, Need, Recipe, Source};
use crate::base::error::{Result, quoted};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::formats::gltf::layers::{LAYERS, Layer};
use crate::formats::gltf::schema::VARIANTS;
use crate::model::{
    AlphaMode, AttributeId, Channel, ColorSpace, Material, Mesh, Model, Texture, TextureSlot, Wrap,
};
use serde_json::{Value, json};
use std::collections::BTreeSet;

struct Writer<'a, 'b> {
    file: &'b mut Builder<'a>,
    images: Images<'a>,
    ignores_opacity: bool,
    /// Whether the materials come from glTF, so that each value means what it does there.
    is_strict: bool,
}

pub(super) fn write<'a>(
    model: &'a Model,
    file: &mut Builder<'a>,
    output: &mut Output,
) -> Result<()> {
    let ignores_opacity = model.look.opacity_is_meaningless();
    let (images, is_strict) = (Images::new(&model.look.images), model.look.conventions.is_strict);
    let mut writer = Writer { file, images, ignores_opacity, is_strict };
    let blended: BTreeSet<_> = model.meshes_with_vertex_alpha().map(|mesh| mesh.material).collect();
    for (number, material) in model.look.materials.iter().enumerate() {
        let mut material = writer.with_writable_maps(material, output)?;
        // glTF ignores the alpha of vertex colours unless their material blends.
        if material.alpha_mode == AlphaMode::Opaque && blended.contains(&Some(number)) {
            material.alpha_mode = AlphaMode::Blend;
        }
        warn_of_losses(&material, output);
        material.convert_colors(model.color_space(), ColorSpace::Linear);
        if !model.layout().provides(AttributeId::TANGENT) {
            do_without_tangents(&mut material, output);
        }
        let mut written = writer.material(&material)?;
        // glTF allows an unlit material no extension that shades.
        for layer in LAYERS.iter().filter(|_| !material.unlit) {
            writer.add_layer(layer, &mut material.clone(), &mut written)?;
        }
        extras::add(material.extras.as_ref(), &mut written, output)?;
        writer.file.list("materials").push(&written)?;
    }
    Ok(())
}

/// If a mesh with see-through vertex colours has no material that could blend, gives the meshes
/// without a material a white one.
pub(super) fn add_material_for_vertex_alpha(model: &mut Model) -> Result<()> {
    if model.meshes_with_vertex_alpha().any(|mesh| mesh.material.is_none()) {
        let materials = &mut model.look.materials;
        let added = materials.len();
        memory::push(materials, Material { diffuse: [1.0; 3], ..Material::named(String::new()) })?;
        for mesh in &mut model.geometry.meshes {
            mesh.material.get_or_insert(added);
        }
    }
    Ok(())
}

/// Warns of what a material's metalness, roughness and packed maps cannot show.
fn warn_of_losses(material: &Material, output: &mut Output) {
    use TextureSlot::*;
    /// Up to here a specular colour is much like that of any glTF material that is no metal.
    const FAINT_SPECULAR: f32 = 0.1;
    let name = quoted(&material.name);
    let has_specular = material.specular.iter().any(|&channel| channel > FAINT_SPECULAR);
    if has_specular && material.is_literal() && !material.is_physical() && !material.unlit {
        let cause = format!("the specular colour of material {name} is not written");
        output.warn(WarningKind::SkippedMaterial, cause);
    }
    for pair in [
        material.texture(Diffuse).zip(material.separate_opacity_map()),
        material.texture(Roughness).zip(material.texture(Metallic)),
    ] {
        let place = |map: &Texture| (map.transform(), map.texcoord, map.wrap);
        if let Some((first, second)) = pair.filter(|(first, second)| place(first) != place(second))
        {
            let (first, second) = (first.slot.name(), second.slot.name());
            let cause = format!(
                "the {second} map of material {name} is packed with its {first} map, and now lies on the mesh as that one does"
            );
            output.warn(WarningKind::Approximated, cause);
        }
    }
}

/// The materials that a mesh can have: its own, and those of its variants.
pub(super) fn of_mesh<'a>(
    model: &'a Model,
    mesh: &'a Mesh,
) -> impl Iterator<Item = &'a Material> + Clone {
    let of_variants = mesh.variant_materials().iter().map(|choice| choice.material as usize);
    mesh.material.into_iter().chain(of_variants).map(|number| &model.materials()[number])
}

/// Adds the names of the variants to the document's own fields.
pub(super) fn write_variants(model: &Model, fields: &mut Value, file: &mut Builder) {
    if !model.variant_names().is_empty() {
        let named: Value = model.variant_names().iter().map(|name| json!({"name": name})).collect();
        file.use_extension(VARIANTS);
        fields["extensions"][VARIANTS] = json!({"variants": named});
    }
}

/// glTF allows anisotropy and a clear coat's normal map only with tangents, or with a normal map from
/// whose coordinates a viewer can make them.
fn do_without_tangents(material: &mut Material, output: &mut Output) {
    use TextureSlot::*;
    if material.texture(Normal).or(material.texture(Bump)).is_some() {
        return;
    }
    if let Some(coat) = material.texture(ClearcoatNormal) {
        // With no strength it leaves the surface as it is.
        material.textures.push(Texture { slot: Normal, strength: 0.0, ..coat.clone() });
        return;
    }
    if material.anisotropy > 0.0 {
        let name = quoted(&material.name);
        let cause = format!("the anisotropy of material {name} is not written: it needs tangents");
        output.warn(WarningKind::SkippedMaterial, cause);
    }
    (material.anisotropy, material.anisotropy_rotation) = (0.0, 0.0);
    material.textures.retain(|map| map.slot != Anisotropy);
}

/// Whether roughness and metalness are the green and blue of one image, as glTF wants them.
fn is_packed(material: &Material) -> bool {
    let maps =
        material.texture(TextureSlot::Roughness).zip(material.texture(TextureSlot::Metallic));
    maps.is_some_and(|(rough, metal)| {
        rough.image == metal.image
            && [rough.channel, metal.channel] == [Channel::Green, Channel::Blue]
    })
}

/// Whether a map has its value in the channel that glTF reads.
fn is_in_place(map: &Texture, wanted: Channel) -> bool {
    wanted == Channel::Unspecified || map.channel == wanted
}

/// Whether an occlusion map has its value where glTF reads it.
fn is_read_as_red(map: &Texture) -> bool {
    matches!(map.channel, Channel::Unspecified | Channel::Red)
}

/// What writing must know of the image in a slot, or `None` if glTF has no place for it.
fn need_of(slot: TextureSlot, material: &Material) -> Option<Need> {
    use TextureSlot::*;
    match slot {
        Diffuse if material.separate_opacity_map().is_some() => Some(Need::Pixels),
        Diffuse | Opacity if material.separate_opacity_map().is_none() => {
            Some(if material.stated_alpha_mode.is_some() { Need::File } else { Need::Alpha })
        }
        Roughness | Metallic if is_packed(material) => Some(Need::File),
        Opacity | Roughness | Metallic | Bump => Some(Need::Pixels),
        Occlusion if !is_read_as_red(material.texture(slot)?) => Some(Need::Pixels),
        Normal | Emissive | Occlusion => Some(Need::File),
        _ if material.unlit => None,
        _ => {
            let map = LAYERS.iter().flat_map(|layer| layer.maps).find(|map| map.slot == slot)?;
            let is_in_place = is_in_place(material.texture(slot)?, map.channel);
            Some(if is_in_place { Need::File } else { Need::Pixels })
        }
    }
}

impl Writer<'_, '_> {
    /// The material with only the maps that will be written, and the alpha mode that they call for.
    fn with_writable_maps(&mut self, material: &Material, output: &mut Output) -> Result<Material> {
        let mut kept = Material { textures: Vec::new(), ..material.clone() };
        for map in &material.textures {
            let is_bump = map.slot == TextureSlot::Bump;
            let is_writable = match map.image.zip(need_of(map.slot, material)) {
                _ if is_bump && kept.texture(TextureSlot::Normal).is_some() => false,
                Some((image, need)) => {
                    self.images.inspect(image, need, output)?
                        && (!is_bump || self.images.inspected[image].looks_like_normal_map())
                }
                None => false,
            };
            if is_writable {
                kept.textures.push(map.clone());
            } else {
                let (slot, name) = (map.slot.name(), quoted(&material.name));
                output.warn(
                    WarningKind::SkippedMaterial,
                    format!("the {slot} map of material {name} is not written"),
                );
            }
        }
        kept.alpha_mode = kept.fitting_alpha_mode(&self.images.inspected, self.ignores_opacity);
        Ok(kept)
    }

    fn material(&mut self, material: &Material) -> Result<Value> {
        use TextureSlot::*;
        let map = |slot| material.texture(slot).and_then(|map| Some((map, map.image?)));
        let normal = map(Normal).or(map(Bump));
        let opacity = material.separate_opacity_map().and_then(|_| map(Opacity));
        let tint = |color: [f32; 3], slot| {
            let is_unset = color == [0.0; 3] && !material.is_literal() && map(slot).is_some();
            if is_unset { [1.0; 3] } else { color }
        };
        let factor = |value: Option<f32>, slot, otherwise| {
            value.or(map(slot).map(|_| 1.0)).unwrap_or(otherwise).clamp(0.0, 1.0)
        };
        let [red, green, blue] =
            tint(material.diffuse, Diffuse).map(|channel| channel.clamp(0.0, 1.0));
        let alpha = if self.ignores_opacity { 1.0 } else { material.opacity };
        let roughness_of_shininess = (2.0 / (material.shininess.max(0.0) + 2.0)).powf(0.25);
        let mut pbr = json!({
            "baseColorFactor": [red, green, blue, alpha],
            "metallicFactor": factor(material.metallic, Metallic, 0.0),
            "roughnessFactor": factor(material.roughness, Roughness, roughness_of_shininess),
        });
        if let Some((first, _)) = map(Diffuse).or(opacity) {
            let mut recipe =
                map(Diffuse).map_or(Recipe::default(), |(_, image)| Recipe::whole(image));
            if let Some((map, image)) = opacity {
                let channel = map.opacity_channel(&self.images.inspected[image]);
                recipe.opacity = Some(Source { image, channel });
            }
            pbr["baseColorTexture"] = self.reference(first, recipe)?;
        }
        if let Some((first, image)) = map(Roughness).or(map(Metallic)) {
            let source =
                |slot| map(slot).map(|(map, image)| Source { image, channel: map.channel });
            let recipe = if is_packed(material) {
                Recipe::whole(image)
            } else {
                Recipe::of([None, source(Roughness), source(Metallic), None])
            };
            pbr["metallicRoughnessTexture"] = self.reference(first, recipe)?;
        }

        let emissive = tint(material.emissive, Emissive);
        let strength = emissive.into_iter().fold(1.0, f32::max);
        let mut written = json!({
            "name": material.name,
            "pbrMetallicRoughness": pbr,
            "emissiveFactor": emissive.map(|channel| (channel / strength).max(0.0)),
            "doubleSided": material.double_sided,
        });
        match material.alpha_mode {
            AlphaMode::Opaque => {}
            AlphaMode::Mask => {
                written["alphaMode"] = json!("MASK");
                written["alphaCutoff"] = json!(material.alpha_cutoff.max(0.0));
            }
            _ => written["alphaMode"] = json!("BLEND"),
        }
        for (key, found) in [
            ("normalTexture", normal),
            ("emissiveTexture", map(Emissive)),
            ("occlusionTexture", map(Occlusion)),
        ] {
            let Some((map, image)) = found else { continue };
            let recipe = if map.slot == Occlusion && !is_read_as_red(map) {
                Recipe::of([Some(Source { image, channel: map.channel }), None, None, None])
            } else {
                Recipe::whole(image)
            };
            written[key] = self.reference(map, recipe)?;
            match map.slot {
                Normal | Bump => written[key]["scale"] = json!(map.strength),
                Occlusion => written[key]["strength"] = json!(map.strength.clamp(0.0, 1.0)),
                _ => {}
            }
        }
        // Other formats give an index of 1, or none, to what glTF shades with its usual 1.5.
        let index = material.refractive_index;
        let is_stated = index > 1.0 || self.is_strict && (index == 0.0 || index == 1.0);
        let has_index = material.is_physical() && !material.unlit && is_stated && index != 1.5;
        let extensions = [
            ("KHR_materials_ior", has_index, json!({"ior": index})),
            ("KHR_materials_unlit", material.unlit, json!({})),
            (
                "KHR_materials_emissive_strength",
                strength > 1.0 && !material.unlit,
                json!({"emissiveStrength": strength}),
            ),
        ];
        for (name, is_needed, value) in extensions {
            if is_needed {
                self.file.use_extension(name);
                written["extensions"][name] = value;
            }
        }
        Ok(written)
    }

    /// Writes a layer's extension, if the material has a map of it or a value that is not the default.
    fn add_layer(
        &mut self,
        layer: &Layer,
        material: &mut Material,
        written: &mut Value,
    ) -> Result<()> {
        let (mut fields, mut default) = (json!({}), Material::named(String::new()));
        for value in layer.values {
            let [least, most] = value.range;
            let numbers = (value.place)(material).iter();
            let numbers: Vec<_> =
                numbers.map(|number| (number * value.unit).clamp(least, most)).collect();
            if numbers != (value.place)(&mut default) {
                fields[value.field] =
                    if let [number] = numbers[..] { json!(number) } else { json!(numbers) };
            }
        }
        for wanted in layer.maps {
            let Some(map) = material.texture(wanted.slot) else { continue };
            let Some(image) = map.image else { continue };
            let source = Some(Source { image, channel: map.channel });
            let recipe = if is_in_place(map, wanted.channel) {
                Recipe::whole(image)
            } else {
                Recipe::of([source; 4])
            };
            fields[wanted.field] = self.reference(map, recipe)?;
            if map.slot == TextureSlot::ClearcoatNormal {
                fields[wanted.field]["scale"] = json!(map.strength);
            }
        }
        if fields != json!({}) {
            self.file.use_extension(layer.extension);
            written["extensions"][layer.extension] = fields;
        }
        Ok(())
    }

    /// Writes a map's image, sampler and texture, and returns the JSON by which a material names
    /// it.
    fn reference(&mut self, map: &Texture, recipe: Recipe) -> Result<Value> {
        let image = self.images.write(recipe, self.file)?;
        let [across, down] = map.wrap.map(Wrap::gl_enum);
        let filter = if map.nearest { gl::NEAREST } else { gl::LINEAR };
        let mut sampler = json!({"wrapS": across, "wrapT": down, "magFilter": filter});
        sampler["minFilter"] = json!(map.min_filter.gl_enum());
        let sampler = self.file.list("samplers").push(&sampler)?;
        let index =
            self.file.list("textures").push(&json!({"source": image, "sampler": sampler}))?;
        let mut reference = json!({"index": index, "texCoord": map.texcoord});
        if map.is_transformed() {
            self.file.use_extension("KHR_texture_transform");
            reference["extensions"]["KHR_texture_transform"] =
                json!({"scale": map.scale, "rotation": map.rotation, "offset": map.offset});
        }
        Ok(reference)
    }
}
