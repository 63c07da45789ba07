//! The nodes around the bearing.
//!
//! Every groove edge is a node, and the nodes between two edges are evenly spaced. Face `i` lies
//! halfway from node `i` to the next, and the cell of a node reaches from face to face.

use std::f64::consts::TAU;

use crate::bearing::design::Groove;
use crate::error::{Error, Result};

/// A groove narrower than this is one line of nodes, and a land must be wider.
const NARROWEST_ARC: f64 = 1e-6;

#[derive(Debug)]
pub struct Mesh {
    /// Ascending over one turn. Where there are grooves, the first node is in one.
    pub angles: Vec<f64>,
    /// From each node to the next.
    pub steps: Vec<f64>,
    /// Of each node's cell.
    pub widths: Vec<f64>,
    pub in_groove: Vec<bool>,
    /// The wave of order one, which also gives the outward direction at each node.
    pub direction: Wave,
}

/// The cosine and sine of a multiple of the angle: at every node, and then at every face.
#[derive(Debug)]
pub struct Wave {
    pub cos: Vec<f64>,
    pub sin: Vec<f64>,
}

/// A groove, or the land between two.
struct Span {
    arc: f64,
    cells: usize,
    is_groove: bool,
}

impl Mesh {
    /// Lays out `nodes` among `grooves`, which are in order of angle.
    pub fn new(nodes: usize, grooves: &[Groove]) -> Result<Self> {
        let mut spans = spans(grooves)?;
        let fewest: usize = spans.iter().map(|span| span.cells).sum();
        if nodes < fewest {
            let problem = format!("must have at least {fewest} nodes around for these grooves");
            return Err(Error::invalid("grid", problem));
        }
        for _ in fewest..nodes {
            // The half cell rounds each span's share to the nearest whole number.
            let need = |span: &Span| span.arc / (span.cells as f64 + 0.5);
            if let Some(coarsest) = spans.iter_mut().max_by(|a, b| need(a).total_cmp(&need(b))) {
                coarsest.cells += 1;
            }
        }

        let (mut angles, mut steps, mut in_groove) = (Vec::new(), Vec::new(), Vec::new());
        let mut start = grooves.first().map_or(0.0, |groove| groove.angle - 0.5 * groove.arc);
        for span in spans {
            for cell in 0..span.cells {
                let step = span.arc / span.cells as f64;
                angles.push(start + cell as f64 * step);
                steps.push(step);
                in_groove.push(span.is_groove || (cell == 0 && !grooves.is_empty()));
            }
            start += span.arc;
        }
        let width = |node: usize| 0.5 * (steps[(node + nodes - 1) % nodes] + steps[node]);
        let widths = (0..nodes).map(width).collect();
        Ok(Self { direction: Wave::new(&angles, &steps, 1), angles, steps, widths, in_groove })
    }

    #[inline(always)]
    pub fn before(&self, node: usize) -> usize {
        if node == 0 { self.angles.len() - 1 } else { node - 1 }
    }

    #[inline(always)]
    pub fn after(&self, node: usize) -> usize {
        if node + 1 == self.angles.len() { 0 } else { node + 1 }
    }
}

/// The grooves and lands in turn, each with the fewest cells that it can have.
fn spans(grooves: &[Groove]) -> Result<Vec<Span>> {
    let land = |arc| Span { arc, cells: 4, is_groove: false };
    let Some(first) = grooves.first() else { return Ok(vec![land(TAU)]) };
    let next_turn = Groove { angle: first.angle + TAU, ..*first };
    let mut spans = Vec::new();
    for (groove, next) in grooves.iter().zip(grooves[1..].iter().chain([&next_turn])) {
        let between = next.angle - groove.angle - 0.5 * (groove.arc + next.arc);
        if between < NARROWEST_ARC {
            return Err(Error::invalid(
                "grooves",
                "must not touch or overlap: are they in radians?",
            ));
        }
        if groove.arc < NARROWEST_ARC {
            spans.push(land(groove.arc + between));
        } else {
            spans.extend([Span { arc: groove.arc, cells: 1, is_groove: true }, land(between)]);
        }
    }
    Ok(spans)
}

impl Wave {
    pub fn new(angles: &[f64], steps: &[f64], order: usize) -> Self {
        let faces = angles.iter().zip(steps).map(|(angle, step)| angle + 0.5 * step);
        let points = angles.iter().copied().chain(faces);
        let (sin, cos) = points.map(|angle| (order as f64 * angle).sin_cos()).unzip();
        Self { cos, sin }
    }

    /// Adds a multiple of the cosine and of the sine to `values`: nodes and faces, or faces only.
    #[inline(always)]
    pub fn add_to(&self, values: &mut [f64], of_cos: f64, of_sin: f64) {
        let skipped = self.cos.len() - values.len();
        let waves = self.cos[skipped..].iter().zip(&self.sin[skipped..]);
        for (value, (cos, sin)) in values.iter_mut().zip(waves) {
            *value += of_cos * cos + of_sin * sin;
        }
    }
}
