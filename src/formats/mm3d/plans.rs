//! Decides which shapes each vertex needs.
//!
//! A vertex's normal changes when a neighbour moves, so it has a shape at each key of any of them.

use super::adjacency::Adjacency;
use super::clips::Clip;
use super::tracks::VertexTracks;
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::{Order, sort_floats};
use crate::model::{Moment, Sequence};
use foldhash::HashMap;

/// The shapes that one clip gives to the vertices whose neighbours have the same patterns of keys.
pub(super) struct Plan {
    pub(super) clip: usize,
    pub(super) shapes: Vec<PlannedShape>,
}

pub(super) struct PlannedShape {
    /// When the clip reaches the shape.
    pub(super) moment: Moment,
    pub(super) weight: u32,
}

/// The vertices that have the same plans, and so move together.
pub(super) struct Cohort {
    /// Places in [`Plans::all`], at most one for each clip.
    pub(super) plans: Vec<usize>,
    /// The file's vertices, in order. Those that no triangle uses are left out.
    pub(super) vertices: Temporary<u32>,
}

/// A list of plans, as the last one and the list before it. List 0 is empty.
#[derive(Clone, Copy, Default)]
struct PlanList {
    before: u32,
    last: usize,
}

pub(super) struct Plans {
    pub(super) all: Vec<Plan>,
    pub(super) weight_count: u32,
    lists: Temporary<PlanList>,
    list_of_vertex: Temporary<u32>,
}

/// What the clip in hand has to do with a vertex.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The pattern of its own track, if it has one.
    pattern: Option<u32>,
    /// Whether it or a neighbour has a track.
    is_touched: bool,
}

impl Plans {
    /// Also gives each clip the sequences that play its shapes.
    pub(super) fn new(
        adjacency: &Adjacency,
        vertex_count: usize,
        clips: &mut [Clip],
    ) -> Result<Self> {
        let mut plans = Self {
            all: Vec::new(),
            weight_count: 0,
            lists: memory::filled(PlanList::default(), 1)?.into(),
            list_of_vertex: memory::zeroed(vertex_count)?.into(),
        };
        let mut marks = Temporary::from(memory::filled(Mark::default(), vertex_count)?);
        for (number, clip) in clips.iter_mut().enumerate() {
            let touched = mark(adjacency, &clip.vertices, &mut marks)?;
            plans.add_clip(adjacency, number, clip, &touched, &marks)?;
            for &vertex in touched.iter() {
                marks[vertex as usize] = Mark::default();
            }
        }
        Ok(plans)
    }

    fn add_clip(
        &mut self,
        adjacency: &Adjacency,
        number: usize,
        clip: &mut Clip,
        touched: &[u32],
        marks: &[Mark],
    ) -> Result<()> {
        let (mut plan_of_patterns, mut longer_lists) = (HashMap::default(), HashMap::default());
        let mut patterns = Vec::new();
        for &vertex in touched {
            patterns.clear();
            adjacency.visit_near(vertex, |near| match marks[near as usize].pattern {
                Some(pattern) if patterns.last() != Some(&pattern) => patterns.push(pattern),
                _ => {}
            });
            patterns.sort_unstable();
            patterns.dedup();
            let plan = match plan_of_patterns.get(&patterns) {
                Some(&known) => known,
                None => {
                    let (sequence, shapes) = self.sequence(&clip.vertices, &patterns);
                    memory::push(&mut clip.curves.sequences, sequence)?;
                    memory::push(&mut self.all, Plan { clip: number, shapes })?;
                    plan_of_patterns.insert(patterns.clone(), self.all.len() - 1);
                    self.all.len() - 1
                }
            };
            let list = &mut self.list_of_vertex[vertex as usize];
            let new = self.lists.len() as u32;
            let longer = *longer_lists.entry((*list, plan)).or_insert(new);
            if longer == new {
                memory::push(&mut self.lists, PlanList { before: *list, last: plan })?;
            }
            *list = longer;
        }
        Ok(())
    }

