//! The invariants of a model, stated once.

use super::curve::are_key_times;
use super::*;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::parallel::{self, Threads};
use glam::Vec3;
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) fn require(holds: bool, broken: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(broken()) }
}

fn internal(cause: String) -> Error {
    Error::new(ErrorKind::Internal, format!("invalid model: {cause}"))
}

impl Error {
    pub(crate) fn beyond_float_in_rig() -> Self {
        Self::too_large("a joint or an animation goes beyond the range of a float")
    }
}

impl Model {
    /// Verifies everything that a loaded model promises. A failure is a fault in meshbuf.
    pub fn check(&self) -> Result<()> {
        self.check_structure()?;
        self.check_data(Threads(1)).and_then(|()| self.check_bounds()).map_err(internal)
    }

    /// The checks that need no pass over the data, which every new model goes through. Those that
    /// need one are made while the data is written.
    pub(crate) fn check_structure(&self) -> Result<()> {
        self.check_size()?;
        self.check_rig_range()?;
        self.check_scene_range()?;
        self.layout().check().and_then(|()| self.check_lists()).map_err(internal)
    }

    /// All that a baked file is held to, given a sound layout. Its data is not written but borrowed,
    /// so this takes one pass over the indices, and one over vertices that have floats or joints.
    pub(crate) fn check_baked(&self, threads: Threads) -> Result<(), String> {
        self.check_lists()?;
        self.check_scene_range().map_err(|error| error.cause().to_owned())?;
        self.check_data(threads)
    }

    fn check_lists(&self) -> Result<(), String> {
        self.check_meshes()?;
        self.check_levels()?;
        self.check_materials()?;
        self.check_animation()?;
        self.check_scene()
    }

    fn check_data(&self, threads: Threads) -> Result<(), String> {
        require(self.is_motion_sound(), || {
            "a key or a morph offset is out of order or range".into()
        })?;
        for Level { indices, .. } in self.geometry.levels() {
            check_indices(indices.data.bytes(), indices.width, self.vertex_count())?;
        }
        self.check_buffers(threads)
    }

    pub(crate) fn check_size(&self) -> Result<()> {
        let header = header::FIXED_BYTES + header::ENTRY_BYTES * self.layout().attributes.len();
        let levels = self.geometry.levels().iter().map(|level| level.indices.data.bytes().len());
        let indices = self.index_bytes().len() + levels.sum::<usize>();
        check_buffer_size(header + self.vertex_bytes().len() + indices)
    }

    /// Checks the range of keys and morph offsets. Numbers that are finite in a file can overflow
    /// when they are combined or converted.
    pub(crate) fn check_motion_range(&self) -> Result<()> {
        if self.is_motion_sound() { Ok(()) } else { Err(Error::beyond_float_in_rig()) }
    }

    fn check_rig_range(&self) -> Result<()> {
        let is_placed = |joint: &Joint| {
            joint.rest.is_finite() && joint.inverse_bind.iter().all(|value| value.is_finite())
        };
        let is_finite = self.joints().iter().all(is_placed)
            && self.attachments().iter().all(|attachment| attachment.rest.is_finite());
        if is_finite { Ok(()) } else { Err(Error::beyond_float_in_rig()) }
    }

    fn is_motion_sound(&self) -> bool {
        let is_sound = |clip: &Animation| match &clip.motion {
            Motion::Rows { .. } => true,
            Motion::Packed(Packed { joints, others: curves }) => {
                joints.are_sound()
                    && curves.each_curve().all(Curve::is_sound)
                    && (curves.timetable.is_empty() || are_key_times(&curves.timetable))
                    && curves.sequences.iter().all(|sequence| are_key_times(&sequence.times))
            }
        };
        self.morphs().is_finite() && self.animations().iter().all(is_sound)
    }

    fn check_buffers(&self, threads: Threads) -> Result<(), String> {
        const SHARE: usize = 1 << 16;
        let (vertices, stride) = (self.vertex_bytes(), self.layout().stride);
        require(vertices.len().is_multiple_of(stride), || "a vertex is cut short".into())?;
        let width = self.index_width().unwrap_or(IndexWidth::U32);
        let indices = self.index_bytes().chunks(SHARE * width.bytes()).map(|bytes| (true, bytes));
        let shares = indices.chain(vertices.chunks(SHARE / 4 * stride).map(|bytes| (false, bytes)));
        let has_failed = AtomicBool::new(false);
        let threads = threads.for_shares(self.index_bytes().len() >> 21);
        parallel::for_each(threads, shares, |(are_indices, bytes)| {
            let outcome = if are_indices {
                check_indices(bytes, width, self.vertex_count())
            } else {
                self.check_vertices(bytes)
            };
            if outcome.is_err() {
                has_failed.store(true, Ordering::Relaxed);
            }
        });
        if has_failed.into_inner() {
            // A second pass in order names the same fault however the threads have run.
            check_indices(self.index_bytes(), width, self.vertex_count())?;
            self.check_vertices(vertices)?;
        }
        Ok(())
    }

