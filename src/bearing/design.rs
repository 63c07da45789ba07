//! What a bearing is: its dimensions and oil, the checks on them, and the scales that they set.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::film::{Geometry, Harmonic, Mesh, Section};
use crate::error::{Error, Result, require_at_most, require_non_negative, require_positive};

const MIN_GRID: (usize, usize) = (24, 5);
const MAX_GRID: (usize, usize) = (4096, 129);
const MAX_LOBE_ORDER: usize = 64;
const MAX_GROOVES: usize = 64;

/// What becomes of the film where its pressure would fall below ambient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cavitation {
    /// It ruptures, with no pressure gradient at its edge.
    SwiftStieber,
    /// It is solved as if full, and negative pressure is then discarded.
    Gumbel,
}

/// Whether the film may be turbulent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Regime {
    /// Wherever its own Reynolds number says so.
    Auto,
    Laminar,
}

/// An axial groove at ambient pressure, `arc` wide and centred on `angle`.
#[derive(Clone, Copy, Debug)]
pub struct Groove {
    pub angle: f64,
    pub arc: f64,
}

/// Where oil enters.
#[derive(Clone, Debug)]
pub enum Grooves {
    Fixed(Vec<Groove>),
    /// Along a line that stays opposite the journal's displacement.
    WidestGap,
}

/// A form error that adds `amplitude * cos(order * angle + phase)` to a radius.
#[derive(Clone, Copy, Debug)]
pub struct Lobes {
    pub order: usize,
    pub amplitude: f64,
    pub phase: f64,
}

/// A bearing as its user describes it.
#[derive(Clone, Debug)]
pub struct Design {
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

/// A checked design, with its grid laid out.
#[derive(Debug)]
pub struct Bearing {
    pub(super) design: Design,
    pub(super) geometry: Geometry,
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
    pub fn new(design: Design) -> Result<Self> {
        design.check_dimensions()?;
        let lobes = design.checked_lobes()?;
        let highest_order = lobes.iter().map(|(lobes, _)| lobes.order).max().unwrap_or(0);
        let (around, along) = design.checked_grid(highest_order)?;
        let mesh = match &design.grooves {
            Grooves::Fixed(grooves) => Mesh::new(around, &checked_grooves(grooves)?)?,
            Grooves::WidestGap => Mesh::new(around, &[Groove { angle: 0.0, arc: 0.0 }])?,
        };
        let harmonic = |&(lobes, spins): &(Lobes, bool)| Harmonic::new(&mesh, lobes, spins);
        let geometry = Geometry {
            lobes: lobes.iter().map(harmonic).collect(),
            section: Section::new(along, design.length / design.diameter),
            mesh,
            follows_journal: matches!(design.grooves, Grooves::WidestGap),
            cavitation: design.cavitation,
        };
        Ok(Self { design, geometry })
    }

    /// The nodes around and along the bearing.
    pub fn grid(&self) -> (usize, usize) {
        (self.geometry.mesh.angles.len(), 2 * self.geometry.section.rows + 1)
    }

    pub(super) fn scales(&self, speed: f64, viscosity: f64) -> Scales {
        let Design { diameter, radial_clearance, density, regime, .. } = self.design;
        let radius = 0.5 * diameter;
        let pressure = 6.0 * viscosity * speed * (radius / radial_clearance).powi(2);
        let reynolds = match regime {
            Regime::Auto => density * speed * radius * radial_clearance / viscosity,
            Regime::Laminar => 0.0,
        };
        Scales { pressure, force: pressure * radius * radius, reynolds }
    }
}

impl Design {
    /// The ranges are wide enough for any real bearing, and catch millimetres given as metres.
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

/// The grooves in order of angle, within one turn.
fn checked_grooves(grooves: &[Groove]) -> Result<Vec<Groove>> {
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

/// Passes a finite number through.
pub(super) fn require_number(argument: &'static str, value: f64) -> Result<f64> {
    if value.is_finite() {
        return Ok(value);
    }
    Err(Error::invalid(argument, format!("must be finite, not {value}")))
}

/// Passes a positive quantity through if it is within its stated range.
pub(super) fn require_within(
    argument: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
    unit: &str,
) -> Result<f64> {
    if range.contains(&require_positive(argument, value)?) {
        return Ok(value);
    }
    let (low, high) = range.into_inner();
    let problem =
        format!("must be from {low:?} to {high:?} {unit}, not {value:?}: is it in {unit}?");
    Err(Error::invalid(argument, problem))
}

pub(super) fn require_speed(speed: f64) -> Result<f64> {
    require_within("speed", speed, 1e-6..=1e7, "rad/s")
}

pub(super) fn require_load(load: f64) -> Result<f64> {
    require_within("load", load, 1e-9..=1e15, "N")
}
