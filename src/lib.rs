//! The guard is a program, and offers no library: outside `cargo fuzz` this crate root is empty.

#![cfg(fuzzing)]
// The fuzz targets reach only a part of each layer.
#![allow(dead_code, unused_imports)]

pub mod fuzz;
mod gate;
mod nearest;
mod schema;
mod shell;
mod slop;
mod text;
mod wire;
