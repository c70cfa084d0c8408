//! The tree of nodes.

use super::extras;
use super::json::{List, Object, Whole};
use super::schema::{self, ATTACHMENT_MARK, Root, VISIBILITY};
use crate::assemble::{Role, SourceNode};
use crate::base::error::{Error, ErrorKind, Place, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Scene, Transform, Trs, Visibility, node_label};
use glam::{Mat4, Vec3A};
use std::collections::HashSet;

/// The file's nodes in the order of a walk through their tree, which is the scene's order.
pub(super) struct Tree<'a> {
    pub(super) nodes: Nodes<'a>,
    /// The file's number for each of the scene's nodes.
    pub(super) order: Temporary<usize>,
    /// The scene's number for each of the file's nodes.
    pub(super) numbers: Temporary<usize>,
    /// The parent of each of the file's nodes, by the file's number.
    parents: Temporary<Option<usize>>,
    /// Whether each of the file's nodes is in the chosen scene.
    pub(super) is_shown: Temporary<bool>,
}

type Nodes<'a> = List<schema::Node<'a>>;

/// How a message names one of the file's nodes.
pub(super) fn label(nodes: &Nodes, node: usize) -> String {
    node_label(node, nodes[node].name.as_deref().unwrap_or_default())
}

fn children<'a>(node: &'a schema::Node) -> &'a [Whole] {
    node.children.as_deref().unwrap_or_default()
}

/// Chooses among the file's scenes, and fills in what `scene` says of them. A file may have none.
pub(super) fn choose_scene<'r, 'a>(
    root: &'r Root<'a>,
    scene: &mut Scene,
    job: &mut Job,
) -> Result<Option<&'r Object<'a>>> {
    for fields in root.scenes.iter() {
        let name = memory::text(&fields.text("name").ok().flatten().unwrap_or_default())?;
        memory::push(&mut scene.names, name)?;
    }
    let count = root.scenes.len();
    scene.number = match (job.options.scene, root.scene) {
        (Some(wanted), _) => {
            let named = scene.names.iter().position(|name| name == wanted);
            named.or(wanted.parse().ok()).filter(|&number| number < count).ok_or_else(|| {
                let names: Vec<_> = scene.names.iter().take(20).map(|name| quoted(name)).collect();
                let (wanted, names) = (quoted(wanted), names.join(", "));
                let cause = format!("there is no scene {wanted}; the file has {count}: {names}");
                Error::new(ErrorKind::NotFound, cause)
            })?
        }
        (None, Some(index)) => root.scenes.item(index, "scenes").map(|_| index.0)?,
        (None, None) => 0,
    };
    if count > 1 && job.options.scene.is_none() {
        let number = scene.number;
        let cause = format!(
            "of the file's {count} scenes, only scene {number} is loaded; the scene option chooses another"
        );
        job.warn(WarningKind::SkippedScene, Place::Whole, cause);
    }
    let chosen = root.scenes.get(scene.number);
    let own_extras = chosen.and_then(|fields| fields.get("extras").copied());
    scene.extras = extras::read(own_extras, || "the scene".into(), job)?;
    Ok(chosen)
}

impl<'a> Tree<'a> {
    pub(super) fn walk(nodes: Nodes<'a>, scene: Option<&Object>) -> Result<Self> {
        let count = nodes.len();
        let mut tree = Self {
            order: memory::with_room(count)?.into(),
            numbers: memory::filled(usize::MAX, count)?.into(),
            parents: find_parents(&nodes)?,
            is_shown: shown_roots(&nodes, scene)?,
            nodes,
        };
        let mut waiting =
            (0..count).rev().filter(|&node| tree.parents[node].is_none()).gather_temporary()?;
        while let Some(node) = waiting.pop() {
            tree.is_shown[node] |= tree.parents[node].is_some_and(|parent| tree.is_shown[parent]);
            tree.numbers[node] = tree.order.len();
            tree.order.push(node);
            memory::extend(
                &mut waiting,
                children(&tree.nodes[node]).iter().rev().map(|child| child.0),
            )?;
        }
        let Some(mut node) = tree.numbers.iter().position(|&number| number == usize::MAX) else {
            return Ok(tree);
        };
        // A node that the walk missed is in a loop or below one. Climbing `count` times ends in it.
        for _ in 0..count {
            node = tree.parents[node].unwrap_or(node);
        }
        Err(Error::malformed(format!("the parents of {} form a loop", label(&tree.nodes, node))))
    }

    pub(super) fn read_nodes(&self, job: &mut Job) -> Result<Temporary<SourceNode>> {
        let mut nodes = Temporary::from(memory::with_room(self.order.len())?);
        for &source in self.order.iter() {
            let node = &self.nodes[source];
            let mut warn_of_numbers = || {
                let cause = format!(
                    "in the transform of {}, numbers that are not finite count as missing",
                    label(&self.nodes, source)
                );
                job.warn(WarningKind::Repaired, Place::Whole, cause);
            };
            let (rest, matrix) = transform(node, &mut warn_of_numbers)
                .map_err(|error| error.within(label(&self.nodes, source)))?;
            let role = if !self.is_shown[source] || node.mesh.is_some() {
                Role::Structure
            } else if Object::of_any(node.extras).field(ATTACHMENT_MARK) == Ok(Some(true)) {
                Role::Attachment
            } else {
                Role::Plain
            };
            let name = memory::text(node.name.as_deref().unwrap_or_default())?;
            let parent = self.parents[source].map(|parent| self.numbers[parent]);
            let is_listed = self.is_shown[source];
            let extras = extras::read(
                node.extras.filter(|_| is_listed),
                || label(&self.nodes, source),
                job,
            )?;
            let visibility = visibility(node).unwrap_or_else(|| {
                let cause = format!(
                    "the visibility of {} is neither true nor false, so it is shown",
                    label(&self.nodes, source)
                );
                job.warn(WarningKind::Repaired, Place::Whole, cause);
                Visibility::Inherited
            });
            nodes.push(SourceNode {
                name,
                parent,
                rest,
                matrix,
                role,
                is_listed,
                visibility,
                extras,
            });
        }
        Ok(nodes)
    }

