mod drawing;
mod support;
