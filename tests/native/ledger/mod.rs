mod clock_guard;
mod clocks;
mod corrections;
mod printing;
mod seals;
mod summary;
pub mod support;