    /// Warns of nodes that are in no scene, and of cameras that no node carries. A file with several
    /// scenes has a warning of its own, and nodes without content may be joints, which need no scene.
    pub(super) fn warn_of_unused(&self, root: &Root, camera_count: usize, job: &mut Job) {
        let mut warn = |cause| job.warn(WarningKind::SkippedScene, Place::Whole, cause);
        let has_content = |node: &schema::Node| {
            node.mesh.is_some() || node.camera.is_some() || node.extras.is_some()
        };
        let mut lost = (0..self.nodes.len())
            .filter(|&node| !self.is_shown[node] && has_content(&self.nodes[node]));
        if root.scenes.len() == 1
            && let Some(first) = lost.next()
        {
            let (count, first) = (1 + lost.count(), label(&self.nodes, first));
            warn(format!(
                "{count} of the file's nodes are in no scene and are left out, such as {first}"
            ));
        }
        let carried: HashSet<_> =
            self.nodes.iter().filter_map(|node| Some(node.camera?.0)).collect();
        if let Some(camera) = (0..camera_count).find(|camera| !carried.contains(camera)) {
            warn(format!("no node carries cameras[{camera}], so it is left out"));
        }
    }
}

fn find_parents(nodes: &Nodes) -> Result<Temporary<Option<usize>>> {
    let mut parents = Temporary::from(memory::filled(None, nodes.len())?);
    for (number, node) in nodes.iter().enumerate() {
        for &child in children(node) {
            nodes.item(child, "nodes").map_err(|error| error.within(label(nodes, number)))?;
            if parents[child.0].replace(number).is_some() {
                return Err(Error::malformed(format!("{} has two parents", label(nodes, child.0))));
            }
        }
    }
    Ok(parents)
}

/// A node's visibility, or `None` if the node states it wrongly.
fn visibility(node: &schema::Node) -> Option<Visibility> {
    if node.extensions.is_none() {
        return Some(Visibility::Inherited);
    }
    let stated = Object::of_any(node.extensions)
        .object(VISIBILITY)
        .and_then(|fields| fields.field("visible"));
    Some(if stated.ok()? == Some(false) { Visibility::HidesBranch } else { Visibility::Inherited })
}

/// By node, whether the scene lists it. A file without scenes shows every node.
fn shown_roots(nodes: &Nodes, scene: Option<&Object>) -> Result<Temporary<bool>> {
    let mut is_shown = Temporary::from(memory::filled(scene.is_none(), nodes.len())?);
    if let Some(scene) = scene {
        let roots: Option<List<Whole>> =
            scene.field("nodes").map_err(|error| error.within("the scene"))?;
        for &node in roots.as_deref().unwrap_or_default() {
            nodes.item(node, "nodes").map_err(|error| error.within("the scene"))?;
            is_shown[node.0] = true;
        }
    }
    Ok(is_shown)
}

/// The finite numbers of a list, with those of `usual` in place of the others.
fn finite_or<const N: usize>(numbers: [f32; N], usual: [f32; N]) -> [f32; N] {
    std::array::from_fn(|at| if numbers[at].is_finite() { numbers[at] } else { usual[at] })
}

/// A node's transform in parts, and as a matrix with any shear.
fn transform(node: &schema::Node, warn_of_numbers: &mut dyn FnMut()) -> Result<(Trs, Mat4)> {
    const NO_ROTATION: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
    let mut parts = Transform {
        translation: node.translation.unwrap_or_default(),
        rotation: node.rotation.unwrap_or(NO_ROTATION),
        scale: node.scale.unwrap_or([1.0; 3]),
    };
    let mut matrix = match node.matrix.as_deref() {
        None | Some([]) => Mat4::IDENTITY,
        Some(values) if values.len() == 16 => Mat4::from_cols_slice(values),
        Some(values) => {
            return Err(Error::malformed(format!("its matrix has {} numbers", values.len())));
        }
    };
    if !parts.is_finite() || !matrix.is_finite() {
        warn_of_numbers();
        parts = Transform {
            translation: finite_or(parts.translation, [0.0; 3]),
            rotation: finite_or(parts.rotation, NO_ROTATION),
            scale: finite_or(parts.scale, [1.0; 3]),
        };
        let numbers = finite_or(matrix.to_cols_array(), Mat4::IDENTITY.to_cols_array());
        matrix = Mat4::from_cols_array(&numbers);
    }
    if matrix == Mat4::IDENTITY {
        let rest = Trs::from(parts);
        return Ok((rest, rest.matrix()));
    }
    let flat =
        Trs { translation: matrix.w_axis.truncate().into(), scale: Vec3A::ZERO, ..Trs::IDENTITY };
    Ok((Trs::from_matrix(&matrix).unwrap_or(flat), matrix))
}
