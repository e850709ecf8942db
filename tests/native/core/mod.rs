mod cohorts;
mod header;
mod messages;
mod set;
mod silence;
mod stamps;
mod support;
