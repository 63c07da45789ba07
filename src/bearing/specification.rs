//! What a bearing is: its dimensions and oil, and the checks on them.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::RangeInclusive;

use super::bore::Lobes;
use super::film::{Cavitation, Section};
use super::layout::{Groove, MAX_GROOVES};
use super::limits::{require_between, require_number, require_within};
use super::oil::Oil;
use crate::error::{Error, Result, require_at_most, require_non_negative, require_positive};

const MIN_GRID: (usize, usize) = (24, 5);
const MAX_GRID: (usize, usize) = (4096, 129);
const MAX_LOBE_ORDER: usize = 64;
const PADS: RangeInclusive<usize> = 3..=12;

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
    BetweenPads(Pads),
}

/// Like pads, evenly spaced, each free to tilt about its pivot.
#[derive(Clone, Copy, Debug)]
pub struct Pads {
    pub count: usize,
    pub arc: f64,
    /// One pivot is at the bottom; otherwise two are equally far from it.
    pub is_load_on_pad: bool,
    pub pivot_stiffness: Option<f64>,
}

/// A pocket from a land's leading edge to a step at `angle`.
#[derive(Clone, Copy, Debug)]
pub struct Dam {
    pub angle: f64,
    pub width: f64,
    pub depth: f64,
}

/// A bearing as its user describes it.
#[derive(Clone, Debug)]
pub struct Specification {
    pub length: f64,
    pub diameter: f64,
    pub radial_clearance: f64,
    /// At the supply, if there is an `oil`; otherwise everywhere.
    pub viscosity: f64,
    pub oil: Option<Oil>,
    pub density: f64,
    pub grooves: Grooves,
    /// One less the assembled clearance over the lands' machined one.
    pub preload: f64,
    /// The share of a land's arc from its leading edge to its pivot.
    pub offset: f64,
    pub dams: Vec<Dam>,
    pub bore_error: Vec<Lobes>,
    pub journal_error: Vec<Lobes>,
    pub cavitation: Cavitation,
    pub regime: Regime,
    /// Nodes around and along the bearing.
    pub grid: Option<(usize, usize)>,
}

impl Specification {
    pub(super) fn pads(&self) -> Option<Pads> {
        if let Grooves::BetweenPads(pads) = self.grooves { Some(pads) } else { None }
    }

    pub(super) fn grooves(&self) -> Vec<Groove> {
        match &self.grooves {
            Grooves::Fixed(grooves) => grooves.clone(),
            Grooves::WidestGap => vec![Groove { angle: 0.0, arc: 0.0 }],
            &Grooves::BetweenPads(Pads { count, arc, is_load_on_pad, .. }) => {
                let pitch = TAU / count as f64;
                let pivot = if is_load_on_pad { 0.0 } else { 0.5 * pitch } - FRAC_PI_2;
                let first = pivot + (0.5 - self.offset) * arc + 0.5 * pitch;
                (0..count)
                    .map(|pad| Groove { angle: first + pad as f64 * pitch, arc: pitch - arc })
                    .collect()
            }
        }
    }

    /// From an end of the bearing to the side of a dam's pocket, in radii.
    pub(super) fn margin(&self, dam: &Dam) -> f64 {
        (self.length - dam.width) / self.diameter
    }

    pub(super) fn section(&self, along: usize, dams: &[Dam]) -> Result<Section> {
        let half_length = self.length / self.diameter;
        let mut sides: Vec<f64> = dams.iter().map(|dam| self.margin(dam)).chain([0.0]).collect();
        sides.sort_by(f64::total_cmp);
        sides.dedup_by(|next, kept| *next - *kept < 1e-6 * half_length);
        Section::new(along, half_length, &sides[1..]).map_err(|fewest| {
            Error::invalid(
                "grid",
                format!("must have at least {fewest} nodes along for these dams"),
            )
        })
    }

    pub(super) fn check_shape(&self) -> Result<()> {
        let has_lands = match &self.grooves {
            Grooves::Fixed(grooves) => !grooves.is_empty(),
            Grooves::WidestGap => false,
            Grooves::BetweenPads(_) => true,
        };
        for (name, is_given) in [
            ("preload", self.preload != 0.0),
            ("a dam", !self.dams.is_empty()),
            ("a supply temperature", self.oil.is_some()),
        ] {
            if is_given && !has_lands {
                return Err(Error::invalid(
                    name,
                    "needs grooves at fixed angles, between which the lands lie",
                ));
            }
        }
        require_between("preload", self.preload, 0.0..=0.9, "")?;
        require_between(
            "offset",
            self.offset,
            if self.pads().is_some() { 0.4..=0.75 } else { 0.0..=1.0 },
            " of the arc",
        )?;
        if let Some(Pads { count, arc, pivot_stiffness, .. }) = self.pads() {
            if !PADS.contains(&count) {
                return Err(Error::invalid(
                    "pads",
                    format!("must number from {} to {}, not {count}", PADS.start(), PADS.end()),
                ));
            }
            require_within("arc", arc, 0.1..=TAU / count as f64, "radians")?;
            pivot_stiffness
                .map(|stiffness| require_within("pivot_stiffness", stiffness, 1e4..=1e15, "N/m"))
                .transpose()?;
        }
        require_at_most("the number of dams", self.dams.len(), MAX_GROOVES)?;
        for dam in &self.dams {
            require_number("a dam's angle", dam.angle)?;
            require_between(
                "a dam's width",
                dam.width / self.length,
                0.01..=1.0,
                " times the length",
            )?;
            require_between(
                "a dam's depth",
                dam.depth / self.radial_clearance,
                0.0..=30.0,
                " times radial_clearance",
            )?;
        }
        Ok(())
    }

    /// The ranges catch millimetres given as metres.
    pub(super) fn check_dimensions(&self) -> Result<()> {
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
    pub(super) fn checked_lobes(&self) -> Result<Vec<(Lobes, bool)>> {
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

    /// The same bearing on the grid for a thin film, unless it has a grid of its own.
    pub(super) fn refined(&self, (around, _): (usize, usize)) -> Option<Self> {
        let grid = Some(((2 * around).min(MAX_GRID.0), 33));
        self.grid.is_none().then(|| Self { grid, ..self.clone() })
    }

    pub(super) fn checked_grid(
        &self,
        highest_order: usize,
        lands: usize,
    ) -> Result<(usize, usize)> {
        let Some((around, along)) = self.grid else {
            let lands = lands.min(MAX_GROOVES);
            let along =
                if self.length <= 1.25 * self.diameter && self.dams.len() < 3 { 17 } else { 33 };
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
