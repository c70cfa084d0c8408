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
    object_name: Range<u32>,
    identity: Identity,
}

/// What tells one part from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    /// Objects are numbered, because two may share a name and stay apart.
    object: u32,
    group: u32,
    material: Option<u32>,
    primitive: Primitive,
}

struct Group {
    name: Range<u32>,
    /// Most groups have one part, which is then found without a second search.
    first_part: Option<u32>,
}

#[derive(Default)]
pub(super) struct Parts {
    /// The parts, in order of first use.
    all: Temporary<Part>,
    /// The numbers of the parts that are not the first of their group.
    later_parts: HashMap<Identity, u32>,
    groups: Temporary<Group>,
    /// Places in `groups`, by the hash of a group's name.
    group_numbers: HashTable<u32>,
    hasher: RandomState,
    /// The UTF-8 of the names of objects and groups.
    names: Temporary<u8>,
    /// The material names that elements use, each with the line of its `usemtl`.
    pub(super) materials: Vec<(String, u64)>,
    material_numbers: HashMap<Vec<u8>, u32>,
    /// The rest of each `mtllib` line, with its line.
    pub(super) libraries: Vec<(Vec<u8>, u64)>,
    current: Current,
}

/// What the latest `o`, `g` and `usemtl` lines have said. The names are UTF-8. Each is looked up once,
/// when an element first needs it.
#[derive(Default)]
struct Current {
    object: Vec<u8>,
    object_number: u32,
    stored_object: Option<Range<u32>>,
    group: Vec<u8>,
    group_number: Option<u32>,
    /// Empty for no material.
    material: Vec<u8>,
    material_number: Option<u32>,
    material_line: u64,
    /// The part for each primitive, once an element has asked.
    parts: [Option<u32>; 3],
}

impl Parts {
    pub(super) fn set_object(&mut self, name: &[u8]) {
        // A group that is named just before its object, and so is still unused, belongs to it.
        if self.current.group_number.is_some() {
            self.set_group(b"");
        }
        let current = &mut self.current;
        name.clone_into(&mut current.object);
        current.object_number = current.object_number.wrapping_add(1);
        (current.stored_object, current.parts) = (None, [None; 3]);
    }

    pub(super) fn set_group(&mut self, name: &[u8]) {
        let current = &mut self.current;
        name.clone_into(&mut current.group);
        (current.group_number, current.parts) = (None, [None; 3]);
    }

    /// An empty name stands for no material.
    pub(super) fn set_material(&mut self, name: &[u8], line: u64) {
        let current = &mut self.current;
        name.clone_into(&mut current.material);
        (current.material_number, current.material_line, current.parts) = (None, line, [None; 3]);
    }

    /// The part that the next element belongs to. A file that returns to a group and material adds
    /// to the part that they already have.
    #[inline]
    pub(super) fn number_for(&mut self, primitive: Primitive) -> Result<u32> {
        if let Some(number) = self.current.parts[primitive as usize] {
            return Ok(number);
        }
        let (group, material) = (self.group_number()?, self.material_number()?);
        let identity = Identity { object: self.current.object_number, group, material, primitive };
        let number = self.find_or_add(identity)?;
        self.current.parts[primitive as usize] = Some(number);
        Ok(number)
    }

    fn find_or_add(&mut self, identity: Identity) -> Result<u32> {
        let new = self.all.len() as u32;
        let mut number = *self.groups[identity.group as usize].first_part.get_or_insert(new);
        if number != new && self.all[number as usize].identity != identity {
            self.later_parts.try_reserve(1)?;
            number = *self.later_parts.entry(identity).or_insert(new);
        }
        if number == new {
            let object_name = match self.current.stored_object.clone() {
                Some(stored) => stored,
                None => store_name(&mut self.names, &self.current.object)?,
            };
            self.current.stored_object = Some(object_name.clone());
            memory::push(&mut self.all, Part { object_name, identity })?;
        }
        Ok(number)
    }

    fn group_number(&mut self) -> Result<u32> {
        let Self { groups, group_numbers, hasher, names, current, .. } = self;
        if let Some(number) = current.group_number {
            return Ok(number);
        }
        let hash = hasher.hash_one(current.group.as_slice());
        let is_it = |&number: &u32| name_at(names, &groups[number as usize].name) == current.group;
        if let Some(&number) = group_numbers.find(hash, is_it) {
            return Ok(*current.group_number.insert(number));
        }
        let number = groups.len() as u32;
        memory::push(groups, Group { name: store_name(names, &current.group)?, first_part: None })?;
        let hash_of =
            |&number: &u32| hasher.hash_one(name_at(names, &groups[number as usize].name));
        group_numbers.try_reserve(1, hash_of).map_err(|_| Error::out_of_memory())?;
        group_numbers.insert_unique(hash, number, hash_of);
        Ok(*current.group_number.insert(number))
    }

    fn material_number(&mut self) -> Result<Option<u32>> {
        let Current { material: name, material_number, material_line, .. } = &mut self.current;
        if name.is_empty() || material_number.is_some() {
            return Ok(*material_number);
        }
        *material_number = self.material_numbers.get(name).copied();
        if material_number.is_none() {
            let number = *material_number.insert(self.materials.len() as u32);
            self.material_numbers.try_reserve(1)?;
            self.material_numbers.insert(name.clone(), number);
            memory::push(&mut self.materials, (text(name)?, *material_line))?;
        }
        Ok(*material_number)
    }

    pub(super) fn count(&self) -> usize {
        self.all.len()
    }

    /// A part's mesh, still without its range and its bounds.
    pub(super) fn mesh(&self, number: u32) -> Result<Mesh> {
        let Part { object_name, identity } = &self.all[number as usize];
        let object = name_at(&self.names, object_name);
        let group = name_at(&self.names, &self.groups[identity.group as usize].name);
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
