mod copying;
mod halts;
mod restoring;
mod rollbacks;
mod support;
