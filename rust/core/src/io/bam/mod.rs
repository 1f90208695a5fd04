//! BAM, read from start to end without seeking.

pub mod header;
pub mod record;
pub mod stream;

pub use header::Header;
pub use record::Record;
pub use stream::Stream;
