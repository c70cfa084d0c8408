//! The other file as a tree of parts, with the model's axes and scale as far as load options chose them.
//!
//! The parts are its nodes if it has any. Its joints would not do, because a file without a skin has a
//! joint only where a clip moves a node, with the still nodes above folded into it.

use crate::base::error::Result;
use crate::model::{Animation, Curves, Model, Moment, Property, Trs};
use glam::{Affine3A, Mat4};

pub(super) struct Part<'a> {
    pub(super) name: &'a str,
    pub(super) parent: Option<usize>,
    /// The number of parts below it, which follow it directly.
    pub(super) descendants: usize,
    /// The other file's joint that it is.
    pub(super) joint: Option<usize>,
    /// Its transform where no curve drives it.
    pub(super) rest: Trs,
    /// Its transform in the pose that is compared with the model's rest pose.
    pub(super) reference: Trs,
    /// The transform from its space to model space in that pose.
    pub(super) world: Mat4,
    /// Whether any clip takes the part from its rest.
    pub(super) is_moved: bool,
    /// Whether any clip changes the part's scale over time.
    pub(super) is_scaled: bool,
}

pub(super) struct Source<'a> {
    pub(super) model: &'a Model,
    /// The parts are in depth-first order.
    pub(super) parts: Vec<Part<'a>>,
    /// By the other file's joint: its part.
    pub(super) of_joint: Vec<Option<usize>>,
    /// The chosen clips, whose drivers of joints aim at parts.
    pub(super) clips: Vec<Curves>,
    /// The transform from the other model's space to that of the parts.
    pub(super) change: Affine3A,
}

impl<'a> Source<'a> {
    pub(super) fn new(model: &'a Model, clips: &[Animation], target: &Model) -> Result<Self> {
        // A shift of the target's is left to the fit, which may have to scale the parts first.
        let (ours, theirs) = (target.skeleton().space, model.skeleton().space);
        let change = if ours == theirs {
            Affine3A::from_translation((-ours.translation).into())
        } else {
            Affine3A { translation: Default::default(), ..ours } * theirs.inverse()
        };
        let clips =
            clips.iter().map(|clip| clip.unpack(model.skeleton())).collect::<Result<_>>()?;
        let mut source = Self { model, parts: Vec::new(), of_joint: Vec::new(), clips, change };
        source.set_parts(nodes(model));
        let mut drivers = source.clips.iter().flat_map(|clip| &clip.joints);
        let has_nodes = !source.parts.is_empty()
            && drivers.all(|driver| source.of_joint[driver.target].is_some());
        if !has_nodes {
            source.set_parts(joints(model));
        }
        source.aim_drivers(has_nodes);
        source.set_reference();
        Ok(source)
    }

    fn set_parts(&mut self, parts: Vec<Part<'a>>) {
        self.parts = parts;
        self.of_joint = vec![None; self.model.joints().len()];
        for (number, part) in self.parts.iter_mut().enumerate() {
            part.rest = part.rest.in_space(&self.change, part.parent.is_none());
            if let Some(joint) = part.joint {
                self.of_joint[joint] = Some(number);
            }
        }
    }

    fn aim_drivers(&mut self, has_nodes: bool) {
        for clip in &mut self.clips {
            for driver in &mut clip.joints {
                driver.target = self.of_joint[driver.target].unwrap_or_default();
                if has_nodes {
                    driver.fold(&self.model.scene.unfolding(driver.target));
                }
                let part = &mut self.parts[driver.target];
                driver.change_space(&self.change, part.parent.is_none());
                let value = driver.constant_value();
                part.is_moved |=
                    value.is_none_or(|value| !driver.property.is_near(value, &part.rest));
                part.is_scaled |= value.is_none() && driver.property == Property::Scale;
            }
            clip.sort_joints();
        }
    }

    /// An IQM file of clips alone has neither names nor a rest pose, so its first frame stands in.
    fn set_reference(&mut self) {
        for part in &mut self.parts {
            part.reference = part.rest;
        }
        let is_nameless = self.parts.iter().all(|part| part.name.is_empty());
        if let Some(clip) = self.clips.first().filter(|_| is_nameless) {
            for driver in &clip.joints {
                let reference = &mut self.parts[driver.target].reference;
                driver.property.set(reference, driver.curve.sample(Moment::At(0.0)));
            }
        }
        for number in 0..self.parts.len() {
            let Part { parent, reference, .. } = self.parts[number];
            let above = parent.map_or(Mat4::IDENTITY, |parent| self.parts[parent].world);
            self.parts[number].world = above * reference.matrix();
        }
    }

    /// Drops the curves of the parts that are marked.
    pub(super) fn hold_still(&mut self, marks: &[bool]) {
        for clip in &mut self.clips {
            clip.joints.retain(|driver| !marks[driver.target]);
        }
        for (part, is_marked) in self.parts.iter_mut().zip(marks) {
            part.is_moved &= !is_marked;
        }
    }

    /// Also marks every part above one that is marked.
    pub(super) fn mark_ancestors(&self, marks: &mut [bool]) {
        for (number, part) in self.parts.iter().enumerate().rev() {
            if let Some(parent) = part.parent {
                marks[parent] |= marks[number];
            }
        }
    }

    /// Whether `part` is below `top`. Every part is below `None`.
    pub(super) fn is_below(&self, part: usize, top: Option<usize>) -> bool {
        top.is_none_or(|top| top < part && part <= top + self.parts[top].descendants)
    }

    /// A part, its parent, and so on to the root.
    pub(super) fn ancestry(&self, part: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(part, |&part| self.parts[part].parent)
    }
}

impl<'a> Part<'a> {
    fn new(
        name: &'a str,
        parent: Option<usize>,
        descendants: usize,
        joint: Option<usize>,
        rest: Trs,
    ) -> Self {
        let (reference, world) = (rest, Mat4::IDENTITY);
        Self {
            name,
            parent,
            descendants,
            joint,
            rest,
            reference,
            world,
            is_moved: false,
            is_scaled: false,
        }
    }
}

fn nodes(model: &Model) -> Vec<Part<'_>> {
    let all = model.nodes().iter();
    all.map(|node| {
        Part::new(&node.name, node.parent, node.descendants, node.joint, Trs::of_unit(node.local))
    })
    .collect()
}

fn joints(model: &Model) -> Vec<Part<'_>> {
    let (skeleton, mut parts) = (model.skeleton(), Vec::new());
    for bone in &skeleton.bones {
        let (joint, parent) = (bone.joint, bone.parent.map(|parent| skeleton.places[parent]));
        parts.push(Part::new(
            &skeleton.joints[joint].name,
            parent,
            bone.descendants,
            Some(joint),
            skeleton.rest[joint],
        ));
    }
    parts
}
