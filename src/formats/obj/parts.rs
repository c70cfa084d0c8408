//! Follows `o`, `g` and `usemtl`, and decides which mesh an element belongs to.

use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::model::{Mesh, Primitive};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::BuildHasher;
use std::ops::Range;

/// A mesh to be. Some files have a group for every few faces, so a part is small, and its names are
/// places in one list.
struct Part {
    object: Range<u32>,
    group: Range<u32>,
    identity: Identity,
}

/// With the name of its group, this tells one part from another.
#[derive(Clone, Copy, PartialEq, Hash)]
struct Identity {
    /// Objects are numbered, because two may share a name and stay apart.
    object: u32,
    material: Option<u32>,
    primitive: Primitive,
}

#[derive(Default)]
pub(super) struct Parts {
    /// The parts, in order of first use.
    all: Temporary<Part>,
    /// The UTF-8 of their names.
    names: Temporary<u8>,
    /// Places in `all`, by the hash of a part's identity and group.
    numbers: HashTable<u32>,
    hasher: RandomState,
    /// The material names that elements use, each with the line of its `usemtl`.
    pub(super) materials: Vec<(String, u64)>,
    material_numbers: HashMap<Vec<u8>, u32>,
    /// The rest of each `mtllib` line, with its line.
    pub(super) libraries: Vec<(Vec<u8>, u64)>,
    current: Current,
}

/// What the latest `o`, `g` and `usemtl` lines have said. The names are UTF-8.
#[derive(Default)]
struct Current {
    object: Vec<u8>,
    object_number: u32,
    /// Where the object's name is in the list of names, once a part has needed it.
    stored_object: Option<Range<u32>>,
    group: Vec<u8>,
    group_is_used: bool,
    /// Empty for no material.
    material: Vec<u8>,
    material_line: u64,
    /// The part for each primitive, once an element has asked.
    parts: [Option<u32>; 3],
}

impl Parts {
    pub(super) fn set_object(&mut self, name: &[u8]) {
        let current = &mut self.current;
        // A group that is named just before its object belongs to it.
        if current.group_is_used {
            current.group.clear();
        }
        name.clone_into(&mut current.object);
        current.object_number = current.object_number.wrapping_add(1);
        current.stored_object = None;
        current.parts = [None; 3];
    }

    pub(super) fn set_group(&mut self, name: &[u8]) {
        name.clone_into(&mut self.current.group);
        self.current.group_is_used = false;
        self.current.parts = [None; 3];
    }

    /// An empty name stands for no material.
    pub(super) fn set_material(&mut self, name: &[u8], line: u64) {
        name.clone_into(&mut self.current.material);
        self.current.material_line = line;
        self.current.parts = [None; 3];
    }

    /// The part that the next element belongs to. A file that returns to a group and material adds
    /// to the part that they already have.
    #[inline]
    pub(super) fn number_for(&mut self, primitive: Primitive) -> Result<u32> {
        match self.current.parts[primitive as usize] {
            Some(number) => Ok(number),
            None => self.find_or_add(primitive),
        }
    }

    fn find_or_add(&mut self, primitive: Primitive) -> Result<u32> {
        let material = self.material_number()?;
        let identity = Identity { object: self.current.object_number, material, primitive };
        let group = self.current.group.as_slice();
        let hash = self.hasher.hash_one((identity, group));
        let found = self.numbers.find(hash, |&number| {
            let part = &self.all[number as usize];
            part.identity == identity && name_at(&self.names, &part.group) == group
        });
        let number = match found {
            Some(&number) => number,
            None => self.add(identity, hash)?,
        };
        self.current.group_is_used = true;
        self.current.parts[primitive as usize] = Some(number);
        Ok(number)
    }

    fn add(&mut self, identity: Identity, hash: u64) -> Result<u32> {
        let Self { all, names, numbers, hasher, current, .. } = self;
        let object = match current.stored_object.clone() {
            Some(stored) => stored,
            None => store_name(names, &current.object)?,
        };
        current.stored_object = Some(object.clone());
        let group = store_name(names, &current.group)?;
        let number = all.len() as u32;
        memory::push(all, Part { object, group, identity })?;
        let hash_of = |&number: &u32| {
            let part = &all[number as usize];
            hasher.hash_one((part.identity, name_at(names, &part.group)))
        };
        numbers.try_reserve(1, hash_of).map_err(|_| Error::out_of_memory())?;
        numbers.insert_unique(hash, number, hash_of);
        Ok(number)
    }

    fn material_number(&mut self) -> Result<Option<u32>> {
        let name = &self.current.material;
        if name.is_empty() {
            return Ok(None);
        }
        if let Some(&number) = self.material_numbers.get(name) {
            return Ok(Some(number));
        }
        let number = self.materials.len() as u32;
        self.material_numbers.try_reserve(1)?;
        self.material_numbers.insert(name.clone(), number);
        memory::push(&mut self.materials, (text(name)?, self.current.material_line))?;
        Ok(Some(number))
    }

    pub(super) fn count(&self) -> usize {
        self.all.len()
    }

    /// A part's mesh, still without its range and its bounds.
    pub(super) fn mesh(&self, number: u32) -> Result<Mesh> {
        let Part { object, group, identity } = &self.all[number as usize];
        let text = |place| text(name_at(&self.names, place));
        Ok(Mesh {
            name: text(if group.is_empty() { object } else { group })?,
            object: text(object)?,
            material: identity.material.map(|material| material as usize),
            ..Mesh::new(identity.primitive, 0..0)
        })
    }
}

fn text(name: &[u8]) -> Result<String> {
    memory::text(&String::from_utf8_lossy(name))
}

fn name_at<'a>(names: &'a [u8], place: &Range<u32>) -> &'a [u8] {
    &names[place.start as usize..place.end as usize]
}

fn store_name(names: &mut Vec<u8>, name: &[u8]) -> Result<Range<u32>> {
    let start = names.len() as u32;
    let end = u32::try_from(names.len() + name.len())
        .map_err(|_| Error::too_large("the names of its groups take more than 4 GiB"))?;
    memory::reserve(names, name.len(), 0)?;
    names.extend_from_slice(name);
    Ok(start..end)
}
