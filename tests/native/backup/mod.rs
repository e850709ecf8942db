mod copying;
mod halts;
mod restoring;
mod rollbacks;
pub mod support;