    fn check_vertices(&self, vertices: &[u8]) -> Result<(), String> {
        let (layout, joints) = (self.layout(), self.joints().len());
        let each = || vertices.chunks_exact(layout.stride);
        let words = || bytemuck::cast_slice::<_, u32>(vertices).chunks_exact(layout.stride / 4);
        for attribute in
            layout.attributes.iter().filter(|attribute| attribute.id < AttributeId::FIRST_CUSTOM)
        {
            let (first, count) = (usize::from(attribute.offset) / 4, attribute.components.into());
            let is_sound = match attribute.kind {
                // Nearly all skins have four joint numbers of one byte.
                ComponentType::U8
                    if attribute.id == AttributeId::JOINTS
                        && self.is_skinned()
                        && count == 4
                        && !attribute.normalized =>
                {
                    let numbers = words().flat_map(|vertex| vertex[first].to_ne_bytes());
                    numbers.max().is_none_or(|most| usize::from(most) < joints)
                }
                _ if attribute.id == AttributeId::JOINTS && self.is_skinned() => {
                    each().all(|vertex| {
                        attribute
                            .fetch(vertex)
                            .iter()
                            .all(|joint| (0.0..joints as f32).contains(joint))
                    })
                }
                _ if attribute.id == AttributeId::POSITION
                    && layout.is_rescaled()
                    && !attribute.normalized =>
                {
                    each().all(|vertex| layout.position(vertex).is_finite())
                }
                ComponentType::F32 => words()
                    .flat_map(|vertex| &vertex[first..][..count])
                    .fold(true, |all, &bits| all & f32::from_bits(bits).is_finite()),
                ComponentType::F16 => each()
                    .all(|vertex| attribute.fetch(vertex).iter().all(|value| value.is_finite())),
                _ => true,
            };
            require(is_sound, || format!("the {} of a vertex is out of range", attribute.name))?;
        }
        Ok(())
    }

    fn check_bounds(&self) -> Result<(), String> {
        if self.origin.takes_bounds_on_trust() {
            return Ok(());
        }
        for (number, mesh) in self.meshes().iter().enumerate() {
            let is_tight = self.geometry.bounds_of(mesh.range()) == mesh.bounds;
            require(is_tight, || format!("mesh {number} has the wrong bounds"))?;
        }
        Ok(())
    }

    /// The first vertex with a value that is not finite, and the name of the attribute.
    pub(crate) fn first_non_finite(&self) -> Option<(usize, &str)> {
        let layout = self.layout();
        let floats = || {
            let standard = layout
                .attributes
                .iter()
                .filter(|attribute| attribute.id < AttributeId::FIRST_CUSTOM);
            standard.filter(|attribute| attribute.kind.is_float())
        };
        self.each_vertex().enumerate().find_map(|(number, vertex)| {
            if layout.is_rescaled() && !layout.position(vertex).is_finite() {
                return Some((number, "position"));
            }
            let broken =
                floats().find(|attribute| !attribute.fetch(vertex).iter().all(|x| x.is_finite()));
            broken.map(|attribute| (number, &*attribute.name))
        })
    }

    fn check_meshes(&self) -> Result<(), String> {
        let mut next = 0;
        for (number, mesh) in self.geometry.meshes.iter().enumerate() {
            let whole = mesh.count > 0 && mesh.count.is_multiple_of(mesh.primitive.corners());
            let inside = mesh.first == next && mesh.range().end <= self.corner_count();
            require(whole && inside, || format!("mesh {number} has the range {:?}", mesh.range()))?;
            next += mesh.count;
            let known = mesh.material.is_none_or(|index| index < self.look.materials.len());
            require(known, || format!("mesh {number} has an unknown material"))?;
            let choices = mesh.variant_materials();
            let are_known = choices.is_sorted_by(|a, b| a.variant < b.variant)
                && choices.iter().all(|own| {
                    (own.variant as usize) < self.look.variants.len()
                        && (own.material as usize) < self.look.materials.len()
                });
            require(are_known, || format!("mesh {number} has an unknown variant"))?;
            let is_box = Vec3::from(mesh.bounds.min).cmple(mesh.bounds.max.into()).all();
            require(is_box, || format!("mesh {number} has the wrong bounds"))?;
        }
        require(next == self.corner_count(), || "some indices belong to no mesh".into())?;
        let ordered = self.geometry.meshes.is_sorted_by_key(|mesh| mesh.primitive);
        require(ordered, || "triangles do not come first".into())
    }

