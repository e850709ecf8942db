mod asking;
pub mod support;
