mod halts;
mod support;
