mod damage;
mod fixture;
mod fuzz;
mod questions;
mod sample;
mod unreadable;
