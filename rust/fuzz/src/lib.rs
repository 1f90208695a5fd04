//! What the fuzz targets share.

use std::sync::Once;

use metabat_core::Result;
use metabat_core::io::text::{Content, Source};

/// Also keeps all parallel work on the fuzzer's own thread.
pub fn source(bytes: &[u8]) -> Source<'_> {
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap()
    });
    Source { name: "input", content: Content::Memory(bytes) }
}

/// Any input may be refused, but only with one line that names it.
pub fn accepted<T>(result: Result<T>) -> Option<T> {
    let check =
        |message: String| assert!(message.starts_with("input: ") && !message.contains('\n'), "{message:?}");
    result.map_err(|error| check(error.to_string())).ok()
}
