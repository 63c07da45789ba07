//! The shape of the gap between the bore and the journal:
//!
//! ```text
//! H = Cp - e · (cos θ, sin θ) + bore(θ) - journal(θ - τ)
//! ```
//!
//! Each land is an arc of a circle, with the machined clearance `Cp`, and `e` is the journal's
//! position from that circle's centre. Preload sets the centre off, and a pad's tilt and the give of
//! its pivot move it. The bore's coordinates are the journal's `X` and `Y`, and then the pads'.

use std::f64::consts::TAU;

use nalgebra::{Complex, UnitComplex};

use super::film::{Gap, Grid, Vector, Wave};

/// A form error that adds `amplitude * cos(order * angle + phase)` to a radius.
#[derive(Clone, Copy, Debug)]
pub struct Lobes {
    pub order: usize,
    pub amplitude: f64,
    pub phase: f64,
}

/// All that the scaled equations know of a bearing.
#[derive(Debug)]
pub struct Bore {
    pub lands: Vec<Land>,
    /// With whether they are the journal's.
    pub lobes: Vec<(Lobes, bool)>,
    /// The mesh turns, to keep its first node at the widest gap.
    pub follows_journal: bool,
    /// The number of coordinates.
    pub freedoms: usize,
}

/// The surface from one groove to the next.
#[derive(Debug)]
pub struct Land {
    pub grid: Grid,
    /// One for each of the bore's `lobes`.
    pub waves: Vec<Wave>,
    /// The angles of the nodes in the groove that follows.
    pub groove: Vec<f64>,
    /// `None` for a part of the bearing's own circle.
    pub preload: Option<Preload>,
    /// A pad's coordinates, each with what it adds to `e`: the tilt, and the give if there is any.
    pub freedoms: Vec<(usize, Vector)>,
}

/// A land that is machined larger than the bearing, or is free to tilt.
#[derive(Debug)]
pub struct Preload {
    /// `Cp`.
    pub clearance: f64,
    /// The direction of the pivot, where the gap around a centred journal is one.
    pub pivot: Vector,
}

/// The journal and the pads at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Pose<'a> {
    pub position: Vector,
    pub velocity: Vector,
    /// How far the journal has turned.
    pub angle: f64,
    /// All coordinates and their rates, for the pads. Those that are missing are zero.
    coordinates: [&'a [f64]; 2],
}

impl<'a> Pose<'a> {
    pub fn new(coordinates: &'a [f64], rates: &'a [f64], angle: f64) -> Self {
        let [position, velocity] = [coordinates, rates]
            .map(|all| all.first_chunk::<2>().copied().unwrap_or_default().into());
        Self { position, velocity, angle, coordinates: [coordinates, rates] }
    }

    /// One of the pads' coordinates, and its rate.
    pub fn coordinate(&self, index: usize) -> [f64; 2] {
        self.coordinates.map(|all| all.get(index).copied().unwrap_or(0.0))
    }
}

/// The gap over one land, in the mesh's axes.
pub struct LandGap<'a> {
    bore: &'a Bore,
    land: &'a Land,
    clearance: f64,
    /// `e`, and its rate.
    pub position: Vector,
    velocity: Vector,
    journal_angle: f64,
    /// From the mesh's axes to the bearing's.
    pub turn: UnitComplex<f64>,
}

impl LandGap<'_> {
    /// The multiples of their wave's cosine and sine that some lobes add to their radius.
    fn radius(&self, &(Lobes { order, amplitude, phase }, spins): &(Lobes, bool)) -> (f64, f64) {
        let angle = self.turn.angle() - if spins { self.journal_angle } else { 0.0 };
        let (sin, cos) = (order as f64 * angle + phase).sin_cos();
        (amplitude * cos, -amplitude * sin)
    }

    /// The thickness at an angle in the following groove: as if a round bore went on there, and
    /// for any other, as at the land's edge.
    pub fn in_groove(&self, angle: f64) -> f64 {
        let angle = if self.land.preload.is_some() { self.land.groove[0] } else { angle };
        let form = |lobes: &(Lobes, bool)| {
            let (of_cos, of_sin) = self.radius(lobes);
            let (sin, cos) = (lobes.0.order as f64 * angle).sin_cos();
            (of_cos * cos + of_sin * sin) * if lobes.1 { -1.0 } else { 1.0 }
        };
        let outward = Vector::new(angle.cos(), angle.sin());
        self.clearance - self.position.dot(&outward) + self.bore.lobes.iter().map(form).sum::<f64>()
    }

    /// The least thickness.
    pub fn least(&self) -> f64 {
        let (mesh, eccentricity) = (&self.land.grid.mesh, self.position.norm());
        if !eccentricity.is_finite() {
            return f64::NEG_INFINITY;
        }
        if !self.bore.lobes.is_empty() {
            let mut thickness = vec![0.0; mesh.direction.cos.len()];
            self.sample(&mut thickness, &mut []);
            let in_groove = self.land.groove.iter().map(|&angle| self.in_groove(angle));
            return thickness.into_iter().chain(in_groove).fold(f64::INFINITY, f64::min);
        }
        let beyond_start =
            || (self.position.y.atan2(self.position.x) - mesh.angles[0]).rem_euclid(TAU);
        if self.land.preload.is_none() || beyond_start() <= mesh.arc() {
            return self.clearance - eccentricity;
        }
        let Wave { cos, sin } = &mesh.direction;
        let [first, last] =
            [0, mesh.faces].map(|edge| self.position.dot(&Vector::new(cos[edge], sin[edge])));
        self.clearance - first.max(last)
    }
}

