//! Follows `o`, `g` and `usemtl`, and decides which mesh an element belongs to.

use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Mesh, Primitive};
use foldhash::HashMap;

/// An object's number, a group, a material's number and a primitive.
type Identity = (usize, String, Option<usize>, Primitive);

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
    material_numbers: HashMap<String, usize>,
    numbers: HashMap<Identity, usize>,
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
        // The mesh keeps a copy of both names, however long they are.
        memory::count(&*self.object)?;
        memory::count(&*self.group)?;
        memory::reserve(&mut self.meshes, 1, 0)?;
        memory::reserve(&mut self.materials, 1, 0)?;
        self.numbers.try_reserve(1)?;
        self.material_numbers.try_reserve(1)?;
        let material = self.material.as_ref().map(|used| {
            self.material_numbers.get(&used.0).copied().unwrap_or_else(|| {
                self.material_numbers.insert(used.0.clone(), self.materials.len());
                self.materials.push(used.clone());
                self.materials.len() - 1
            })
        });
        let identity = (self.object_count, self.group.clone(), material, primitive);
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
