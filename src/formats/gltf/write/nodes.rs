//! The tree: the scene's nodes, and more for the joints and attachments that have none.

use super::bindings::Bindings;
use super::builder::{Builder, beyond_float};
use super::extras;
use crate::base::error::{Result, quoted};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::formats::gltf::schema::{ATTACHMENT_MARK, LIGHTS, VISIBILITY};
use crate::model::{Extras, Model, Motion, Transform, Trs, Visibility, inverse};
use glam::{Mat4, Vec3A};
use serde_json::json;
use std::borrow::Cow;

/// One node of the file.
pub(super) struct Entry<'a> {
    name: Cow<'a, str>,
    transform: Trs,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    pub(super) mesh: Option<usize>,
    pub(super) is_skinned: bool,
    pub(super) camera: Option<usize>,
    pub(super) light: Option<usize>,
    pub(super) is_hidden: bool,
    is_attachment: bool,
    extras: Option<&'a Extras>,
}

/// Where the keys of a joint or an attachment go, and what is done to them on the way.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// The node that gets the rotation and scale keys.
    pub(super) node: usize,
    /// The node that gets the translation keys. It is `node`, unless the joint needs a pivot above it.
    pub(super) pivot: usize,
    /// The transform that is folded into the keys of `node`.
    pub(super) node_fold: Trs,
    /// The transform that is folded into the keys of `pivot`.
    pub(super) pivot_fold: Trs,
}

impl Target {
    fn new(node: usize, folded: Trs) -> Self {
        Self { node, pivot: node, node_fold: folded, pivot_fold: folded }
    }
}

/// The nodes of the file. The model's own come first, so its node n is entry n.
#[derive(Default)]
pub(super) struct Tree<'a> {
    pub(super) entries: Vec<Entry<'a>>,
    pub(super) roots: Vec<usize>,
    /// The target of each of the model's joints, or `None` for one that the file does without.
    pub(super) joints: Vec<Option<Target>>,
    pub(super) attachments: Vec<Target>,
}

impl<'a> Tree<'a> {
    pub(super) fn new(model: &'a Model, bindings: &Bindings, output: &mut Output) -> Result<Self> {
        let mut tree =
            Self { joints: memory::filled(None, model.joints().len())?, ..Self::default() };
        let mut attachment_nodes = memory::filled(None, model.attachments().len())?;
        for (number, node) in model.nodes().iter().enumerate() {
            tree.add(node.name.as_str(), Trs::of_unit(node.local), node.parent)?;
            let entry = &mut tree.entries[number];
            entry.is_hidden = node.visibility == Visibility::HidesBranch;
            entry.extras = node.extras.as_ref();
            if let Some(joint) = node.joint {
                tree.joints[joint] = Some(Target::new(number, model.scene.unfolding(number)));
            }
            if let Some(attachment) = node.attachment {
                attachment_nodes[attachment as usize] = Some(number);
            }
            if node.sheared.is_some() {
                let cause =
                    format!("node {} loses its shear, which glTF cannot hold", quoted(&node.name));
                output.warn(WarningKind::Approximated, cause);
            }
        }
        tree.add_joints(model, bindings)?;
        for (number, node) in attachment_nodes.into_iter().enumerate() {
            tree.add_attachment(model, number, node, output)?;
        }
        for clip in model.animations() {
            let Motion::Packed(packed) = &clip.motion else { continue };
            for driver in &packed.others.attachments {
                tree.entries[tree.attachments[driver.target].node].is_attachment = true;
            }
        }
        Ok(tree)
    }

    /// Adds an entry below `parent`, or as a root, and returns its number.
    pub(super) fn add(
        &mut self,
        name: impl Into<Cow<'a, str>>,
        transform: Trs,
        parent: Option<usize>,
    ) -> Result<usize> {
        let number = self.add_unlinked(name.into(), transform)?;
        self.link(number, parent)?;
        Ok(number)
    }

    fn add_unlinked(&mut self, name: Cow<'a, str>, transform: Trs) -> Result<usize> {
        let entry = Entry {
            name,
            transform,
            parent: None,
            children: Vec::new(),
            mesh: None,
            is_skinned: false,
            camera: None,
            light: None,
            is_hidden: false,
            is_attachment: false,
            extras: None,
        };
        memory::push(&mut self.entries, entry)?;
        Ok(self.entries.len() - 1)
    }

    pub(super) fn link(&mut self, child: usize, parent: Option<usize>) -> Result<()> {
        self.entries[child].parent = parent;
        let siblings = match parent {
            Some(parent) => &mut self.entries[parent].children,
            None => &mut self.roots,
        };
        memory::push(siblings, child)
    }

