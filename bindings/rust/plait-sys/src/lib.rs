//! The declarations of `plait.h`, which is their reference. The crate `plait` is the safe interface.
//!
//! The build script takes the libraries from the first of these:
//!
//! 1. The folder that `PLAIT_LIB_DIR` names.
//! 2. The checkout that holds this crate, if Go is there to build it.
//! 3. The installation that `pkg-config` knows.
//!
//! It copies them to where `cargo run` looks, and tells the build scripts of its dependents that
//! folder in `DEP_LIBPLAIT_LIB_DIR`.

#![no_std]
#![allow(non_camel_case_types)]

mod declarations;

pub use declarations::*;
