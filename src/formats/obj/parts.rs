//! Follows `o`, `g` and `usemtl`, and decides which mesh an element belongs to.

use crate::error::Result;
use crate::memory;
use crate::model::{Mesh, Primitive};
use foldhash::HashMap;

/// Names with their numbers, in order of first use.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    fn number(&mut self, name: &str) -> usize {
        let next = self.0.len();
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.to_owned()).or_insert(next))
    }
}

#[derive(Default)]
pub(super) struct Parts {
    /// In order of first use, without their ranges.
    pub(super) meshes: Vec<Mesh>,
    /// The names that elements use, each with the line of its `usemtl`.
    pub(super) materials: Vec<(String, u64)>,
    /// The rest of each `mtllib` line, with its line.
    pub(super) libraries: Vec<(Vec<u8>, u64)>,
    object: String,
    /// Objects may share a name and stay apart.
    object_count: usize,
    group: String,
    group_is_used: bool,
    material: Option<(String, u64)>,
    group_names: Names,
    material_names: Names,
    numbers: HashMap<(usize, usize, Option<usize>, Primitive), usize>,
    /// The mesh in force, by primitive, once an element has asked.
    current: [Option<usize>; 3],
}

impl Parts {
    pub(super) fn set_object(&mut self, name: String) {
        // A group that is named just before its object belongs to it.
        if self.group_is_used {
            self.group.clear();
        }
        self.object = name;
        self.object_count += 1;
        self.current = [None; 3];
    }

    pub(super) fn set_group(&mut self, name: String) {
        self.group = name;
        self.group_is_used = false;
        self.current = [None; 3];
    }

    pub(super) fn set_material(&mut self, name: Option<String>, line: u64) {
        self.material = name.map(|name| (name, line));
        self.current = [None; 3];
    }

    /// A file that returns to a group and material adds to the mesh that they already have.
    pub(super) fn mesh(&mut self, primitive: Primitive) -> Result<usize> {
        if let Some(number) = self.current[primitive as usize] {
            return Ok(number);
        }
        let material_name = self.material.as_ref().map_or(0, |it| it.0.len());
        memory::charge::<u8>(2 * self.object.len() + self.group.len() + material_name)?;
        memory::reserve(&mut self.meshes, 1, 0)?;
        memory::reserve(&mut self.materials, 1, 0)?;
        self.numbers.try_reserve(1)?;
        self.group_names.0.try_reserve(1)?;
        self.material_names.0.try_reserve(1)?;
        let material = self.material.as_ref().map(|used| {
            let number = self.material_names.number(&used.0);
            if number == self.materials.len() {
                self.materials.push(used.clone());
            }
            number
        });
        let identity =
            (self.object_count, self.group_names.number(&self.group), material, primitive);
        let number = *self.numbers.entry(identity).or_insert_with(|| {
            self.meshes.push(Mesh {
                name: if self.group.is_empty() { &self.object } else { &self.group }.clone(),
                object: self.object.clone(),
                material,
                ..Mesh::new(primitive, 0..0)
            });
            self.meshes.len() - 1
        });
        self.group_is_used = true;
        self.current[primitive as usize] = Some(number);
        Ok(number)
    }
}
