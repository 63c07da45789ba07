//! How grooves divide a bore into lands, and how the grid's nodes are shared among them.

use std::f64::consts::TAU;

use super::film::{Mesh, apportion};
use super::limits::require_number;
use crate::error::{Error, Result, require_at_most, require_non_negative};

pub const MAX_GROOVES: usize = 64;
/// A groove narrower than this is one line of nodes, and a land must be wider.
const NARROWEST_ARC: f64 = 1e-6;

/// An axial groove at ambient pressure, `arc` wide and centred on `angle`.
#[derive(Clone, Copy, Debug)]
pub struct Groove {
    pub angle: f64,
    pub arc: f64,
}

/// Each land's mesh, with the angles of the nodes in the groove that follows it.
pub fn lay_out(nodes: usize, grooves: &[Groove]) -> Result<Vec<(Mesh, Vec<f64>)>> {
    let grooves = sorted(grooves)?;
    let Some(&first) = grooves.first() else { return Ok(vec![(Mesh::closed(nodes), vec![])]) };
    let next_turn = Groove { angle: first.angle + TAU, ..first };
    // Grooves and lands in turn, each as its arc and the fewest cells that it can have.
    let mut spans = Vec::new();
    for (groove, next) in grooves.iter().zip(grooves[1..].iter().chain([&next_turn])) {
        let between = next.angle - groove.angle - 0.5 * (groove.arc + next.arc);
        if between < NARROWEST_ARC {
            let problem = "must not touch or overlap: are they in radians?";
            return Err(Error::invalid("grooves", problem));
        }
        spans.extend(match groove.arc < NARROWEST_ARC {
            true => [(0.0, 0), (groove.arc + between, 4)],
            false => [(groove.arc, 1), (between, 4)],
        });
    }
    apportion(nodes, &mut spans).map_err(|fewest| {
        Error::invalid(
            "grid",
            format!("must have at least {fewest} nodes around for these grooves"),
        )
    })?;
    spans.rotate_left(1);
    let mut end = first.angle - 0.5 * first.arc + spans[spans.len() - 1].0;
    let land = |&[land, (arc, cells)]: &[(f64, usize); 2]| {
        let mesh = Mesh::open(end, &[land]);
        end += land.0 + arc;
        (mesh, (0..cells).map(|cell| end - arc + arc * cell as f64 / cells as f64).collect())
    };
    Ok(spans.as_chunks().0.iter().map(land).collect())
}

/// The grooves in order of angle, within one turn.
fn sorted(grooves: &[Groove]) -> Result<Vec<Groove>> {
    require_at_most("the number of grooves", grooves.len(), MAX_GROOVES)?;
    let mut sorted = Vec::new();
    for groove in grooves {
        let angle = require_number("a groove's angle", groove.angle)?.rem_euclid(TAU);
        if require_non_negative("a groove's arc", groove.arc)? >= TAU {
            let problem =
                format!("must be less than a turn, not {}: is it in radians?", groove.arc);
            return Err(Error::invalid("a groove's arc", problem));
        }
        sorted.push(Groove { angle, ..*groove });
    }
    sorted.sort_by(|first, second| first.angle.total_cmp(&second.angle));
    Ok(sorted)
}
