//! The films of all lands together: their force along each of the bore's coordinates, and its
//! linearisation.
//!
//! A pad that carries no load has no tilt of its own. So each is nudged towards the journal by a
//! slight moment, against slight friction, and an idle one rests where its film just begins.

use nalgebra::{DMatrix, DVector, Matrix2};

use super::bore::{Bore, Pose};
use super::film::{Edge, Film, Vector};
use super::heat::Heating;
use super::impedance::Impedance;
use super::precision::Precision;
use crate::error::Result;

/// The step of forward differences, as a share of the linear range. Its own error and that of
/// rounding are then both below 1e-5.
pub const DIFFERENCE_STEP: f64 = 1e-6;
/// The slight moment, as a share of the typical force. A pad on the verge of a load carries about
/// its root. At 1e-8 some orbits took five times as long.
const PAD_BIAS: f64 = 1e-6;
/// The friction lets a dry pad tilt by this much in a unit of time.
const PAD_DRIFT: f64 = 0.1;
/// A pivot's loss factor at the running speed: less than steel's.
const PIVOT_LOSS: f64 = 1e-4;
/// That of a pivot that carries less than this share of the typical force. Its film then comes and
/// goes, and without damping of its own the pad chatters, at hundreds of steps each time. Both
/// were set by hand, on the five slowest of 520 random machines.
const IDLE_LOSS: f64 = 0.03;
const IDLE_FORCE: f64 = 3e-3;

/// The units of the scaled equations at one speed and viscosity.
#[derive(Clone, Copy, Debug)]
pub struct Scales {
    pub viscosity: f64,
    pub pressure: f64,
    pub force: f64,
    /// The Reynolds number of a film as thick as the clearance; zero to keep the film laminar.
    pub reynolds: f64,
    pub pivot_stiffness: f64,
    pub heating: Option<Heating>,
}

/// What a derivative is taken by.
#[derive(Clone, Copy, PartialEq)]
pub enum By {
    Position,
    Velocity,
}

/// What acts on one of a pad's coordinates besides its film.
struct Support {
    force: f64,
    stiffness: f64,
    damping: f64,
}

pub struct Films<'a> {
    pub bore: &'a Bore,
    pub lands: Vec<Film<'a>>,
    pub bias: f64,
    pub friction: f64,
    pivot_stiffness: f64,
    /// Of each land, as last solved for with a free edge.
    pub forces: Vec<Vector>,
    table: Option<Impedance>,
}

impl<'a> Films<'a> {
    pub fn new(bore: &'a Bore) -> Self {
        let lands: Vec<_> = bore.lands.iter().map(|land| Film::new(&land.grid, 0.0)).collect();
        let (forces, bias) = (vec![Vector::zeros(); lands.len()], PAD_BIAS * bore.typical_force());
        Self {
            bore,
            lands,
            bias,
            friction: bias / PAD_DRIFT,
            pivot_stiffness: 0.0,
            table: None,
            forces,
        }
    }

    /// With the fluidity of each land, if there is any.
    pub fn frozen(bore: &'a Bore, scales: &Scales, fluidity: &[Vec<f64>]) -> Self {
        let mut films = Self::new(bore);
        films.set_scales(scales);
        for (film, fluidity) in films.lands.iter_mut().zip(fluidity) {
            film.ring.fluidity.clone_from(fluidity);
        }
        films
    }

    /// Takes the force from a table from now on, if the bore allows. At rest at `centre`, the film
    /// has this `force` and this stiffness and damping.
    pub fn tabulate(
        &mut self,
        centre: Vector,
        force: Vector,
        exact: [Matrix2<f64>; 2],
        precision: Precision,
    ) -> Result<()> {
        let pose = Pose::new(centre.as_slice(), &[], 0.0);
        self.table = Impedance::of(self.bore, &pose, precision);
        if self.table.is_some() {
            let lacking = force - self.land_force(0, &pose, Edge::Close)?;
            let stiffness = exact[0] - self.land_coefficients(0, &pose, By::Position)?;
            let damping = exact[1] - self.land_coefficients(0, &pose, By::Velocity)?;
            self.table.iter_mut().for_each(|table| table.defect = (lacking, stiffness, damping));
        }
        Ok(())
    }