    fn check_levels(&self) -> Result<(), String> {
        let (meshes, levels) = (self.meshes(), self.geometry.levels());
        require(levels.len() <= MOST_LODS, || "there are too many levels of detail".into())?;
        for (number, level) in (1..).zip(levels) {
            let is_whole = |(at, mesh): (usize, &Mesh)| {
                let count = level.range(at).len();
                count > 0 && count.is_multiple_of(mesh.primitive.corners())
            };
            let is_sound = self.index_width() == Some(level.indices.width)
                && level.errors.len() == meshes.len()
                && level.errors.iter().all(|error| (0.0..=f32::MAX).contains(error))
                && level.starts.len() == meshes.len() + 1
                && (level.starts[0], level.starts[meshes.len()] as usize)
                    == (0, level.indices.len())
                && meshes.iter().enumerate().all(is_whole);
            require(is_sound, || format!("level of detail {number} is inconsistent"))?;
        }
        Ok(())
    }

    fn check_animation(&self) -> Result<(), String> {
        let joints = self.joints().len();
        let mut placed = vec![false; joints];
        for bone in &self.skeleton().bones {
            placed[bone.joint] = bone.parent.is_none_or(|parent| placed[parent]);
        }
        require(placed.iter().all(|&is_placed| is_placed), || {
            "a joint is posed before its parent".into()
        })?;
        let has_four =
            |id| self.layout().attribute(id).is_some_and(|stored| stored.components == 4);
        let has_influences = has_four(AttributeId::JOINTS) && has_four(AttributeId::WEIGHTS);
        require(!self.is_skinned() || has_influences, || {
            "a skin lacks four joints and weights".into()
        })?;
        let is_inside = self
            .vertices()
            .long_influences
            .keys()
            .all(|&vertex| (vertex as usize) < self.vertex_count());
        require(is_inside, || "influences are for an unknown vertex".into())?;
        require(self.rig.animations.is_sorted_by_key(|clip| clip.kind), || {
            "clips are not in order of type".into()
        })?;
        let mut lists = self
            .vertices()
            .long_influences
            .values()
            .chain(self.attachments().iter().map(|attachment| &attachment.influences));
        let sound = |influence: &Influence| {
            usize::from(influence.joint) < joints
                && influence.weight > 0.0
                && influence.weight <= 1.0
        };
        require(lists.all(|list| list.iter().all(sound)), || {
            "an influence is out of range".into()
        })?;
        let weights = self.morphs().weight_count;
        let sound = self.morphs().shapes.iter().all(|shape| (shape.weight as usize) < weights)
            && self.morphs().targets.len() <= weights
            && self.morphs().runs.last().is_none_or(|run| run.vertices.end <= self.vertex_count());
        require(sound, || "the vertex animation is inconsistent".into())?;
        let sound = [0, self.vertex_count()].contains(&self.vertices().file_vertices.len());
        require(sound, || "the file's vertex numbers are inconsistent".into())?;
        let broken = self.rig.animations.iter().find(|clip| !self.fits(clip));
        broken.map_or(Ok(()), |clip| Err(format!("{clip:?} is inconsistent")))
    }

    /// Whether a clip is consistent in itself, and moves only what the model has.
    fn fits(&self, clip: &Animation) -> bool {
        let joints = self.joints().len();
        if clip.fps != Animation::usable_fps(clip.fps) {
            return false;
        }
        let curves = match &clip.motion {
            Motion::Rows { keys, first_frame } => {
                let is_in_row = |track: &JointKeys| match *track {
                    JointKeys::Still(_) => true,
                    JointKeys::Moving(column) => column < keys.row_length,
                };
                return clip.frames > 0
                    && clip.kind == AnimationType::Skeletal
                    && keys.tracks.len() == joints
                    && keys.tracks.iter().all(is_in_row)
                    && (first_frame + clip.frames).saturating_mul(keys.row_length)
                        <= keys.rows.len();
            }
            Motion::Packed(packed) if !packed.joints.fit(joints) => return false,
            Motion::Packed(packed) => &packed.others,
        };
        let drivers_fit = |drivers: &[Driver], count| {
            drivers.is_sorted_by_key(|driver| driver.target)
                && drivers.iter().all(|driver| driver.target < count && driver.curve.is_whole())
        };
        let sequence_fits = |Sequence { times, weights }: &Sequence| {
            !times.is_empty()
                && times.len() == weights.len()
                && weights
                    .iter()
                    .flatten()
                    .all(|&weight| (weight as usize) < self.morphs().weight_count)
        };
        curves.rate == Animation::usable_fps(curves.rate)
            && (0.0..=f32::MAX).contains(&curves.length)
            && (0.0..=1.0).contains(&curves.closing)
            && clip.error >= 0.0
            && curves.joints.is_empty()
            && drivers_fit(&curves.attachments, self.attachments().len())
            && curves
                .weights
                .iter()
                .all(|(target, curve)| *target < self.morphs().targets.len() && curve.is_whole())
            && curves.sequences.iter().all(sequence_fits)
    }

