mod clock_guard;
mod clocks;
mod corrections;
mod document_jobs;
mod printing;
mod seals;
mod summary;
pub mod support;