    pub fn set_scales(&mut self, scales: &Scales) {
        self.pivot_stiffness = scales.pivot_stiffness;
        self.lands.iter_mut().for_each(|film| film.ring.reynolds = scales.reynolds);
    }

    /// The force of one land on a journal that is clear of it.
    pub fn land_force(&mut self, land: usize, pose: &Pose, edge: Edge) -> Result<Vector> {
        let force = match &mut self.table {
            None => {
                let gap = self.bore.gap(land, pose);
                gap.turn * self.lands[land].solve(&gap, edge)?
            }
            Some(table) => table.force(self.bore, &mut self.lands[0], pose)?,
        };
        if !matches!(edge, Edge::Kept) {
            self.forces[land] = force;
        }
        Ok(force)
    }

    /// Of a pad's tilt, or else of its give, at this value and rate.
    fn support(&self, is_tilt: bool, [value, rate]: [f64; 2]) -> Support {
        if is_tilt {
            let damping = self.friction;
            return Support { force: self.bias - damping * rate, stiffness: 0.0, damping };
        }
        let spring = self.pivot_stiffness;
        let scale = spring / (IDLE_FORCE * self.bore.typical_force());
        let idle = IDLE_LOSS * spring * (-(scale * value).powi(2)).exp();
        let damping = self.friction + PIVOT_LOSS * spring + idle;
        let stiffness = spring - 2.0 * scale * scale * value * idle * rate;
        Support { force: -spring * value - damping * rate, stiffness, damping }
    }

    /// Adds the force along each coordinate to `total`.
    pub fn add_force(&mut self, pose: &Pose, edge: Edge, total: &mut [f64]) -> Result<()> {
        for (index, land) in self.bore.lands.iter().enumerate() {
            let force = self.land_force(index, pose, edge)?;
            (total[0], total[1]) = (total[0] + force.x, total[1] + force.y);
            for (nth, &(at, direction)) in land.freedoms.iter().enumerate() {
                total[at] +=
                    force.dot(&direction) + self.support(nth == 0, pose.coordinate(at)).force;
            }
        }
        Ok(())
    }

    /// Adds minus the derivatives of the force last solved for to `total`: stiffness or damping.
    ///
    /// A land feels only its own `e`, so two nudges of the journal tell all of them.
    pub fn add_coefficients(
        &mut self,
        pose: &Pose,
        by: By,
        total: &mut DMatrix<f64>,
    ) -> Result<()> {
        for (index, land) in self.bore.lands.iter().enumerate() {
            let own = self.land_coefficients(index, pose, by)?;
            let freedoms = || {
                [(0, Vector::x()), (1, Vector::y())]
                    .into_iter()
                    .chain(land.freedoms.iter().copied())
            };
            for (row, along) in freedoms() {
                for (column, moved) in freedoms() {
                    total[(row, column)] += along.dot(&(own * moved));
                }
            }
            for (nth, &(at, _)) in land.freedoms.iter().enumerate() {
                let support = self.support(nth == 0, pose.coordinate(at));
                total[(at, at)] +=
                    if by == By::Position { support.stiffness } else { support.damping };
            }
        }
        Ok(())
    }

    fn land_coefficients(&mut self, land: usize, pose: &Pose, by: By) -> Result<Matrix2<f64>> {
        let gap = self.bore.gap(land, pose).least();
        let step = DIFFERENCE_STEP * gap.min(self.bore.wedge_at(pose));
        let mut column = |axis: usize| -> Result<Vector> {
            let mut nudged = *pose;
            (if by == By::Position { &mut nudged.position } else { &mut nudged.velocity })[axis] +=
                step;
            Ok((self.forces[land] - self.land_force(land, &nudged, Edge::Kept)?) / step)
        };
        Ok(Matrix2::from_columns(&[column(0)?, column(1)?]))
    }

    /// The force along each coordinate.
    pub fn force(&mut self, pose: &Pose, edge: Edge) -> Result<DVector<f64>> {
        let mut total = DVector::zeros(self.bore.freedoms);
        self.add_force(pose, edge, total.as_mut_slice()).map(|()| total)
    }
}
