//! The quadratic forms that give a sample's distance to each class, and to all the other classes.
//!
//! One factorisation of all the samples `X` serves every class: leaving a class out is a downdate.
//! With `A` the rows of that class and `a` the ridge,
//!
//! ```text
//! wide:  L L' = XX' + a I,  h = L^-1 X t:   l^2 = |t|^2 - |h|^2 + |P h|^2
//! tall:  M = (X'X + a I)^-1,  u = A M t:    l^2 = a t'M t + a u' (I - A M A')^-1 u
//! ```
//!
//! where `P` projects onto the class's columns of `L^-1`.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::scores::{Decision, ROW_MAJOR};
use crate::error::{Error, Result, require_finite};
use crate::learn::classes::Classes;
use crate::linalg::centered::select_rows;
use crate::linalg::dense::{
    Cholesky, Eigen, gram, orthonormal_rows, product, solve_lower_triangular,
    solve_upper_triangular, symmetric_eigen,
};
use crate::linalg::operator::{require_gram_order, require_table};
use crate::linalg::vector::squared_norm;
use crate::runtime::{checkpoint, parallel_map};

/// The default ridge, and the least that keeps dependent samples apart, over a squared length.
/// Accuracy on the ORL faces is flat over five decades about the default.
const DEFAULT_RIDGE: f64 = 1e-4;
const LEAST_RIDGE: f64 = 1e-10;
/// A Gram matrix knows nothing of directions whose eigenvalue is below this share of the largest.
const NULL_SHARE: f64 = 1e-13;
/// Small classes are taken together, up to about so many rows, to share a pass over the factor.
const BATCH_ROWS: usize = 192;

#[derive(Clone, Copy)]
pub struct Settings {
    pub rule: Decision,
    pub alpha: Option<f64>,
    /// Truncates in place of the ridge; under [`Decision::Both`], only for the other classes.
    pub rank: Option<usize>,
}

/// The arrays of a [`super::Model`], and the ridge.
pub struct Fit {
    pub shared: Array2<f64>,
    pub factors: Array2<f64>,
    pub terms: Array2<f64>,
    pub alpha: f64,
    /// If the spans are affine hulls: what takes a sample to their space.
    pub hull: Option<Array2<f64>>,
}

/// `a |t|^2 + b |shared t|^2 + c |factor u|^2`.
struct Form {
    weights: [f64; 3],
    factor: Array2<f64>,
}

const LESS_ITS_PROJECTION: [f64; 3] = [1.0, 0.0, -1.0];

#[derive(Clone, Copy)]
enum Span {
    Ridge(f64),
    Rank(usize),
}

/// What is factored once for all classes.
enum Whole {
    /// The nearest rule needs nothing.
    Unused,
    Wide {
        gram: Array2<f64>,
        lower: Array2<f64>,
        inverse_lower: Array2<f64>,
    },
    Tall {
        gram: Array2<f64>,
        factor: Cholesky,
    },
}

/// Fits row-major samples.
pub fn fit(samples: ArrayView2<f64>, classes: &Classes, settings: Settings) -> Result<Fit> {
    let Settings { rule, rank, .. } = settings;
    require_within_limits(samples.dim(), classes, settings)?;
    let alpha = ridge(samples, settings.alpha)?;
    let others_span = rank.map_or(Span::Ridge(alpha), Span::Rank);
    let own_span = if rule == Decision::Nearest { others_span } else { Span::Ridge(alpha) };

    let whole = if rule == Decision::Nearest { Whole::Unused } else { Whole::new(samples, alpha)? };
    let members = classes.members();
    let batches = members.chunks((BATCH_ROWS * members.len()).div_ceil(samples.nrows()));
    let forms = parallel_map(batches, |batch| {
        let (mut forms, mut downdates) =
            (Vec::new(), whole.downdates(samples, batch, others_span)?.into_iter());
        for members in batch {
            checkpoint()?;
            let class = select_rows(samples, members);
            if rule != Decision::Farthest {
                forms.push(whole.own(class.view(), members, own_span)?);
            }
            if rule != Decision::Nearest {
                let afresh = || whole.others(class.view(), members, others_span);
                forms.push(downdates.next().flatten().map_or_else(afresh, Ok)?);
            }
        }
        Ok(forms)
    })?;
    let forms: Vec<_> = forms.into_iter().flatten().collect();

    let shared = match whole {
        Whole::Unused => Array2::zeros((0, samples.ncols())),
        Whole::Wide { inverse_lower, .. } => product(inverse_lower.view(), samples)?,
        Whole::Tall { factor, .. } => factor.inverse_lower() * alpha.sqrt(),
    };
    let factors: Vec<_> = forms.iter().map(|form| form.factor.view()).collect();
    let factors = ndarray::concatenate(Axis(0), &factors).expect("all factors are as wide");
    let terms = forms
        .iter()
        .map(|&Form { weights: [a, b, c], ref factor }| [a, b, c, factor.nrows() as f64]);
    Ok(Fit { shared, factors, terms: terms.collect::<Vec<_>>().into(), alpha, hull: None })
}

