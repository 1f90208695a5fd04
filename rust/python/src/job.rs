//! Runs every long call: on its own threads, without the GIL, watching for Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use metabat_core::{Control, Error, simd};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

pyo3::import_exception!(metabat_rs.errors, InputError);
pyo3::import_exception!(metabat_rs.errors, OutputError);
pyo3::import_exception!(metabat_rs.errors, ParameterError);

const POLL: Duration = Duration::from_millis(100);

/// Python's `jobs.Job`.
#[derive(FromPyObject)]
pub struct Job {
    threads: usize,
    report: Py<PyAny>,
}

impl Job {
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Control) -> metabat_core::Result<T> + Send,
    ) -> PyResult<T> {
        // A pool for each call bounds the threads, and leaves none behind for a fork to lose.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool =
            pool.map_err(|_| PyMemoryError::new_err(format!("cannot start {} threads", self.threads)))?;
        let control = Control::default();
        let mut outcome = None;
        py.detach(|| {
            let (finished, waiting) = channel::<()>();
            pool.in_place_scope(|scope| {
                scope.spawn(|_| {
                    let _dropped_even_on_panic = finished;
                    outcome = Some(work(&control));
                });
                // Signals are only seen on the calling thread, so that one does the waiting.
                while waiting.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    Python::attach(|py| self.poll(py, &control)).inspect_err(|_| control.cancel())?;
                }
                PyResult::Ok(())
            })
        })?;
        outcome.expect("the scope waits for the work").map_err(to_python)
    }

    fn poll(&self, py: Python, control: &Control) -> PyResult<()> {
        py.check_signals()?;
        self.report.call1(py, control.progress()).map(drop)
    }
}

pub fn to_python(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Input { .. } => InputError::new_err(message),
        Error::Output { .. } => OutputError::new_err(message),
        Error::Parameter(_) => ParameterError::new_err(message),
        Error::Cancelled => PyRuntimeError::new_err(message),
    }
}

/// The cores that the CPU affinity and the cgroup's quota allow.
#[pyfunction]
fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pyfunction]
fn simd_level() -> String {
    format!("{:?}", simd::level()).to_lowercase()
}

/// The first array has the `numpy` crate run Python code, and it panics if a signal interrupts that.
#[pyfunction]
fn load_numpy(py: Python) {
    PyArray1::<u8>::zeros(py, 0, false).readonly();
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(load_numpy, module)?)?;
    module.add_function(wrap_pyfunction!(available_threads, module)?)?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)
}
