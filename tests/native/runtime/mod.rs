mod asking;
mod support;