impl Gap for LandGap<'_> {
    #[inline(always)]
    fn sample(&self, thickness: &mut [f64], drag: &mut [f64]) {
        let Self { position, velocity, .. } = self;
        let direction = &self.land.grid.mesh.direction;
        thickness.fill(self.clearance);
        direction.add_to(thickness, -position.x, -position.y);
        drag.fill(0.0);
        direction.add_to(drag, 2.0 * velocity.y - position.x, -2.0 * velocity.x - position.y);
        for (lobes, wave) in self.bore.lobes.iter().zip(&self.land.waves) {
            let (of_cos, of_sin) = self.radius(lobes);
            let sign = if lobes.1 { -1.0 } else { 1.0 };
            wave.add_to(thickness, sign * of_cos, sign * of_sin);
            // The squeeze of the journal's lobes is twice their wedge, and reverses its sign.
            wave.add_to(drag, of_cos, of_sin);
        }
    }
}

impl Bore {
    pub fn gap(&self, land: usize, pose: &Pose) -> LandGap<'_> {
        let (land, mut motion) = (&self.lands[land], [pose.position, pose.velocity]);
        // A centred journal has its widest gap where it is about to be.
        let turn = match motion.iter().find(|offset| self.follows_journal && offset.norm() > 0.0) {
            Some(offset) => UnitComplex::new_normalize(-Complex::new(offset.x, offset.y)),
            None => UnitComplex::identity(),
        };
        for (order, motion) in motion.iter_mut().enumerate() {
            let pad = land.freedoms.iter().map(|&(at, along)| along * pose.coordinate(at)[order]);
            *motion = pad.fold(turn.inverse() * *motion, |sum, part| sum + part);
        }
        let ([mut position, velocity], mut clearance) = (motion, 1.0);
        if let Some(preload) = &land.preload {
            clearance = preload.clearance;
            position += (clearance - 1.0) * preload.pivot;
        }
        LandGap { bore: self, land, clearance, position, velocity, journal_angle: pose.angle, turn }
    }

    pub fn has_pads(&self) -> bool {
        self.freedoms > 2
    }

    /// The least thickness of the film.
    pub fn least_gap(&self, pose: &Pose) -> f64 {
        // Pads enclose the journal, but fixed lands may leave it a way out through a groove.
        let shell = match &self.lands[0].preload {
            None if self.lobes.is_empty() => return 1.0 - pose.position.norm(),
            Some(preload) if !self.has_pads() => {
                preload.clearance + self.form_error() - pose.position.norm()
            }
            _ => f64::INFINITY,
        };
        (0..self.lands.len()).map(|land| self.gap(land, pose).least()).fold(shell, f64::min)
    }

    /// Whether the film is thicker than `least` everywhere, usually without sampling it.
    pub fn is_clear(&self, pose: &Pose, least: f64) -> bool {
        (!self.has_pads() && 1.0 - pose.position.norm() - self.form_error() > least)
            || self.least_gap(pose) > least
    }

    /// The farthest that the journal's centre can go in each whole degree.
    pub fn outline(&self) -> Vec<Vector> {
        let lobes: f64 = self.journal_lobes().map(|lobes| lobes.amplitude).sum();
        let is_free = |at: Vector| match self.has_pads() {
            true => self
                .lands
                .iter()
                .flat_map(|land| &land.preload)
                .all(|pad| at.dot(&pad.pivot) < 1.0 - lobes),
            false => self.is_clear(&Pose::new(at.as_slice(), &[], at.y.atan2(at.x)), 0.0),
        };
        let farthest = |degrees: u32| {
            let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
            let steps =
                (0..16).map(|halvings| Vector::new(cos, sin) * 8.0 / f64::from(1 << halvings));
            steps.fold(Vector::zeros(), |at, step| if is_free(at + step) { at + step } else { at })
        };
        (0..=360).map(farthest).collect()
    }

    /// About the force of a film at half the clearance, from the short and the long bearing's.
    pub fn typical_force(&self) -> f64 {
        let half_length = 0.5 * self.lands[0].grid.section.length();
        half_length.powi(3) / (1.0 + half_length.powi(2))
    }

    /// How far the gap around a centred journal is from parallel.
    pub fn wedge(&self) -> f64 {
        let preload = self.lands[0].preload.as_ref().map_or(0.0, |preload| preload.clearance - 1.0);
        let depths =
            self.lands.iter().flat_map(|land| &land.grid.pocket).map(|pocket| pocket.depth);
        self.form_error() + preload + depths.fold(0.0, f64::max)
    }

    /// The sum of the lobes' amplitudes.
    pub fn form_error(&self) -> f64 {
        self.lobes.iter().map(|(lobes, _)| lobes.amplitude).sum()
    }

    /// How far the journal can move before the film's force is far from linear in the move.
    pub fn linear_range(&self, pose: &Pose) -> f64 {
        self.least_gap(pose).min(self.wedge_at(pose)).max(1e-30)
    }

    /// The size of what raises a pressure.
    pub fn wedge_at(&self, pose: &Pose) -> f64 {
        (pose.position.norm() + pose.velocity.norm() + self.wedge()).max(1e-30)
    }

    pub fn journal_lobes(&self) -> impl Iterator<Item = &Lobes> {
        self.lobes.iter().filter(|(_, spins)| *spins).map(|(lobes, _)| lobes)
    }

    /// How often in a revolution the journal looks the same; `None` if it is round.
    pub fn journal_symmetry(&self) -> Option<usize> {
        let lowest = self.journal_lobes().map(|lobes| lobes.order).min()?;
        (1..=lowest).rfind(|count| self.journal_lobes().all(|lobes| lobes.order % count == 0))
    }
}
