//! Everything that a model keeps by vertex.

use super::buffer::{Buffer, Indices};
use super::influences::Influence;
use super::layout::{AttributeId, Layout};
use super::morph::Morphs;
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// Everything that is kept by vertex, and so must be renumbered together.
#[derive(Clone)]
pub(crate) struct Vertices {
    pub(crate) layout: Layout,
    pub(crate) buffer: Buffer,
    pub(crate) morphs: Arc<Morphs>,
    /// All influences of the vertices that have more than four, strongest first.
    pub(crate) long_influences: Arc<BTreeMap<u32, Vec<Influence>>>,
    /// The file's vertex that each was split from. It is empty if the format does not say.
    pub(crate) file_vertices: Arc<Vec<u32>>,
}

impl Vertices {
    pub(crate) fn new(layout: Layout, buffer: Buffer) -> Self {
        let (morphs, long_influences, file_vertices) = Default::default();
        Self { layout, buffer, morphs, long_influences, file_vertices }
    }

    pub(crate) fn count(&self) -> usize {
        self.buffer.bytes().len() / self.layout.stride
    }

    pub(crate) fn get(&self, index: u32) -> &[u8] {
        &self.buffer.bytes()[index as usize * self.layout.stride..][..self.layout.stride]
    }

    /// Replaces `all` with every influence of a vertex, strongest first. The model has joints.
    pub(crate) fn influences(&self, vertex: u32, all: &mut Vec<Influence>) {
        all.clear();
        if let Some(long) = self.long_influences.get(&vertex) {
            all.extend_from_slice(long);
        } else if self.layout.provides(AttributeId::WEIGHTS) {
            let [joints, weights] = [AttributeId::JOINTS, AttributeId::WEIGHTS]
                .map(|id| self.layout.decode(id, self.get(vertex)));
            let pairs = joints.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0);
            all.extend(pairs.map(|(joint, weight)| Influence { joint: joint as u16, weight }));
            all.order_by(|a, b| b.weight.total_cmp(&a.weight));
        }
    }
}

/// The vertices that a range of corners uses, in ascending order.
pub(crate) fn used_vertices(indices: Option<&Indices>, range: Range<usize>) -> Result<Vec<u32>> {
    let corners = || range.clone().map(|at| indices.map_or(at as u32, |indices| indices.get(at)));
    let (least, most) = corners()
        .fold((u32::MAX, 0), |(least, most), vertex| (least.min(vertex), most.max(vertex)));
    let span = most.saturating_sub(least) as usize + 1;
    if span <= 4 * range.len() {
        let mut is_used: Temporary<bool> = memory::zeroed(span)?.into();
        corners().for_each(|vertex| is_used[(vertex - least) as usize] = true);
        return (least..=most).filter(|vertex| is_used[(vertex - least) as usize]).gather();
    }
    let mut vertices = corners().gather()?;
    vertices.sort_unstable();
    vertices.dedup();
    Ok(vertices)
}
