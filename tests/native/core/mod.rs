mod cohorts;
mod header;
mod messages;
mod set;
mod sign_out;
mod silence;
mod stamps;
mod support;
