mod copying;
mod halts;
mod restoring;
mod support;
