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

/// One land and the groove that follows it.
pub struct Sector {
    pub mesh: Mesh,
    /// The angles of the groove's nodes.
    pub groove: Vec<f64>,
    /// Which of the steps lies on this land, and on what node.
    pub step: Option<(usize, usize)>,
}

/// Lays out the nodes so that one lies on each edge of a groove, and at each angle of `steps`.
pub fn lay_out(nodes: usize, grooves: &[Groove], steps: &[f64]) -> Result<Vec<Sector>> {
    let grooves = sorted(grooves)?;
    let Some(&first) = grooves.first() else {
        return Ok(vec![Sector { mesh: Mesh::closed(nodes), groove: vec![], step: None }]);
    };
    let next_turn = Groove { angle: first.angle + TAU, ..first };
    let width = |groove: &Groove| if groove.arc < NARROWEST_ARC { 0.0 } else { groove.arc };
    // Each sector's pocket, land and groove, as an arc and the fewest cells that it can have.
    let (mut spans, mut lands) = (Vec::new(), Vec::new());
    for (groove, next) in grooves.iter().zip(grooves[1..].iter().chain([&next_turn])) {
        if next.angle - groove.angle - 0.5 * (groove.arc + next.arc) < NARROWEST_ARC {
            let problem = "must not touch or overlap: are they in radians?";
            return Err(Error::invalid("grooves", problem));
        }
        let start = groove.angle + 0.5 * width(groove);
        let arc = next.angle - 0.5 * width(next) - start;
        let mut pockets = steps.iter().map(|step| (step - start).rem_euclid(TAU)).enumerate();
        let step =
            pockets.find(|(_, pocket)| (NARROWEST_ARC..arc - NARROWEST_ARC).contains(pocket));
        let pocket = step.map_or(0.0, |(_, pocket)| pocket);
        spans.extend(
            [(pocket, 4), (arc - pocket, 4), (width(next), 1)]
                .map(|span| if span.0 > 0.0 { span } else { (0.0, 0) }),
        );
        lands.push((start, step.map(|(index, _)| index)));
    }
    if lands.iter().filter_map(|(_, step)| *step).count() < steps.len() {
        let problem =
            "must have their steps on the lands, at most one on each: is the angle in radians?";
        return Err(Error::invalid("dams", problem));
    }
    apportion(nodes, &mut spans).map_err(|fewest| {
        Error::invalid(
            "grid",
            format!("must have at least {fewest} nodes around for these grooves"),
        )
    })?;
    let sectors = spans.as_chunks().0.iter().zip(lands).map(
        |(&[pocket, land, (arc, cells)], (start, step))| {
            let node = |cell| start + pocket.0 + land.0 + arc * cell as f64 / cells as f64;
            Sector {
                mesh: Mesh::open(start, &[pocket, land]),
                groove: (0..cells).map(node).collect(),
                step: step.map(|index| (index, pocket.1)),
            }
        },
    );
    Ok(sectors.collect())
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
