//! A bearing ready to solve: its lands laid out on their grids, and the scales that it sets.

use std::sync::OnceLock;

use super::bore::{Bore, Land, Preload};
use super::film::{Grid, Vector};
use super::heat::Heating;
use super::layout::{Sector, lay_out};
use super::lubrication::Scales;
use super::specification::{Dam, Grooves, Regime, Specification};
use crate::error::Result;

/// A checked specification, with its grid laid out.
#[derive(Debug)]
pub struct Bearing {
    pub(super) specification: Specification,
    pub(super) bore: Bore,
    /// The nodes around and along the bearing.
    pub grid: (usize, usize),
    finer: OnceLock<Option<Box<Self>>>,
}

impl Bearing {
    pub fn new(specification: Specification) -> Result<Self> {
        specification.check_dimensions()?;
        specification.check_shape()?;
        let (lobes, grooves) = (specification.checked_lobes()?, specification.grooves());
        let highest_order = lobes.iter().map(|(lobes, _)| lobes.order).max().unwrap_or(0);
        let grid = specification.checked_grid(highest_order, grooves.len())?;
        let dams: Vec<Dam> =
            specification.dams.iter().copied().filter(|dam| dam.depth > 0.0).collect();
        let section = specification.section(grid.1, &dams)?;
        let steps: Vec<f64> = dams.iter().map(|dam| dam.angle).collect();

        let Specification { radial_clearance, preload, offset, cavitation, .. } = specification;
        let per_pad =
            specification.pads().map_or(0, |pads| 1 + usize::from(pads.pivot_stiffness.is_some()));
        let land = |(index, Sector { mesh, groove, step }): (usize, Sector)| {
            let (sin, cos) = (mesh.angles[0] + offset * mesh.arc()).sin_cos();
            let (pivot, tangent) = (Vector::new(cos, sin), Vector::new(-sin, cos));
            let pocket = step.map(|(dam, node)| {
                section.pocket(
                    dams[dam].depth / radial_clearance,
                    node,
                    specification.margin(&dams[dam]),
                )
            });
            Land {
                waves: lobes.iter().map(|(lobes, _)| mesh.wave(lobes.order)).collect(),
                grid: Grid { mesh, section: section.clone(), pocket, cavitation },
                groove,
                preload: (preload > 0.0 || per_pad > 0)
                    .then(|| Preload { clearance: 1.0 / (1.0 - preload), pivot }),
                freedoms: (2 + index * per_pad..).zip([tangent, -pivot]).take(per_pad).collect(),
            }
        };
        let lands: Vec<Land> =
            lay_out(grid.0, &grooves, &steps)?.into_iter().enumerate().map(land).collect();
        let follows_journal = matches!(specification.grooves, Grooves::WidestGap);
        let bore = Bore { freedoms: 2 + per_pad * lands.len(), lands, lobes, follows_journal };
        Ok(Self { specification, bore, grid, finer: OnceLock::new() })
    }

    /// The same bearing on a grid that resolves a thin film; `None` if its own grid is to stay.
    pub(super) fn finer(&self) -> Option<&Self> {
        let lay_out = || Self::new(self.specification.refined(self.grid)?).ok().map(Box::new);
        self.finer.get_or_init(lay_out).as_deref()
    }

    /// The scales with the bearing's own oil, or else with this `viscosity` throughout the film.
    pub(super) fn scales(&self, speed: f64, viscosity: Option<f64>) -> Scales {
        let Specification { diameter, radial_clearance, density, regime, oil, .. } =
            self.specification;
        let oil = oil.filter(|_| viscosity.is_none());
        let (viscosity, radius) =
            (viscosity.unwrap_or(self.specification.viscosity), 0.5 * diameter);
        let pressure = 6.0 * viscosity * speed * (radius / radial_clearance).powi(2);
        let force = pressure * radius * radius;
        let pivot_stiffness = self.specification.pads().and_then(|pads| pads.pivot_stiffness);
        Scales {
            viscosity,
            pressure,
            force,
            reynolds: if regime == Regime::Auto { self.reynolds(speed, viscosity) } else { 0.0 },
            pivot_stiffness: pivot_stiffness.unwrap_or(0.0) * radial_clearance / force,
            heating: oil
                .map(|oil| Heating { oil, rise: pressure / (6.0 * density * oil.specific_heat) }),
        }
    }

    pub(super) fn reynolds(&self, speed: f64, viscosity: f64) -> f64 {
        let Specification { diameter, radial_clearance, density, .. } = self.specification;
        density * speed * 0.5 * diameter * radial_clearance / viscosity
    }
}