fn require_within_limits(
    (rows, columns): (usize, usize),
    classes: &Classes,
    Settings { rule, rank, .. }: Settings,
) -> Result<()> {
    let largest_class = classes.sizes.iter().copied().max().unwrap_or(0);
    require_gram_order((if rule == Decision::Nearest { largest_class } else { rows }, columns))?;
    let Some(rank) = rank else { return Ok(()) };
    if rank >= columns {
        let problem = format!("must be below the {columns} features, or every distance is zero");
        return Err(Error::invalid("rank", problem));
    }
    let classes = if rule == Decision::Nearest { 0 } else { classes.count() };
    require_table("classes times rank times dimension", classes * rank.min(rows), rows.min(columns))
}

fn ridge(samples: ArrayView2<f64>, alpha: Option<f64>) -> Result<f64> {
    let (entries, rows) = (samples.to_slice().expect(ROW_MAJOR), samples.nrows() as f64);
    let mean_square = squared_norm(entries) / rows;
    if !mean_square.is_normal() {
        require_finite("X", entries, samples.ncols())?;
        return Err(Error::undetermined(
            "the samples are all zero, or too large or small to square",
        ));
    }
    let least = LEAST_RIDGE.max(64.0 * f64::EPSILON * rows) * mean_square;
    Ok(alpha.unwrap_or(DEFAULT_RIDGE * mean_square).max(least))
}

impl Whole {
    fn new(samples: ArrayView2<f64>, alpha: f64) -> Result<Self> {
        let is_wide = samples.nrows() < samples.ncols();
        let gram = gram(if is_wide { samples.t() } else { samples.view() })?;
        let factor = factor(gram.clone(), alpha)?;
        Ok(if is_wide {
            Self::Wide {
                gram,
                lower: factor.lower().as_standard_layout().into_owned(),
                inverse_lower: factor.inverse_lower(),
            }
        } else {
            Self::Tall { gram, factor }
        })
    }

    /// The distance to one class.
    fn own(&self, class: ArrayView2<f64>, members: &[usize], span: Span) -> Result<Form> {
        match self {
            Self::Wide { gram, lower, .. } => among_rows(gram, lower, members, span),
            _ if class.nrows() < class.ncols() => span.by_rows(gram(class.t())?, class),
            _ => span.by_columns(gram(class)?),
        }
    }

