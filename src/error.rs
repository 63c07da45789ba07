//! The one error type, named by cause, and the preconditions that every wing shares.

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a computation gave no answer. Messages are written for the Python user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// An argument is malformed. `problem` completes a sentence that starts with its name.
    #[error("{argument} {problem}")]
    Invalid { argument: &'static str, problem: String },
    /// The request is past a stated limit.
    #[error("{quantity} is {requested}, above the limit of {limit}")]
    TooLarge { quantity: &'static str, requested: usize, limit: usize },
    /// The input is well formed, but determines no answer.
    #[error("{0}")]
    Undetermined(String),
    /// The caller asked for the work to stop.
    #[error("the computation was cancelled")]
    Cancelled,
}

impl Error {
    /// An [`Error::Invalid`], as in `invalid("scale", "must be positive")`.
    pub fn invalid(argument: &'static str, problem: impl Into<String>) -> Self {
        Self::Invalid { argument, problem: problem.into() }
    }

    /// An [`Error::Undetermined`] with this cause.
    pub fn undetermined(cause: impl Into<String>) -> Self {
        Self::Undetermined(cause.into())
    }
}

/// Refuses NaN and infinity in row-major `values`, naming the first such row.
pub fn require_finite<T>(argument: &'static str, values: &[T], columns: usize) -> Result<()>
where
    T: Copy + Into<f64>,
{
    let is_finite = |value: &T| (*value).into().is_finite();
    // Without an early exit the scan vectorises.
    if values.iter().fold(true, |all, value| all & is_finite(value)) {
        return Ok(());
    }
    let index = values.iter().take_while(|value| is_finite(value)).count();
    let (row, value) = (index / columns.max(1), values.get(index).map_or(f64::NAN, |&v| v.into()));
    Err(Error::invalid(argument, format!("must be finite, but row {row} holds {value}")))
}

/// Passes a finite number above zero through.
pub fn require_positive(argument: &'static str, value: f64) -> Result<f64> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(Error::invalid(argument, format!("must be positive and finite, not {value}")))
}

/// Passes a finite number of at least zero through.
pub fn require_non_negative(argument: &'static str, value: f64) -> Result<f64> {
    if value >= 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(Error::invalid(argument, format!("must be finite and not negative, not {value}")))
}

/// Passes a size through if it is within its stated limit. Call it before allocating.
pub fn require_at_most(quantity: &'static str, requested: usize, limit: usize) -> Result<usize> {
    if requested <= limit {
        return Ok(requested);
    }
    Err(Error::TooLarge { quantity, requested, limit })
}

/// Accepts `count` finite, non-negative weights that are not all zero.
pub fn require_weights(argument: &'static str, weights: &[f64], count: usize) -> Result<()> {
    let invalid = |problem: String| Err(Error::invalid(argument, problem));
    if weights.len() != count {
        return invalid(format!("must have one entry per row ({count}), not {}", weights.len()));
    }
    require_finite(argument, weights, 1)?;
    if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
        return invalid(format!("must not be negative, but row {row} holds {}", weights[row]));
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return invalid("must not be all zero".into());
    }
    Ok(())
}

/// Looks `name` up among an option's `choices`, listing them if it is misspelt.
pub fn choose<T: Copy>(argument: &'static str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let chosen = choices.iter().find(|(known, _)| *known == name);
    chosen.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| format!("{known:?}")).collect();
        Error::invalid(argument, format!("must be one of {}, not {name:?}", names.join(", ")))
    })
}