    /// The shapes that some patterns of keys make together, and the sequence that plays them.
    fn sequence(
        &mut self,
        tracks: &VertexTracks,
        patterns: &[u32],
    ) -> (Sequence, Vec<PlannedShape>) {
        let patterns = || patterns.iter().map(|&pattern| &tracks.patterns[pattern as usize]);
        let mut times: Vec<_> = patterns().flat_map(|knots| &knots.times).copied().collect();
        sort_floats(&mut times);
        times.dedup();
        let (mut sequence, mut shapes) =
            (Sequence { times: Vec::new(), weights: Vec::new() }, Vec::new());
        let mut known = HashMap::default();
        for time in times {
            let [before, at] = [Moment::JustBefore(time), Moment::At(time)].map(|moment| {
                let blends = patterns().map(|knots| knots.blend(moment));
                let state: Vec<_> =
                    blends.map(|(values, share)| (values, share.to_bits())).collect();
                let moves = state.iter().any(|(values, _)| *values != [None; 2]);
                moves.then(|| {
                    *known.entry(state).or_insert_with(|| {
                        shapes.push(PlannedShape { moment, weight: self.weight_count });
                        self.weight_count += 1;
                        self.weight_count - 1
                    })
                })
            });
            for weight in [before, at].into_iter().skip(usize::from(before == at)) {
                sequence.times.push(time);
                sequence.weights.push(weight);
            }
        }
        (sequence, shapes)
    }

    /// The cohorts in the order of their plans. Laying each one's vertices together makes for long runs.
    pub(super) fn cohorts(&self, adjacency: &Adjacency) -> Result<Vec<Cohort>> {
        let mut cohorts = Vec::new();
        let mut cohort_of_list = self.lists.iter().map(|_| None).gather_temporary()?;
        for (vertex, &list) in (0..).zip(self.list_of_vertex.iter()) {
            if adjacency.corners_at(vertex).is_empty() {
                continue;
            }
            let place = *cohort_of_list[list as usize].get_or_insert(cohorts.len());
            if place == cohorts.len() {
                let cohort = Cohort { plans: self.spell_out(list)?, vertices: Temporary::new() };
                memory::push(&mut cohorts, cohort)?;
            }
            memory::push(&mut cohorts[place].vertices, vertex)?;
        }
        cohorts.order_by(|a, b| a.plans.cmp(&b.plans));
        Ok(cohorts)
    }

    fn spell_out(&self, mut list: u32) -> Result<Vec<usize>> {
        let mut plans = Vec::new();
        while list != 0 {
            let PlanList { before, last } = self.lists[list as usize];
            memory::push(&mut plans, last)?;
            list = before;
        }
        plans.reverse();
        Ok(plans)
    }

    /// The weights of a cohort's shapes, in their order.
    pub(super) fn weights_of(&self, cohort: &Cohort) -> Result<Vec<u32>> {
        let shapes = cohort.plans.iter().flat_map(|&plan| &self.all[plan].shapes);
        shapes.map(|shape| shape.weight).gather()
    }
}

/// Marks the vertices that have a track or are beside one, and returns them in order.
fn mark(
    adjacency: &Adjacency,
    tracks: &VertexTracks,
    marks: &mut [Mark],
) -> Result<Temporary<u32>> {
    let mut touched = Temporary::new();
    for track in &tracks.tracks {
        let corners = adjacency.corners_at(track.vertex).len();
        if corners == 0 {
            continue;
        }
        marks[track.vertex as usize].pattern = Some(track.pattern as u32);
        memory::reserve(&mut touched, 3 * corners, 0)?;
        adjacency.visit_near(track.vertex, |near| {
            if !std::mem::replace(&mut marks[near as usize].is_touched, true) {
                touched.push(near);
            }
        });
    }
    touched.sort_unstable();
    Ok(touched)
}
