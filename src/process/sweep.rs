//! Triangulates a large polygon in one sweep upwards, where ear clipping would take seconds.
//!
//! The sweep line cuts the polygon in spans. Below each span hangs a chain of corners that are not
//! yet closed off; each new corner clips from that chain all the ears that it can see.

use glam::DVec2;

const NONE: usize = usize::MAX;

/// A corner in the chain that hangs below a span.
struct Link {
    corner: usize,
    /// The neighbours to the left and to the right.
    sides: [usize; 2],
}

/// A part of the sweep line that lies inside the polygon.
#[derive(Clone, Copy)]
struct Span {
    /// The edges that bound the span on the left and right. Edge n runs from corner n to the next.
    edges: [usize; 2],
    /// The left and right end of its chain.
    ends: [usize; 2],
    /// The link that was added last, which sees every point of the span.
    newest: usize,
}

const LEFT: usize = 0;
const RIGHT: usize = 1;

struct Sweep<'a> {
    outline: &'a [[f64; 2]],
    /// The corners that differ from the one before, as numbers in `outline`.
    corners: Vec<usize>,
    links: Vec<Link>,
    spans: Vec<Span>,
    /// The open spans, from left to right.
    open: Vec<u32>,
    span_of_edge: Vec<usize>,
    triangles: &'a mut Vec<u32>,
}

/// Replaces `triangles` with those that cover a counter-clockwise outline. If the outline is not
/// simple, this returns `None` or gives some triangle the wrong winding.
pub(super) fn triangulate(outline: &[[f64; 2]], triangles: &mut Vec<u32>) -> Option<()> {
    triangles.clear();
    let corners: Vec<_> =
        (0..outline.len()).filter(|&at| outline[at] != outline[(at + 1) % outline.len()]).collect();
    let span_of_edge = vec![NONE; corners.len()];
    let (links, spans, open) = Default::default();
    let mut sweep = Sweep { outline, corners, links, spans, open, span_of_edge, triangles };
    let mut order: Vec<_> = (0..sweep.corners.len()).collect();
    // Where a doubled edge puts two corners on one spot, the reflex one opens the gap for the other.
    order.sort_by(|&a, &b| {
        let by_place = sweep.height(a).partial_cmp(&sweep.height(b));
        let by_turn = || sweep.is_convex(a).cmp(&sweep.is_convex(b));
        by_place.filter(|order| order.is_ne()).unwrap_or_else(by_turn)
    });
    for corner in order {
        sweep.visit(corner)?;
    }
    sweep.open.is_empty().then_some(())
}

