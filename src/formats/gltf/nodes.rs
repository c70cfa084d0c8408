//! The tree of nodes, and skins.

use super::data::Data;
use super::json::{List, Object, Whole};
use super::schema::{self, ATTACHMENT_MARK, Root};
use crate::assemble::{Node, Role, SkinJoint};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::model::{Transform, Trs};
use glam::{Affine3A, Mat4, Vec3A};

/// The file's nodes in the order of a walk through their tree, which is the scene's order.
pub(super) struct Tree {
    /// The file's number for each of the scene's nodes.
    pub(super) order: Temporary<usize>,
    /// The rest go by the file's number: the scene's number, the parent, and whether the node is shown.
    pub(super) numbers: Temporary<usize>,
    parents: Temporary<Option<usize>>,
    pub(super) is_shown: Temporary<bool>,
}

fn children<'a>(node: &'a schema::Node) -> &'a [Whole] {
    node.children.as_deref().unwrap_or_default()
}

impl Tree {
    pub(super) fn walk(root: &Root) -> Result<Self> {
        let count = root.nodes.len();
        let mut tree = Self {
            order: memory::with_room(count)?.into(),
            numbers: memory::filled(usize::MAX, count)?.into(),
            parents: find_parents(root)?,
            is_shown: shown_roots(root)?,
        };
        let mut waiting =
            (0..count).rev().filter(|&node| tree.parents[node].is_none()).gather_temporary()?;
        while let Some(node) = waiting.pop() {
            tree.is_shown[node] |= tree.parents[node].is_some_and(|parent| tree.is_shown[parent]);
            tree.numbers[node] = tree.order.len();
            tree.order.push(node);
            memory::extend(
                &mut waiting,
                children(&root.nodes[node]).iter().rev().map(|child| child.0),
            )?;
        }
        match tree.numbers.iter().position(|&number| number == usize::MAX) {
            Some(node) => {
                Err(Error::malformed(format!("the parents of nodes[{node}] form a loop")))
            }
            None => Ok(tree),
        }
    }

    pub(super) fn read_nodes(&self, root: &Root) -> Result<Temporary<Node>> {
        let mut nodes = Temporary::from(memory::with_room(self.order.len())?);
        for &source in self.order.iter() {
            let node = &root.nodes[source];
            let (rest, matrix) =
                transform(node).map_err(|error| error.within(format!("nodes[{source}]")))?;
            let role = if !self.is_shown[source] || node.mesh.is_some() {
                Role::Structure
            } else if Object::of_extras(node.extras).field(ATTACHMENT_MARK) == Ok(Some(true)) {
                Role::Attachment
            } else {
                Role::Plain
            };
            let name = memory::text(node.name.as_deref().unwrap_or_default())?;
            let parent = self.parents[source].map(|parent| self.numbers[parent]);
            nodes.push(Node { name, parent, rest, matrix, role });
        }
        Ok(nodes)
    }

    pub(super) fn read_skin(&self, data: &Data, skin: &Object) -> Result<Temporary<SkinJoint>> {
        let nodes: List<Whole> =
            skin.field("joints")?.ok_or_else(|| Error::malformed("it has no joints"))?;
        let columns = skin
            .field("inverseBindMatrices")?
            .map(|index| data.matrix_columns(index))
            .transpose()?;
        if let Some([first, ..]) = columns.as_ref().filter(|[first, ..]| first.len() < nodes.len())
        {
            let (count, found) = (nodes.len(), first.len());
            return Err(Error::malformed(format!(
                "{count} joints have {found} inverse bind matrices"
            )));
        }
        let mut joints = Temporary::from(memory::with_room(nodes.len())?);
        for (at, &node) in nodes.iter().enumerate() {
            data.root.nodes.item(node, "nodes")?;
            let matrix = match &columns {
                Some([x, y, z, w]) => Mat4::from_cols(x[at], y[at], z[at], w[at]),
                None => Mat4::IDENTITY,
            };
            joints.push(SkinJoint {
                node: self.numbers[node.0],
                inverse_bind: Affine3A::from_mat4(matrix).into(),
            });
        }
        Ok(joints)
    }
}

fn find_parents(root: &Root) -> Result<Temporary<Option<usize>>> {
    let mut parents = Temporary::from(memory::filled(None, root.nodes.len())?);
    for (number, node) in root.nodes.iter().enumerate() {
        for &child in children(node) {
            root.nodes
                .item(child, "nodes")
                .map_err(|error| error.within(format!("nodes[{number}]")))?;
            if parents[child.0].replace(number).is_some() {
                return Err(Error::malformed(format!("nodes[{child}] has two parents")));
            }
        }
    }
    Ok(parents)
}

/// By node, whether the default scene lists it. A file without scenes shows every node.
fn shown_roots(root: &Root) -> Result<Temporary<bool>> {
    let scene = match root.scene {
        Some(index) => Some(root.scenes.item(index, "scenes")?),
        None => root.scenes.first(),
    };
    let mut is_shown = Temporary::from(memory::filled(scene.is_none(), root.nodes.len())?);
    if let Some(scene) = scene {
        let nodes: Option<List<Whole>> =
            scene.field("nodes").map_err(|error| error.within("the scene"))?;
        for &node in nodes.as_deref().unwrap_or_default() {
            root.nodes.item(node, "nodes")?;
            is_shown[node.0] = true;
        }
    }
    Ok(is_shown)
}

/// A node's transform in parts, and as a matrix with any shear.
fn transform(node: &schema::Node) -> Result<(Trs, Mat4)> {
    let parts = Transform {
        translation: node.translation.unwrap_or_default(),
        rotation: node.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]),
        scale: node.scale.unwrap_or([1.0; 3]),
    };
    let matrix = match node.matrix.as_deref() {
        None => Mat4::IDENTITY,
        Some(values) if values.len() == 16 => Mat4::from_cols_slice(values),
        Some(values) => {
            return Err(Error::malformed(format!("its matrix has {} numbers", values.len())));
        }
    };
    if !parts.is_finite() || !matrix.is_finite() {
        return Err(Error::malformed("its transform is not finite"));
    }
    if matrix == Mat4::IDENTITY {
        let rest = Trs::from(parts);
        return Ok((rest, rest.matrix()));
    }
    let flat =
        Trs { translation: matrix.w_axis.truncate().into(), scale: Vec3A::ZERO, ..Trs::IDENTITY };
    Ok((Trs::from_matrix(&matrix).unwrap_or(flat), matrix))
}
