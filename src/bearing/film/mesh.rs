//! The nodes around one land.
//!
//! Face `i` lies halfway from node `i` to the next, and the cell of a node reaches from face to
//! face. A land between grooves is stored as a ring too: its first and last nodes are held at
//! ambient pressure, so that the face between them plays no part.

use std::f64::consts::TAU;

#[derive(Debug)]
pub struct Mesh {
    /// Ascending.
    pub angles: Vec<f64>,
    /// From each node to the next.
    pub steps: Vec<f64>,
    /// Of each node's cell.
    pub widths: Vec<f64>,
    /// The faces that lie on the land: all but the last, unless it is a whole bore.
    pub faces: usize,
    /// The wave of order one, which also gives the outward direction at each node.
    pub direction: Wave,
}

/// The cosine and sine of a multiple of the angle: at every node, and then at every face.
#[derive(Debug, Default)]
pub struct Wave {
    pub cos: Vec<f64>,
    pub sin: Vec<f64>,
}

impl Mesh {
    /// A whole bore, without grooves.
    pub fn closed(nodes: usize) -> Self {
        Self::new(0.0, vec![TAU / nodes as f64; nodes], nodes)
    }

    /// A land from `start`, as stretches of an arc and a number of even cells.
    pub fn open(start: f64, stretches: &[(f64, usize)]) -> Self {
        let cells = |&(arc, cells): &(f64, usize)| std::iter::repeat_n(arc / cells as f64, cells);
        let steps: Vec<f64> = stretches.iter().flat_map(cells).chain([1.0]).collect();
        let faces = steps.len() - 1;
        Self::new(start, steps, faces)
    }

    fn new(start: f64, steps: Vec<f64>, faces: usize) -> Self {
        let nodes = steps.len();
        let angles = steps.iter().scan(start, |at, step| Some(std::mem::replace(at, *at + step)));
        let width = |node: usize| 0.5 * (steps[(node + nodes - 1) % nodes] + steps[node]);
        let (angles, widths) = (angles.collect(), (0..nodes).map(width).collect());
        let mesh = Self { angles, steps, widths, faces, direction: Wave::default() };
        Self { direction: mesh.wave(1), ..mesh }
    }

    /// The angle from the first node to the last.
    pub fn arc(&self) -> f64 {
        self.angles[self.angles.len() - 1] - self.angles[0]
    }

    pub fn wave(&self, order: usize) -> Wave {
        let beyond = |face| if face < self.faces { 0.5 * self.steps[face] } else { 0.0 };
        let faces = self.angles.iter().enumerate().map(|(face, angle)| angle + beyond(face));
        let points = self.angles.iter().copied().chain(faces);
        let (sin, cos) = points.map(|angle| (order as f64 * angle).sin_cos()).unzip();
        Wave { cos, sin }
    }

    /// Whether the node lies on the edge of a groove.
    #[inline(always)]
    pub fn is_edge(&self, node: usize) -> bool {
        self.faces < self.angles.len() && (node == 0 || node == self.faces)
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

/// Adds cells to `spans` of a length and a count until there are `total`, by Sainte-Laguë's
/// method. The error is their number, if there are more already.
pub fn apportion(total: usize, spans: &mut [(f64, usize)]) -> Result<(), usize> {
    let fewest = spans.iter().map(|span| span.1).sum();
    let need = |&(length, cells): &(f64, usize)| length / (cells as f64 + 0.5);
    for _ in 0..total.checked_sub(fewest).ok_or(fewest)? {
        if let Some(coarsest) = spans.iter_mut().max_by(|a, b| need(a).total_cmp(&need(b))) {
            coarsest.1 += 1;
        }
    }
    Ok(())
}

impl Wave {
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
