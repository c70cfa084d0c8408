//! The invariants of a model, stated once.

use super::curve::are_key_times;
use super::{
    Animation, AttributeId, Bounds, Driver, Influence, Layout, Model, Motion, Pack, Sequence,
};
use crate::error::{Error, ErrorKind, Result};
use glam::Vec3;

fn require(holds: bool, broken: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(broken()) }
}

impl Model {
    /// Verifies everything that a loaded model promises. Debug builds do so on every load; a
    /// failure is a fault in meshbuf.
    pub fn check(&self) -> Result<()> {
        self.layout
            .check()
            .and_then(|()| self.check_vertices())
            .and_then(|()| self.check_meshes())
            .and_then(|()| self.check_materials())
            .and_then(|()| self.check_animation())
            .map_err(|cause| Error::new(ErrorKind::Internal, format!("invalid model: {cause}")))
    }

    /// Numbers that are finite in a file can overflow when they are combined or converted.
    pub(crate) fn check_range(&self) -> Result<()> {
        let is_finite = |clip: &Animation| match &clip.motion {
            Motion::Rows { .. } => true,
            Motion::Curves(curves) => {
                curves.joints.iter().chain(&curves.attachments).all(|it| it.curve.is_sound())
            }
        };
        match self.morphs.is_finite() && self.animations.iter().all(is_finite) {
            true => Ok(()),
            false => Err(Error::too_large("an animation goes beyond the range of a float")),
        }
    }

    fn check_vertices(&self) -> Result<(), String> {
        let bytes = self.vertex_bytes().len();
        require(bytes.is_multiple_of(self.layout.stride), || "a vertex is cut short".into())?;
        match self.first_non_finite() {
            Some((vertex, name)) => Err(format!("the {name} of vertex {vertex} is not finite")),
            None => Ok(()),
        }
    }

    /// The first vertex with a value that is not finite, and the name of the attribute.
    pub(crate) fn first_non_finite(&self) -> Option<(usize, &str)> {
        let layout = &self.layout;
        let floats = || {
            let standard = layout.attributes.iter().filter(|it| it.id < AttributeId::FIRST_CUSTOM);
            standard.filter(|it| it.kind.is_float())
        };
        self.each_vertex().enumerate().find_map(|(number, vertex)| {
            if layout.is_rescaled() && !layout.position(vertex).is_finite() {
                return Some((number, "position"));
            }
            let broken = floats().find(|it| !it.fetch(vertex).iter().all(|x| x.is_finite()));
            broken.map(|attribute| (number, &*attribute.name))
        })
    }

    fn check_meshes(&self) -> Result<(), String> {
        let mut next = 0;
        for (number, mesh) in self.meshes.iter().enumerate() {
            let whole = mesh.count > 0 && mesh.count.is_multiple_of(mesh.primitive.corners());
            let inside = mesh.first == next && mesh.range().end <= self.corner_count();
            require(whole && inside, || format!("mesh {number} has the range {:?}", mesh.range()))?;
            next += mesh.count;
            let known = mesh.material.is_none_or(|index| index < self.materials.len());
            require(known, || format!("mesh {number} has an unknown material"))?;
            let vertex_count = self.vertex_count();
            let valid = self.corners(mesh.range()).all(|index| (index as usize) < vertex_count);
            require(valid, || format!("mesh {number} has an index out of range"))?;
            let points = self.corners(mesh.range()).map(|index| self.position(index));
            let tight = Bounds::around(points) == mesh.bounds;
            require(tight, || format!("mesh {number} has the wrong bounds"))?;
        }
        require(next == self.corner_count(), || "some indices belong to no mesh".into())?;
        let ordered = self.meshes.is_sorted_by_key(|mesh| mesh.primitive);
        require(ordered, || "triangles do not come first".into())
    }

