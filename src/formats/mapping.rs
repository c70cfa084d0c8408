//! Fits the ways in which a material's maps lie on a mesh into the two sets of texture coordinates,
//! the scale and the offset that a model has for that.

use super::job::Job;
use crate::base::error::{Place, quoted};
use crate::base::warning::WarningKind;
use crate::model::{Material, Texture};
use glam::Affine2;

/// How a material's meshes get their two sets of texture coordinates.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mapping {
    /// The file's number of each set.
    pub(super) sets: [usize; 2],
    /// A transform with a rotation, which a texture cannot hold, goes into the first set.
    pub(super) turn: Option<Affine2>,
}

impl Mapping {
    pub(super) const PLAIN: Self = Self { sets: [0, 1], turn: None };
}

/// Where one map lies: the file's set of texture coordinates, and what is done to them.
pub(super) struct Lookup {
    pub(super) set: usize,
    pub(super) transform: Affine2,
}

/// Takes the maps of one material, from the most important on.
#[derive(Default)]
pub(super) struct Mapper {
    sets: Vec<usize>,
    turn: Option<Affine2>,
}

impl Mapper {
    pub(super) fn add(
        &mut self,
        material: &mut Material,
        mut texture: Texture,
        Lookup { set, transform }: Lookup,
        job: &mut Job,
    ) {
        let [[scale_u, shear_v], [shear_u, scale_v]] = transform.matrix2.to_cols_array_2d();
        let is_turned = shear_u != 0.0 || shear_v != 0.0;
        if self.sets.is_empty() && is_turned {
            self.turn = Some(transform);
        }
        if !self.sets.contains(&set) {
            self.sets.push(set);
        }
        let is_kept = if set == self.sets[0] && self.turn.is_some() {
            self.turn == Some(transform)
        } else {
            texture.scale = if is_turned {
                [transform.x_axis.length(), transform.y_axis.length()]
            } else {
                [scale_u, scale_v]
            };
            texture.offset = transform.translation.into();
            !is_turned && self.sets.iter().take(2).any(|&own| own == set)
        };
        if !is_kept {
            let cause = format!(
                "the {} map of material {} lies differently from its others, in a way that is not kept",
                texture.slot.name(),
                quoted(&material.name)
            );
            job.warn(WarningKind::SkippedMaterial, Place::Whole, cause);
        }
        texture.texcoord = (set != self.sets[0]).into();
        material.set_texture(texture);
    }

    pub(super) fn finish(self) -> Mapping {
        let first = self.sets.first().copied().unwrap_or(0);
        let second = self.sets.get(1).copied().unwrap_or((first == 0).into());
        Mapping { sets: [first, second], turn: self.turn }
    }
}