    /// The entry that is to hold a node's mesh, camera or light. That is the node's own entry if it
    /// `has_room` and the thing needs no `transform`, and else a new child. glTF cannot hide a node
    /// without its children, so what a node hides by itself goes to a child too.
    pub(super) fn holder(
        &mut self,
        model: &'a Model,
        node: usize,
        transform: Trs,
        has_room: bool,
    ) -> Result<usize> {
        let source = &model.nodes()[node];
        let is_hidden = source.visibility == Visibility::HidesItself;
        if has_room && transform.is_identity() && !is_hidden {
            return Ok(node);
        }
        // With the suffix, a search by name still finds only the node itself.
        let name =
            if source.name.is_empty() { String::new() } else { format!("{}_content", source.name) };
        let child = self.add(name, transform, Some(node))?;
        self.entries[child].is_hidden = is_hidden;
        Ok(child)
    }

    fn add_joints(&mut self, model: &'a Model, bindings: &Bindings) -> Result<()> {
        let (skeleton, mut added) = (model.skeleton(), Vec::new());
        for (number, (joint, &rest)) in skeleton.joints.iter().zip(&skeleton.rest).enumerate() {
            let is_spare = bindings.is_alias[number] && !bindings.is_in_skin[number];
            if self.joints[number].is_none() && !is_spare {
                let node = self.add_unlinked(joint.name.as_str().into(), rest)?;
                self.joints[number] = Some(Target::new(node, Trs::IDENTITY));
                added.push((number, node));
            }
        }
        for (number, node) in added {
            let (joint, rest) = (&skeleton.joints[number], skeleton.rest[number]);
            let mut parent =
                joint.parent.and_then(|parent| self.joints[parent]).map(|target| target.node);
            // A joint that turns within its scale needs a parent to hold that scale.
            if skeleton.stretched.binary_search(&number).is_ok() {
                let pivot = self.add(format!("pivot of {}", joint.name), rest, parent)?;
                let (rotation, scale) = (rest.rotation.conjugate(), rest.scale.recip());
                let node_fold = Trs { translation: Vec3A::ZERO, rotation, scale };
                self.joints[number] =
                    Some(Target { node, pivot, node_fold, pivot_fold: Trs::IDENTITY });
                (self.entries[node].transform, parent) = (Trs::IDENTITY, Some(pivot));
            }
            self.link(node, parent)?;
        }
        Ok(())
    }

    fn add_attachment(
        &mut self,
        model: &'a Model,
        number: usize,
        node: Option<usize>,
        output: &mut Output,
    ) -> Result<()> {
        let attachment = &model.attachments()[number];
        let (joint, rest) = (attachment.joint(), Trs::from(attachment.rest));
        let mut to_parent = joint.map_or(Mat4::IDENTITY, |joint| {
            Mat4::from_cols_array(&model.joints()[joint].inverse_bind)
        });
        let node = match node {
            Some(node) => {
                let (_, between) = model.scene.anchor(model.nodes()[node].parent);
                to_parent = inverse(between).unwrap_or_default() * to_parent;
                node
            }
            None => {
                let local = Trs::from_matrix(&(to_parent * rest.matrix())).unwrap_or(rest);
                let parent = joint.and_then(|joint| self.joints[joint]).map(|target| target.node);
                let node = self.add(attachment.name.as_str(), local, parent)?;
                self.entries[node].is_attachment = true;
                node
            }
        };
        if attachment.influences.len() > 1 {
            let name = quoted(&attachment.name);
            let cause = format!("in glTF, attachment {name} follows only its strongest joint");
            output.warn(WarningKind::SkippedAnimation, cause);
        }
        let folded = Trs::from_matrix(&to_parent).unwrap_or(Trs::IDENTITY);
        memory::push(&mut self.attachments, Target::new(node, folded))
    }

    pub(super) fn write(&self, file: &mut Builder, output: &mut Output) -> Result<()> {
        self.entries.iter().try_for_each(|entry| entry.write(file, output))
    }
}

impl Entry<'_> {
    fn write(&self, file: &mut Builder, output: &mut Output) -> Result<()> {
        let transform = Transform::from(Trs::from(Transform::from(self.transform)));
        if !transform.is_finite() {
            return Err(beyond_float().within(format!("node {}", quoted(&self.name))));
        }
        memory::require_room(size_of::<serde_json::Value>() * self.children.len())?;
        let (mut node, default) = (json!({"name": self.name}), Transform::default());
        let mut set = |name: &str, value, is_needed: bool| {
            if is_needed {
                node[name] = value;
            }
        };
        set(
            "translation",
            json!(transform.translation),
            transform.translation != default.translation,
        );
        set("rotation", json!(transform.rotation), transform.rotation != default.rotation);
        set("scale", json!(transform.scale), transform.scale != default.scale);
        set("children", json!(self.children), !self.children.is_empty());
        set("mesh", json!(self.mesh), self.mesh.is_some());
        set("skin", json!(0), self.is_skinned);
        set("camera", json!(self.camera), self.camera.is_some());
        if let Some(light) = self.light {
            node["extensions"][LIGHTS] = json!({"light": light});
        }
        if self.is_hidden {
            node["extensions"][VISIBILITY] = json!({"visible": false});
            file.use_extension(VISIBILITY);
        }
        if self.is_attachment {
            node["extras"] = json!({ATTACHMENT_MARK: true});
        }
        extras::add(self.extras, &mut node, output)?;
        file.list("nodes").push(&node)?;
        Ok(())
    }
}