    fn check_animation(&self) -> Result<(), String> {
        let joints = self.joints().len();
        let mut placed = vec![false; joints];
        for bone in &self.skeleton.bones {
            placed[bone.joint] = bone.parent.is_none_or(|parent| placed[parent]);
        }
        require(placed.iter().all(|&it| it), || "a joint is posed before its parent".into())?;
        let known = |vertex| {
            self.layout.decode(AttributeId::JOINTS, vertex).iter().all(|&it| (it as usize) < joints)
        };
        require(!self.is_skinned() || self.each_vertex().all(known), || {
            "a vertex names an unknown joint".into()
        })?;
        require(self.animations.is_sorted_by_key(|it| it.kind), || {
            "clips are not in order of type".into()
        })?;
        let mut lists =
            self.long_influences.values().chain(self.attachments().iter().map(|it| &it.influences));
        let sound =
            |it: &Influence| usize::from(it.joint) < joints && it.weight > 0.0 && it.weight <= 1.0;
        require(lists.all(|list| list.iter().all(sound)), || {
            "an influence is out of range".into()
        })?;
        let weights = self.morphs.weight_count;
        let sound = self.morphs.shapes.iter().all(|shape| (shape.weight as usize) < weights)
            && self.morphs.targets.len() <= weights
            && self.morphs.runs.last().is_none_or(|run| run.vertices.end <= self.vertex_count())
            && self.morphs.is_finite();
        require(sound, || "the vertex animation is inconsistent".into())?;
        let sound = [0, self.vertex_count()].contains(&self.file_vertices.len());
        require(sound, || "the file's vertex numbers are inconsistent".into())?;
        let broken = self.animations.iter().find(|clip| !self.fits(clip));
        broken.map_or(Ok(()), |clip| Err(format!("{clip:?} is inconsistent")))
    }

    fn fits(&self, clip: &Animation) -> bool {
        let joints = self.joints().len();
        let curves = match &clip.motion {
            _ if clip.fps != Animation::usable_fps(clip.fps) => return false,
            Motion::Rows { keys, first_frame } => {
                return clip.frames > 0
                    && keys.tracks.len() == joints
                    && (first_frame + clip.frames) * keys.row_length <= keys.rows.len();
            }
            Motion::Curves(curves) => curves,
        };
        let drive = |drivers: &[Driver], count| {
            drivers.is_sorted_by_key(|it| it.target)
                && drivers.iter().all(|it| it.target < count && it.curve.is_sound())
        };
        let plays = |Sequence { times, weights }: &Sequence| {
            are_key_times(times)
                && times.len() == weights.len()
                && weights.iter().flatten().all(|&it| (it as usize) < self.morphs.weight_count)
        };
        curves.rate == Animation::usable_fps(curves.rate)
            && (0.0..=f32::MAX).contains(&curves.length)
            && (curves.timetable.is_empty() || are_key_times(&curves.timetable))
            && drive(&curves.joints, joints)
            && drive(&curves.attachments, self.attachments().len())
            && curves.weights.iter().all(|it| it.0 < self.morphs.targets.len() && it.1.is_sound())
            && curves.sequences.iter().all(plays)
    }

    fn check_materials(&self) -> Result<(), String> {
        self.materials.iter().enumerate().try_for_each(|(number, material)| {
            let mut images = material.textures.iter().filter_map(|texture| texture.image);
            let sound = images.all(|index| index < self.images.len())
                && material.textures.is_sorted_by(|a, b| a.slot < b.slot)
                && (0.0..=1.0).contains(&material.opacity)
                && Vec3::from(material.diffuse).is_finite();
            require(sound, || format!("material {number} is inconsistent"))
        })
    }
}

impl Layout {
    /// Says what is wrong with a layout, in words fit for a file that declared it.
    pub(crate) fn check(&self) -> Result<(), String> {
        let stride = self.stride;
        require((4..=Self::MAX_STRIDE).contains(&stride) && stride.is_multiple_of(4), || {
            format!("the stride is {stride}; it must be a multiple of 4 from 4 to 252")
        })?;
        require(Vec3::from(self.scale).is_finite() && Vec3::from(self.bias).is_finite(), || {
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
