mod chains;
mod closings;
mod drawing;
mod reading;
mod seals;
pub mod support;
