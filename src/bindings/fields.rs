//! Results as dicts of named fields, which the Python classes take as keywords.

use pyo3::prelude::*;
use pyo3::types::PyDict;

pub type Fields<'py> = Bound<'py, PyDict>;

/// Named results, added to new [`Fields`] or to those given: `fields!(py; rank: 3, scale: 0.5)`.
macro_rules! fields {
    ($py:expr; $($name:ident: $value:expr),* $(,)?) => {
        fields!(in pyo3::types::PyDict::new($py); $($name: $value),*)
    };
    (in $fields:expr; $($name:ident: $value:expr),* $(,)?) => {{
        let fields = $fields;
        $(fields.set_item(pyo3::intern!(fields.py(), stringify!($name)), $value)?;)*
        PyResult::Ok(fields)
    }};
}
pub(super) use fields;
