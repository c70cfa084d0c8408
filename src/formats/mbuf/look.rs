//! Converts between a model's look and the MATL and LOOK chunks.

use super::records::Record;
use super::v1;
use crate::base::error::{Error, Result};
use crate::model::{
    ColorSpace, Conventions, Material, MinFilter, Model, Optics, Texture, TextureSlot,
};
use std::sync::Arc;

/// Whether a texture has a slot that the MATL chunk lacks, so that it is stored in the LOOK chunk.
fn is_further(texture: &Texture) -> bool {
    texture.slot as u8 > v1::TextureSlot::LAST
}

pub(super) fn describe_materials(model: &Model) -> Vec<v1::Material> {
    let describe = |material: &Material| {
        let mut record = v1::Material::of(material);
        record.textures.truncate(material.textures.partition_point(|texture| !is_further(texture)));
        record
    };
    model.materials().iter().map(describe).collect()
}

/// The conventions of a file without a LOOK chunk. Of the formats that meshbuf 1.0 read, only glTF
/// states alpha modes, so a stated mode means glTF's conventions.
pub(super) fn implied_conventions(materials: &[Material]) -> Conventions {
    if materials.iter().any(Material::is_literal) {
        Conventions::GLTF
    } else {
        Conventions::default()
    }
}

/// The LOOK chunk for a model, or `None` if the model needs none.
pub(super) fn describe(model: &Model) -> Option<v1::LookChunk> {
    let needs_notes = |material: &Material| {
        let is_plain = |texture: &Texture| {
            !is_further(texture)
                && texture.rotation == 0.0
                && texture.min_filter == MinFilter::default()
        };
        material.optics != Optics::default() || !material.textures.iter().all(is_plain)
    };
    let (look, has_notes) = (&model.look, model.materials().iter().any(needs_notes));
    if !has_notes
        && look.variants.is_empty()
        && look.conventions == implied_conventions(&look.materials)
    {
        return None;
    }
    let meshes = model.meshes().iter().filter(|_| !look.variants.is_empty());
    Some(v1::LookChunk {
        are_material_colors_linear: look.conventions.material_colors == ColorSpace::Linear,
        are_vertex_colors_linear: look.conventions.vertex_colors == ColorSpace::Linear,
        is_strict: look.conventions.is_strict,
        materials: look.materials.iter().filter(|_| has_notes).map(notes_of).collect(),
        variants: look.variants.clone(),
        variant_materials: meshes
            .map(|mesh| mesh.variant_materials().iter().map(Record::of).collect())
            .collect(),
    })
}

fn notes_of(material: &Material) -> v1::MaterialNotes {
    let notes = |texture: &Texture| v1::TextureNotes {
        rotation: texture.rotation,
        min_filter: texture.min_filter.gl_enum(),
    };
    let whole = |texture: &Texture| v1::FurtherTexture {
        slot: texture.slot as u8,
        texture: Record::of(texture),
        notes: notes(texture),
    };
    v1::MaterialNotes {
        optics: Record::of(&material.optics),
        textures: material
            .textures
            .iter()
            .filter(|texture| !is_further(texture))
            .map(notes)
            .collect(),
        further: material
            .textures
            .iter()
            .filter(|texture| is_further(texture))
            .map(whole)
            .collect(),
    }
}

/// Applies a LOOK chunk to a model that already has its meshes and materials.
pub(super) fn apply(chunk: v1::LookChunk, model: &mut Model) -> Result<()> {
    let (look, meshes) = (&mut model.look, &mut model.geometry.meshes);
    if ![0, look.materials.len()].contains(&chunk.materials.len())
        || ![0, meshes.len()].contains(&chunk.variant_materials.len())
    {
        return Err(Error::malformed("the number of meshes or materials is not the model's"));
    }
    let space = |is_linear| if is_linear { ColorSpace::Linear } else { ColorSpace::Srgb };
    look.conventions = Conventions {
        material_colors: space(chunk.are_material_colors_linear),
        vertex_colors: space(chunk.are_vertex_colors_linear),
        is_strict: chunk.is_strict,
    };
    for (material, notes) in look.materials.iter_mut().zip(chunk.materials) {
        apply_notes(notes, material)?;
    }
    look.variants = chunk.variants;
    for (mesh, choices) in meshes.iter_mut().zip(chunk.variant_materials) {
        let choices: Vec<_> = choices.to_live()?;
        mesh.variants = (!choices.is_empty()).then(|| Arc::new(choices));
    }
    Ok(())
}

fn apply_notes(notes: v1::MaterialNotes, material: &mut Material) -> Result<()> {
    let apply = |notes: &v1::TextureNotes, texture: &mut Texture| {
        let filter = MinFilter::from_gl_enum(notes.min_filter);
        texture.min_filter = filter.ok_or_else(|| Error::malformed("a filter is unknown"))?;
        texture.rotation = notes.rotation;
        Ok::<_, Error>(())
    };
    if notes.textures.len() != material.textures.len() {
        return Err(Error::malformed("the number of a material's textures is not that in MATL"));
    }
    for (texture, notes) in material.textures.iter_mut().zip(&notes.textures) {
        apply(notes, texture)?;
    }
    for further in notes.further {
        let slot = TextureSlot::with_number(further.slot.into());
        let slot = slot.ok_or_else(|| Error::malformed("a texture's slot is unknown"))?;
        let mut texture = Texture { slot, ..further.texture.to_live()? };
        apply(&further.notes, &mut texture)?;
        material.set_texture(texture);
    }
    material.optics = notes.optics.to_live()?;
    Ok(())
}
