//! Copies one pose to another, of the same model or of another with the same rig.

use super::Pose;
use super::pose::Fade;
use super::sample::{Playhead, Values};
use super::travel::Travel;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::model::{Transform, Trs};
use foldhash::HashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// For each item of the other pose's model, the one of ours that has its name.
enum Pairing {
    /// The names are the same, and in the same order.
    InOrder,
    Listed(Vec<Option<usize>>),
}

impl Pairing {
    /// Items that share a name pair in their order.
    fn new<T>(ours: &[T], theirs: &[T], name: fn(&T) -> &str) -> Result<Self> {
        if std::ptr::eq(ours, theirs) || ours.iter().map(name).eq(theirs.iter().map(name)) {
            return Ok(Self::InOrder);
        }
        memory::require_room(128 * ours.len())?;
        let mut by_name = HashMap::<_, VecDeque<_>>::default();
        for (at, own) in ours.iter().enumerate() {
            by_name.entry(name(own)).or_default().push_back(at);
        }
        let partner = |other| by_name.get_mut(name(other))?.pop_front();
        theirs.iter().map(partner).gather().map(Self::Listed)
    }

    fn of(&self, theirs: usize) -> Option<usize> {
        match self {
            Self::InOrder => Some(theirs),
            Self::Listed(all) => all[theirs],
        }
    }

    fn copy<T: Copy>(&self, from: &[T], to: &mut [T]) {
        for (at, &value) in from.iter().enumerate() {
            if let Some(own) = self.of(at) {
                to[own] = value;
            }
        }
    }
}

struct Pairings {
    joints: Pairing,
    attachments: Pairing,
    targets: Pairing,
    clips: Pairing,
    nodes: Pairing,
    target_count: usize,
    /// Whether both models have the very same shapes, as after clips have been joined.
    shares_shapes: bool,
}

impl Pairings {
    fn new(ours: &Pose, theirs: &Pose) -> Result<Self> {
        let (own, other) = (&ours.player, &theirs.player);
        Ok(Self {
            joints: Pairing::new(&own.skeleton.joints, &other.skeleton.joints, |joint| {
                &joint.name
            })?,
            attachments: Pairing::new(
                &own.skeleton.attachments,
                &other.skeleton.attachments,
                |place| &place.name,
            )?,
            targets: Pairing::new(&ours.morphs.targets, &theirs.morphs.targets, |target| {
                &target.name
            })?,
            clips: Pairing::new(&own.animations, &other.animations, |clip| &clip.name)?,
            nodes: Pairing::new(&ours.nodes.scene.nodes, &theirs.nodes.scene.nodes, |node| {
                &node.name
            })?,
            target_count: theirs.morphs.targets.len(),
            shares_shapes: Arc::ptr_eq(&ours.morphs, &theirs.morphs),
        })
    }

    fn copy_values(&self, from: &Values, to: &mut Values, rest: &Values) {
        to.copy_from(rest);
        self.joints.copy(&from.locals, &mut to.locals);
        self.attachments.copy(&from.attachments, &mut to.attachments);
        // The weights of frames have no names, so they fit only if the shapes or the clips do.
        let is_alike = matches!((&self.targets, &self.clips), (Pairing::InOrder, Pairing::InOrder));
        if (is_alike || self.shares_shapes) && to.weights.len() == from.weights.len() {
            to.weights.copy_from_slice(&from.weights);
        } else {
            self.targets.copy(&from.weights[..self.target_count], &mut to.weights);
        }
    }

    /// The same playhead in our model's clips, or `None` if our model lacks the clip.
    fn playhead(&self, playhead: Playhead) -> Option<Playhead> {
        match playhead.animation {
            Some(clip) => Some(Playhead { animation: Some(self.clips.of(clip)?), ..playhead }),
            None => Some(playhead),
        }
    }
}

impl Pose {
    /// Takes on another pose's clip, time, fade, local transforms, morph weights and nodes.
    ///
    /// The other pose may be of another model with the same rig, as after a reload. Their parts are
    /// paired by name, and what has no partner is at rest. Only if the names differ does this allocate.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        let pairings = Pairings::new(self, other)?;
        let joint_count = other.values.locals.len();
        if joint_count > 0 && (0..joint_count).all(|joint| pairings.joints.of(joint).is_none()) {
            return Err(Error::argument("the two poses have no joint in common"));
        }
        self.player.rest.locals.copy_from_slice(&self.player.skeleton.rest);
        self.copy_nodes(other, &pairings.nodes);
        pairings.copy_values(&other.values, &mut self.values, &self.player.rest);
        pairings.copy_values(&other.frozen, &mut self.frozen, &self.player.rest);
        self.playhead = pairings
            .playhead(other.playhead)
            .unwrap_or(Playhead { animation: None, ..other.playhead });
        self.fade = other.fade.map(|fade| Fade {
            outgoing: fade.outgoing.and_then(|playhead| pairings.playhead(playhead)),
            ..fade
        });
        self.player.in_place = other
            .player
            .in_place
            .and_then(|travel| Some(Travel { joint: pairings.joints.of(travel.joint)?, ..travel }));
        self.compose();
        self.sampled = other.sampled.and_then(|playhead| pairings.playhead(playhead));
        if other.has_overrides {
            pairings.joints.copy(&other.matrices, &mut self.matrices);
            if Arc::ptr_eq(&self.player.skeleton, &other.player.skeleton) {
                self.palette.copy_from_slice(&other.palette);
            } else {
                self.derive_palette(0..self.matrices.len());
            }
            self.follow_overrides();
        }
        self.nodes.place_all(&self.matrices);
        Ok(())
    }

    /// Takes on what the host has moved and hidden in another pose. The matrices are left for later.
    fn copy_nodes(&mut self, other: &Self, pairing: &Pairing) {
        let (ours, theirs) = (&mut self.nodes, &other.nodes);
        ours.moved.fill(None);
        ours.is_hidden_by_host.fill(false);
        for (visibility, node) in ours.visibility.iter_mut().zip(&ours.scene.nodes) {
            *visibility = node.visibility;
        }
        for (number, node) in theirs.scene.nodes.iter().enumerate() {
            let Some(own) = pairing.of(number) else { continue };
            ours.is_hidden_by_host[own] = theirs.is_hidden_by_host[number];
            if theirs.visibility[number] != node.visibility {
                ours.visibility[own] = theirs.visibility[number];
            }
            let moved = match node.joint {
                Some(joint) => Some(Transform::from(other.player.rest.locals[joint]))
                    .filter(|&rest| rest != other.player.skeleton.rest[joint].into()),
                None => theirs.moved.get(number).copied().flatten(),
            };
            match (moved.filter(|_| ours.scene.is_kept), ours.scene.nodes[own].joint) {
                (Some(local), Some(joint)) => self.player.rest.locals[joint] = Trs::of_unit(local),
                (Some(local), None) => ours.moved[own] = Some(local),
                (None, _) => {}
            }
        }
        ours.spread_hiding(0..ours.visibility.len());
    }
}
