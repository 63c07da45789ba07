//! What a bearing is: its dimensions and oil, the checks on them, and the scales that they set.

use super::bore::{Bore, Land, Lobes};
use super::film::{Cavitation, Grid, Section};
use super::layout::{Groove, MAX_GROOVES, lay_out};
use super::limits::{require_number, require_within};
use crate::error::{Error, Result, require_at_most, require_non_negative, require_positive};

const MIN_GRID: (usize, usize) = (24, 5);
const MAX_GRID: (usize, usize) = (4096, 129);
const MAX_LOBE_ORDER: usize = 64;

/// Whether the film may be turbulent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Regime {
    /// Wherever its own Reynolds number says so.
    Auto,
    Laminar,
}

/// Where oil enters.
#[derive(Clone, Debug)]
pub enum Grooves {
    Fixed(Vec<Groove>),
    /// Along a line that stays opposite the journal's displacement.
    WidestGap,
}

/// A bearing as its user describes it.
#[derive(Clone, Debug)]
pub struct Specification {
    pub length: f64,
    pub diameter: f64,
    pub radial_clearance: f64,
    pub viscosity: f64,
    pub density: f64,
    pub grooves: Grooves,
    pub bore_error: Vec<Lobes>,
    pub journal_error: Vec<Lobes>,
    pub cavitation: Cavitation,
    pub regime: Regime,
    /// Nodes around and along the bearing.
    pub grid: Option<(usize, usize)>,
}

/// A checked specification, with its grid laid out.
#[derive(Debug)]
pub struct Bearing {
    pub(super) specification: Specification,
    pub(super) bore: Bore,
    /// The nodes around and along the bearing.
    pub grid: (usize, usize),
}

/// The units of the scaled equations at one speed and viscosity.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scales {
    pub pressure: f64,
    pub force: f64,
    /// The Reynolds number of a film as thick as the clearance; zero to keep the film laminar.
    pub reynolds: f64,
}

impl Bearing {
    pub fn new(specification: Specification) -> Result<Self> {
        specification.check_dimensions()?;
        let lobes = specification.checked_lobes()?;
        let highest_order = lobes.iter().map(|(lobes, _)| lobes.order).max().unwrap_or(0);
        let (around, along) = specification.checked_grid(highest_order)?;
        let (grooves, follows_journal) = match &specification.grooves {
            Grooves::Fixed(grooves) => (grooves.as_slice(), false),
            Grooves::WidestGap => (&[Groove { angle: 0.0, arc: 0.0 }][..], true),
        };
        let section = Section::new(along, specification.length / specification.diameter);
        let lands = lay_out(around, grooves)?.into_iter().map(|(mesh, groove)| Land {
            waves: lobes.iter().map(|(lobes, _)| mesh.wave(lobes.order)).collect(),
            grid: Grid { mesh, section: section.clone(), cavitation: specification.cavitation },
            groove,
        });
        let bore = Bore { lands: lands.collect(), lobes, follows_journal };
        Ok(Self { specification, bore, grid: (around, along) })
    }

    pub(super) fn scales(&self, speed: f64, viscosity: f64) -> Scales {
        let Specification { diameter, radial_clearance, density, regime, .. } = self.specification;
        let radius = 0.5 * diameter;
        let pressure = 6.0 * viscosity * speed * (radius / radial_clearance).powi(2);
        let reynolds = match regime {
            Regime::Auto => density * speed * radius * radial_clearance / viscosity,
            Regime::Laminar => 0.0,
        };
        Scales { pressure, force: pressure * radius * radius, reynolds }
    }
}

impl Specification {
    /// The ranges catch millimetres given as metres.
    fn check_dimensions(&self) -> Result<()> {
        require_within("diameter", self.diameter, 1e-5..=5.0, "m")?;
        require_within("viscosity", self.viscosity, 1e-7..=1e4, "Pa s")?;
        require_within("density", self.density, 1e-2..=3e4, "kg/m^3")?;
        for (name, value, shares) in [
            ("length", self.length, 1e-3..=10.0),
            ("radial_clearance", self.radial_clearance, 1e-5..=0.05),
        ] {
            let share = require_positive(name, value)? / self.diameter;
            if !shares.contains(&share) {
                let problem = format!(
                    "must be {} to {} times the diameter, but {value} m is {share:.1e} times {} m: \
                     are both in metres?",
                    shares.start(),
                    shares.end(),
                    self.diameter
                );
                return Err(Error::invalid(name, problem));
            }
        }
        Ok(())
    }

    /// The lobes that are not flat, in units of the clearance, and whether each spins.
    fn checked_lobes(&self) -> Result<Vec<(Lobes, bool)>> {
        let mut checked = Vec::new();
        for (name, errors, spins) in
            [("bore_error", &self.bore_error, false), ("journal_error", &self.journal_error, true)]
        {
            require_at_most("the number of Lobes", errors.len(), MAX_LOBE_ORDER)?;
            for &lobes in errors {
                if require_at_most("a lobe order", lobes.order, MAX_LOBE_ORDER)? < 2 {
                    return Err(Error::invalid(name, "must have lobes of order 2 or more"));
                }
                require_number("a lobe phase", lobes.phase)?;
                if require_non_negative("a lobe amplitude", lobes.amplitude)? > 0.0 {
                    let amplitude = lobes.amplitude / self.radial_clearance;
                    checked.push((Lobes { amplitude, ..lobes }, spins));
                }
            }
        }
        let total: f64 = checked.iter().map(|(lobes, _)| lobes.amplitude).sum();
        if total > 0.9 {
            let problem = format!(
                "have amplitudes that sum to {total:.3} times radial_clearance, above the limit \
                 of 0.9: are they in metres?"
            );
            return Err(Error::invalid("bore_error and journal_error", problem));
        }
        Ok(checked)
    }

    fn checked_grid(&self, highest_order: usize) -> Result<(usize, usize)> {
        let Some((around, along)) = self.grid else {
            let lands = match &self.grooves {
                Grooves::Fixed(grooves) => grooves.len().min(MAX_GROOVES),
                Grooves::WidestGap => 1,
            };
            let along = if self.length <= 1.25 * self.diameter { 17 } else { 33 };
            // Gümbel's film is several times cheaper to solve, and can afford more nodes.
            let fewest = if self.cavitation == Cavitation::Gumbel { 288 } else { 144 };
            return Ok(((36 * highest_order.max(lands)).max(fewest), along));
        };
        require_at_most("the grid's number of nodes around", around, MAX_GRID.0)?;
        require_at_most("the grid's number of nodes along", along, MAX_GRID.1)?;
        let fewest = MIN_GRID.0.max(6 * highest_order);
        if around < fewest {
            let problem = format!("must have at least {fewest} nodes around, not {around}");
            return Err(Error::invalid("grid", problem));
        }
        if along < MIN_GRID.1 || along % 2 == 0 {
            let problem = format!(
                "must have an odd number of nodes along, at least {}, for Simpson's rule; not {along}",
                MIN_GRID.1
            );
            return Err(Error::invalid("grid", problem));
        }
        Ok((around, along))
    }
}
