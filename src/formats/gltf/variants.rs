//! `KHR_materials_variants`: the names of the variants, and each primitive's material in them.

use super::document::unless_broken;
use super::json::{List, Object, Whole};
use super::schema::{Primitive, Root, VARIANTS};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::base::sets::DisjointSets;
use crate::formats::job::Job;
use crate::model::{VariantMaterial, VariantMaterials};
use std::sync::Arc;

pub(super) fn names(root: &Root, job: &mut Job) -> Result<Vec<String>> {
    let read = || {
        let all: Option<List<Object>> =
            Object::of_any(root.extensions).object(VARIANTS)?.field("variants")?;
        let mut names = Vec::new();
        for variant in all.unwrap_or_default().iter() {
            memory::push(&mut names, memory::text(&variant.text("name")?.unwrap_or_default())?)?;
        }
        Ok(names)
    };
    Ok(unless_broken(read(), VARIANTS, job)?.unwrap_or_default())
}

/// A primitive's material in each variant, as the file lists them. `count` is the number of variants.
fn choices(root: &Root, primitive: &Primitive, count: usize) -> Result<Vec<VariantMaterial>> {
    let mut choices = Vec::new();
    if count == 0 || primitive.extensions.is_none() {
        return Ok(choices);
    }
    let all: Option<List<Object>> =
        Object::of_any(primitive.extensions).object(VARIANTS)?.field("mappings")?;
    for mapping in all.unwrap_or_default().iter() {
        let Some(material) = mapping.field::<Whole>("material")? else { continue };
        root.materials.item(material, "materials")?;
        for &Whole(variant) in mapping.field::<List<Whole>>("variants")?.unwrap_or_default().iter()
        {
            if variant >= count {
                let cause = format!("variants[{variant}] does not exist; there are {count}");
                return Err(Error::malformed(cause));
            }
            let choice = VariantMaterial { variant: variant as u32, material: material.0 as u32 };
            memory::push(&mut choices, choice)?;
        }
    }
    Ok(choices)
}

/// A primitive's [`choices`] in the order of the variants, with one for each variant at most.
pub(super) fn materials(
    root: &Root,
    primitive: &Primitive,
    count: usize,
    job: &mut Job,
) -> Result<VariantMaterials> {
    let read = choices(root, primitive, count);
    let mut choices = unless_broken(read, "a mesh's list of variants", job)?.unwrap_or_default();
    choices.order_by_key(|choice| choice.variant as usize);
    choices.dedup_by_key(|choice| choice.variant);
    Ok((!choices.is_empty()).then(|| Arc::new(choices)))
}

/// The material whose maps decide a primitive's texture coordinates: its usual one, or else that of
/// its first variant. `count` is the number of variants.
pub(super) fn leading_material(root: &Root, primitive: &Primitive, count: usize) -> Option<usize> {
    let usual = primitive.material.map(|material| material.0);
    usual.filter(|&material| material < root.materials.len()).or_else(|| {
        let first = *choices(root, primitive, count).ok()?.first()?;
        Some(first.material as usize)
    })
}

/// A material in its family: the materials that variants may give to the same mesh. `head` is the
/// material that stands for the family, and is some primitive's leading one.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) head: usize,
    pub(super) material: usize,
}

/// Every material, family by family, with the head of each family first. `count` is the number of
/// variants. Without any, each material is a family of its own.
pub(super) fn families(root: &Root, count: usize) -> Result<Temporary<Member>> {
    let (total, mut sets) = (root.materials.len(), DisjointSets::new(root.materials.len())?);
    for primitive in root.meshes.iter().flat_map(|mesh| mesh.primitives.iter()) {
        let Some(leading) = leading_material(root, primitive, count) else { continue };
        // A broken list gets its warning when its mesh is read.
        for choice in choices(root, primitive, count).unwrap_or_default() {
            sets.join(leading, choice.material as usize);
        }
    }
    let members = (0..total).map(|material| Member { head: sets.head_of(material), material });
    let mut members = members.gather_temporary()?;
    members.order_by_key(|member| 2 * member.head + usize::from(member.material != member.head));
    Ok(members)
}