impl Sweep<'_> {
    fn point(&self, corner: usize) -> DVec2 {
        self.outline[self.corners[corner]].into()
    }

    /// The key by which the sweep meets corners: upwards, and from left to right at one height.
    fn height(&self, corner: usize) -> (f64, f64) {
        (self.point(corner).y, self.point(corner).x)
    }

    fn neighbours(&self, corner: usize) -> (usize, usize) {
        let last = self.corners.len() - 1;
        (corner.checked_sub(1).unwrap_or(last), if corner == last { 0 } else { corner + 1 })
    }

    /// Twice the signed area of a triangle, which is positive if it runs counter-clockwise.
    fn signed_area(&self, triangle: [usize; 3]) -> f64 {
        let [a, b, c] = triangle.map(|corner| self.point(corner));
        (b - a).perp_dot(c - a)
    }

    fn is_convex(&self, corner: usize) -> bool {
        let (before, after) = self.neighbours(corner);
        self.signed_area([before, corner, after]) > 0.0
    }

    fn visit(&mut self, corner: usize) -> Option<()> {
        let (before, after) = self.neighbours(corner);
        let (arriving, leaving) = (before, corner);
        let is_below = |other| self.height(other) < self.height(corner);
        let span_of = |edge: usize| Some(self.span_of_edge[edge]).filter(|&span| span != NONE);
        match (is_below(before), is_below(after)) {
            (true, false) => self.advance(span_of(arriving)?, RIGHT, corner, leaving),
            (false, true) => self.advance(span_of(leaving)?, LEFT, corner, arriving),
            (true, true) => self.close(span_of(arriving)?, span_of(leaving)?, corner)?,
            // The bottom of a new span.
            (false, false) if self.is_convex(corner) => {
                let link = self.link(corner, [NONE; 2]);
                let span = Span { edges: [arriving, leaving], ends: [link; 2], newest: link };
                self.open_span(self.spans_left_of(corner, 1.0), span);
            }
            // A reflex corner within a span splits that span, and its chain, at the newest link.
            (false, false) => {
                let place = self.spans_left_of(corner, -1.0);
                let left = self.open[place.checked_sub(1)?] as usize;
                let Span { edges, ends, newest } = self.spans[left];
                let beyond = std::mem::replace(&mut self.links[newest].sides[RIGHT], NONE);
                let twin = self.link(self.links[newest].corner, [NONE, beyond]);
                if let Some(link) = self.links.get_mut(beyond) {
                    link.sides[LEFT] = twin;
                }
                let ends = [twin, if beyond == NONE { twin } else { ends[RIGHT] }];
                let right =
                    self.open_span(place, Span { edges: [arriving, edges[RIGHT]], ends, newest });
                self.spans[left].ends[RIGHT] = newest;
                self.advance(left, RIGHT, corner, leaving);
                self.advance(right, LEFT, corner, arriving);
            }
        }
        Some(())
    }

    /// The number of open spans that start left of a corner. A corner that lies on an edge counts
    /// as being where its inside is: towards its neighbours if `inwards` is 1, and away from them
    /// if it is -1.
    fn spans_left_of(&self, corner: usize, inwards: f64) -> usize {
        let (before, after) = self.neighbours(corner);
        self.open.partition_point(|&span| {
            let top = self.spans[span as usize].edges[LEFT];
            let side = |point| self.signed_area([top, self.neighbours(top).1, point]);
            side(corner) > 0.0
                || side(corner) == 0.0 && inwards * (side(before) + side(after)) > 0.0
        })
    }

    fn link(&mut self, corner: usize, sides: [usize; 2]) -> usize {
        self.links.push(Link { corner, sides });
        self.links.len() - 1
    }

    fn open_span(&mut self, place: usize, span: Span) -> usize {
        let number = self.spans.len();
        for edge in span.edges {
            self.span_of_edge[edge] = number;
        }
        self.spans.push(span);
        self.open.insert(place, number as u32);
        number
    }

    /// Clips ears from one end of a chain, all of them if `forced`, and returns its new end.
    fn clip(&mut self, span: usize, side: usize, corner: usize, forced: bool) -> usize {
        let mut end = self.spans[span].ends[side];
        while let inner = self.links[end].sides[1 - side]
            && inner != NONE
        {
            let [left, right] = if side == RIGHT { [inner, end] } else { [end, inner] };
            let ear = [self.links[left].corner, self.links[right].corner, corner];
            if !forced && self.signed_area(ear) <= 0.0 {
                break;
            }
            self.triangles.extend(ear.map(|corner| self.corners[corner] as u32));
            end = inner;
        }
        end
    }

    /// Moves one side of a span past `corner` and on to `edge`.
    fn advance(&mut self, span: usize, side: usize, corner: usize, edge: usize) {
        let end = self.clip(span, side, corner, false);
        let link = self.link(corner, if side == RIGHT { [end, NONE] } else { [NONE, end] });
        self.links[end].sides[side] = link;
        self.span_of_edge[edge] = span;
        let span = &mut self.spans[span];
        (span.edges[side], span.ends[side], span.newest) = (edge, link, link);
    }

    /// Ends a span at its top, or joins two that meet.
    fn close(&mut self, left: usize, right: usize, corner: usize) -> Option<()> {
        if left == right {
            self.clip(left, RIGHT, corner, true);
        } else {
            let Span { edges, ends, .. } = self.spans[right];
            let first = self.clip(right, LEFT, corner, false);
            self.advance(left, RIGHT, corner, edges[RIGHT]);
            let joint = self.spans[left].newest;
            self.links[joint].sides[RIGHT] = first;
            self.links[first].sides[LEFT] = joint;
            self.spans[left].ends[RIGHT] = ends[RIGHT];
        }
        // The span is next to where the corner sorts, unless the outline is tangled.
        let near = self.spans_left_of(corner, 0.0).saturating_sub(2);
        let mut places = (near..self.open.len()).chain(0..near);
        let place = places.find(|&place| self.open[place] as usize == right)?;
        self.open.remove(place);
        Some(())
    }
}