    /// [`Whole::others`] for those classes of tall samples that are small enough for a downdate.
    fn downdates(
        &self,
        samples: ArrayView2<f64>,
        batch: &[Vec<usize>],
        span: Span,
    ) -> Result<Vec<Option<Form>>> {
        let (Self::Tall { factor: whole, .. }, Span::Ridge(alpha)) = (self, span) else {
            return Ok(Vec::new());
        };
        let is_small = |members: &&Vec<usize>| members.len() < samples.ncols();
        let rows = Vec::from_iter(batch.iter().filter(is_small).flatten().copied());
        let mut whitened = select_rows(samples, &rows);
        solve_lower_triangular(whole.lower(), whitened.view_mut().reversed_axes());
        let (mut solved, mut first) = (whitened.clone(), 0);
        solve_upper_triangular(whole.lower().t(), solved.view_mut().reversed_axes());
        let mut form = |count: usize| {
            let own = s![first..first + count, ..];
            first += count;
            let downdate =
                factor(-gram(whitened.slice(own).t())?, 1.0)?.inverse_lower() * alpha.sqrt();
            Ok(Form {
                weights: [0.0, 1.0, 1.0],
                factor: product(downdate.view(), solved.slice(own))?,
            })
        };
        batch
            .iter()
            .map(|members| is_small(&members).then(|| form(members.len())).transpose())
            .collect()
    }

    /// The distance to all the samples but one class.
    fn others(&self, class: ArrayView2<f64>, members: &[usize], span: Span) -> Result<Form> {
        match (self, span) {
            (Self::Wide { inverse_lower, .. }, Span::Ridge(_)) => {
                let columns = select_rows(inverse_lower.t(), members);
                let factor = orthonormal_rows(columns).ok_or_else(too_dependent)?;
                Ok(Form { weights: [1.0, -1.0, 1.0], factor })
            }
            (Self::Wide { gram, lower, .. }, Span::Rank(_)) => {
                let others: Vec<_> =
                    (0..gram.nrows()).filter(|row| members.binary_search(row).is_err()).collect();
                among_rows(gram, lower, &others, span)
            }
            (Self::Tall { gram: all, .. }, _) => span.by_columns(all - gram(class)?),
            (Self::Unused, _) => unreachable!("the nearest rule measures no other classes"),
        }
    }
}

/// The distance to some rows of wide samples, from `h`: their products with `t` are `L h`.
fn among_rows(gram: &Array2<f64>, lower: &Array2<f64>, rows: &[usize], span: Span) -> Result<Form> {
    let part = Array2::from_shape_fn((rows.len(), rows.len()), |(i, j)| gram[[rows[i], rows[j]]]);
    span.by_rows(part, select_rows(lower.view(), rows).view())
}

impl Span {
    /// From `AA'`, and the matrix that gives `A t`.
    fn by_rows(self, gram: Array2<f64>, products: ArrayView2<f64>) -> Result<Form> {
        let whitener = match self {
            Self::Ridge(alpha) => factor(gram, alpha)?.inverse_lower(),
            Self::Rank(rank) => {
                let Eigen { values, vectors } = truncated(gram.view(), rank)?;
                (vectors / values.sqrt()).reversed_axes()
            }
        };
        Ok(Form { weights: LESS_ITS_PROJECTION, factor: product(whitener.view(), products)? })
    }

    /// From `A'A`.
    fn by_columns(self, gram: Array2<f64>) -> Result<Form> {
        Ok(match self {
            Self::Ridge(alpha) => {
                Form { weights: [0.0, 0.0, alpha], factor: factor(gram, alpha)?.inverse_lower() }
            }
            Self::Rank(rank) => {
                let factor = truncated(gram.view(), rank)?.vectors.reversed_axes();
                Form { weights: LESS_ITS_PROJECTION, factor }
            }
        })
    }
}

fn truncated(gram: ArrayView2<f64>, rank: usize) -> Result<Eigen> {
    let Eigen { values, vectors } = symmetric_eigen(gram)?;
    let count =
        values.iter().take(rank).take_while(|&&value| value > NULL_SHARE * values[0].abs()).count();
    Ok(Eigen {
        values: values.slice_move(s![..count]),
        vectors: vectors.slice(s![.., ..count]).to_owned(),
    })
}

fn factor(mut gram: Array2<f64>, ridge: f64) -> Result<Cholesky> {
    gram.diag_mut().mapv_inplace(|pivot| pivot + ridge);
    Cholesky::new(gram).ok_or_else(too_dependent)
}

fn too_dependent() -> Error {
    Error::undetermined("the samples are too nearly dependent for so small an alpha")
}
