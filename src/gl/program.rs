//! A linked program, the host's or our own, and where its uniforms are.

use super::attributes::INSTANCE_NAME;
use super::capabilities::Capabilities;
use super::functions::Functions;
use super::uniforms::{DATA_MAPS, FIXED_SLOTS, Location, MapUniform, Meaning, Uniform};
use crate::base::error::{Error, Result};
use crate::model::TextureSlot;
use ::gl::types::GLuint;

/// In a host's program, the slots without a fixed unit take the units from this one on.
pub(super) const FIRST_FREE_UNIT: usize = FIXED_SLOTS.len() + DATA_MAPS.len();

/// The uniforms of one slot.
#[derive(Clone)]
pub(super) struct SlotUniforms {
    locations: [Location; MapUniform::COUNT],
    /// The slot's texture unit, counted from the draw's first unit.
    pub(super) unit: usize,
}

impl SlotUniforms {
    pub(super) fn get(&self, part: MapUniform) -> &Location {
        &self.locations[part as usize]
    }
}

#[derive(Clone)]
pub(super) struct Program {
    pub(super) name: GLuint,
    uniforms: [Location; Uniform::COUNT],
    slots: [SlotUniforms; TextureSlot::COUNT],
    /// A bit for each uniform and for each slot that the program has, so that a draw visits no
    /// others.
    uniform_bits: u64,
    slot_bits: u64,
    pub(super) has_whole_materials: bool,
    pub(super) instance_input: Option<GLuint>,
}

/// The places of a number's ones, from the lowest on.
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}

impl Program {
    /// Finds a linked program's uniforms. It lists them instead of asking for each name, since a
    /// program has far fewer uniforms than there are names.
    pub(super) fn inspect(
        api: &Functions,
        name: GLuint,
        has_whole_materials: bool,
        first_free_unit: usize,
    ) -> Self {
        let mut program = Self {
            name,
            uniforms: [const { Location::new(-1) }; Uniform::COUNT],
            slots: [const {
                SlotUniforms {
                    locations: [const { Location::new(-1) }; MapUniform::COUNT],
                    unit: 0,
                }
            }; TextureSlot::COUNT],
            uniform_bits: 0,
            slot_bits: 0,
            has_whole_materials,
            instance_input: api.attribute_location(name, INSTANCE_NAME),
        };
        let mut room = [0; 64];
        for number in 0..api.program_state(name, ::gl::ACTIVE_UNIFORMS) as GLuint {
            let uniform = api.uniform_name(name, number, &mut room);
            let meaning = Meaning::of(uniform.to_bytes());
            if let Some(meaning) =
                meaning.filter(|meaning| has_whole_materials || meaning.is_basic())
            {
                program.add(meaning, Location::new(api.uniform_location(name, uniform)));
            }
        }
        program.assign_units(first_free_unit);
        program
    }

    /// Forgets the uniforms of the texture slots, so that they take no units.
    pub(super) fn without_slots(self) -> Self {
        Self { slot_bits: 0, ..self }
    }

    fn add(&mut self, meaning: Meaning, location: Location) {
        match meaning {
            Meaning::Plain(uniform) => {
                self.uniforms[uniform as usize] = location;
                self.uniform_bits |= 1 << uniform as usize;
            }
            Meaning::OfSlot(slot, part) => {
                self.slots[slot as usize].locations[part as usize] = location;
                self.slot_bits |= 1 << slot as usize;
            }
        }
    }

    fn assign_units(&mut self, mut next_free: usize) {
        for number in ones(self.slot_bits) {
            let own = &mut self.slots[number];
            if let Some(unit) = FIXED_SLOTS.iter().position(|&slot| slot as usize == number) {
                own.unit = unit;
            } else if own.get(MapUniform::Map).exists() {
                own.unit = next_free;
                next_free += 1;
            } else {
                continue;
            }
            // A program for meshbuf 1.0 may set the transform of a map that it does not sample.
            if !own.get(MapUniform::Map).exists() && !self.has_whole_materials {
                own.locations[MapUniform::Transform as usize] = Location::new(-1);
            }
        }
    }

    /// Forgets the cached values of the uniforms, for when the host may have set any of them.
    pub(super) fn forget_values(&self) {
        for number in ones(self.uniform_bits) {
            self.uniforms[number].forget();
        }
        for (_, slot) in self.slots() {
            for location in &slot.locations {
                location.forget();
            }
        }
    }

    pub(super) fn uniform(&self, uniform: Uniform) -> &Location {
        &self.uniforms[uniform as usize]
    }

    /// The material uniforms that the program has, each with its number counted from the first.
    pub(super) fn material_uniforms(&self) -> impl Iterator<Item = (usize, &Location)> {
        const FIRST: usize = Uniform::Diffuse as usize;
        ones(self.uniform_bits >> FIRST).map(|number| (number, &self.uniforms[FIRST + number]))
    }

    /// The slots of which the program has any uniform, each with its number.
    pub(super) fn slots(&self) -> impl Iterator<Item = (usize, &SlotUniforms)> {
        ones(self.slot_bits).map(|number| (number, &self.slots[number]))
    }

    /// Whether each instance can have a pose of its own.
    pub(super) fn poses_by_instance(&self) -> bool {
        let has = |uniform| self.uniform(uniform).exists();
        !has(Uniform::JointRows)
            && (has(Uniform::PoseStrides) || !has(Uniform::JointMap) && !has(Uniform::ShapeMap))
    }

    /// Fails if the program's samplers do not fit the texture units from `first` on.
    pub(super) fn check_units(&self, first: u32, can: &Capabilities) -> Result<()> {
        let sampled = self.slots().filter(|(_, slot)| slot.get(MapUniform::Map).exists());
        let of_poses = DATA_MAPS.into_iter().filter(|&(map, _)| self.uniform(map).exists());
        let last = sampled.map(|(_, slot)| slot.unit).chain(of_poses.map(|(_, unit)| unit)).max();
        let (units, limit) = (last.map_or(0, |last| last as u32 + 1), can.max_texture_units);
        if first.saturating_add(units) > limit {
            let cause = format!(
                "{units} texture units from unit {first} on are more than the context's {limit}"
            );
            return Err(Error::argument(cause));
        }
        Ok(())
    }
}
