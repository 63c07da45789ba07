//! The call gate: how work leaves Python, and how its failure comes back.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::runtime::{OutOfMemory, cancellable};

pyo3::create_exception!(
    leastwise,
    FitError,
    PyValueError,
    "The input is well formed, but determines no answer."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid { .. } | Error::TooLarge { .. } => PyValueError::new_err(message),
            Error::Undetermined(_) => FitError::new_err(message),
            Error::Cancelled => PyKeyboardInterrupt::new_err(message),
        }
    }
}

/// How long a call may take.
#[derive(Clone, Copy)]
pub enum Pace {
    /// Holds the interpreter lock: taking it back from a busy thread can cost milliseconds.
    Quick,
    /// Releases the lock, and answers Ctrl-C at each checkpoint.
    Long,
}

impl Pace {
    /// The pace for about this many arithmetic operations.
    pub fn of(operations: usize) -> Self {
        if operations < 10_000_000 { Self::Quick } else { Self::Long }
    }
}

/// Runs numerical work on behalf of Python.
pub fn call<T: Send>(
    py: Python<'_>,
    pace: Pace,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let guarded = || catch_unwind(AssertUnwindSafe(work));
    let outcome = match pace {
        Pace::Quick => guarded(),
        Pace::Long => {
            let outcome = py.detach(|| cancellable(signal_handler_raised, guarded));
            if let Some(raised) = PyErr::take(py) {
                return Err(raised);
            }
            outcome
        }
    };
    // PyO3's own `PanicException` would pass through `except Exception` and stop a production line.
    let result = outcome.map_err(|panic| {
        if let Some(refused) = panic.downcast_ref::<OutOfMemory>() {
            return PyMemoryError::new_err(refused.to_string());
        }
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
        PyRuntimeError::new_err(format!("this is a bug in leastwise: {cause}"))
    })?;
    Ok(result?)
}

/// Runs pending signal handlers, and leaves what one raises for [`call`] to collect.
fn signal_handler_raised() -> bool {
    let raised = |py: Python<'_>| py.check_signals().map_err(|error| error.restore(py)).is_err();
    // An interpreter that is shutting down wants no more work done.
    Python::try_attach(raised).unwrap_or(true)
}
