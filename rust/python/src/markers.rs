//! Marker hits as NumPy arrays.

use metabat_core::markers::Hit;
use pyo3::prelude::*;

pub fn hits_to_python<'py>(py: Python<'py>, _hits: &[(u32, Hit)]) -> PyResult<Bound<'py, PyAny>> {
    Ok(py.None().into_bound(py))
}