    fn check_materials(&self) -> Result<(), String> {
        self.look.materials.iter().enumerate().try_for_each(|(number, material)| {
            let mut images = material.textures.iter().filter_map(|texture| texture.image);
            let sound = images.all(|index| index < self.look.images.len())
                && material.textures.is_sorted_by(|a, b| a.slot < b.slot)
                && (0.0..=1.0).contains(&material.opacity)
                && Vec3::from(material.diffuse).is_finite();
            require(sound, || format!("material {number} is inconsistent"))
        })
    }
}

fn check_indices(bytes: &[u8], width: IndexWidth, vertices: usize) -> Result<(), String> {
    fn any_at_least<T: bytemuck::Pod + PartialOrd + TryFrom<usize>>(
        bytes: &[u8],
        limit: usize,
    ) -> bool {
        // The fold does not stop early, which lets it run at the speed of memory.
        let any = |limit: T| {
            bytemuck::cast_slice::<_, T>(bytes)
                .iter()
                .fold(false, |any, index| any | (*index >= limit))
        };
        T::try_from(limit).is_ok_and(any)
    }
    let is_out = match width {
        IndexWidth::U8 => any_at_least::<u8>(bytes, vertices),
        IndexWidth::U16 => any_at_least::<u16>(bytes, vertices),
        IndexWidth::U32 => any_at_least::<u32>(bytes, vertices),
    };
    require(!is_out, || format!("an index is out of range; there are {vertices} vertices"))
}

impl Layout {
    /// Says what is wrong with a layout, in words fit for a file that declared it.
    pub(crate) fn check(&self) -> Result<(), String> {
        let stride = self.stride;
        require((4..=Self::MAX_STRIDE).contains(&stride) && stride.is_multiple_of(4), || {
            format!("the stride is {stride}; it must be a multiple of 4 from 4 to 252")
        })?;
        require((Vec3::from(self.scale).abs() + Vec3::from(self.bias).abs()).is_finite(), || {
            format!("the scale {:?} or the bias {:?} is not finite", self.scale, self.bias)
        })?;
        require(!self.attributes.is_empty(), || "there are no attributes".into())?;
        require(self.attributes.is_sorted_by(|a, b| a.id < b.id), || {
            "attribute ids repeat or are out of order".into()
        })?;
        let mut free = 0;
        for attribute in &self.attributes {
            let (name, span, found) = (&attribute.name, attribute.span(), attribute.components);
            let placed = span.start >= free && span.end <= stride && span.start.is_multiple_of(4);
            require(placed, || {
                format!(
                    "the {name} takes bytes {} to {} of a {stride}-byte vertex, which is \
                     unaligned, outside it or shared with another attribute",
                    span.start, span.end
                )
            })?;
            free = span.end;
            let expected = self.expected_components(attribute.id);
            require(expected.contains(&found), || {
                format!("the {name} has {found} components; expected one of {expected:?}")
            })?;
        }
        let stored = |id| self.attribute(id).is_some();
        let tangent_fits = self.tangent_pack == Pack::None
            || self.tangent_pack == Pack::NormalZ
                && self.octahedral
                && stored(AttributeId::NORMAL)
                && !stored(AttributeId::TANGENT);
        require(tangent_fits, || "the packed tangent has no octahedral normal to sit in".into())?;
        let sign_fits = self.sign_pack == Pack::None
            || self
                .sign_place()
                .is_some_and(|(holder, at)| usize::from(holder.components) == at + 1)
                && self.provides(AttributeId::TANGENT);
        require(sign_fits, || "the packed sign has no component to sit in".into())
    }

    fn expected_components(&self, id: AttributeId) -> Vec<u8> {
        let vector = if self.octahedral { 2 } else { 3 };
        let sign = u8::from(self.sign_pack.place().is_some_and(|(holder, _)| holder == id));
        match id {
            AttributeId::POSITION => vec![3 + sign],
            AttributeId::TEXCOORD => vec![2 + sign],
            AttributeId::NORMAL if self.tangent_pack != Pack::None => vec![4],
            AttributeId::NORMAL | AttributeId::TANGENT => vec![vector + sign],
            AttributeId::BITANGENT => vec![1, vector],
            AttributeId::COLOR => vec![3, 4],
            _ => vec![1, 2, 3, 4],
        }
    }
}
