//! Run a kernel on whatever processor the machine has, from one call.
//!
//! ```
//! let (a, b) = ([1.0f32, 2.0, 3.0], [10.0f32, 20.0, 30.0]);
//! let mut c = [0.0f32; 3];
//! shoal::map("c[i] = a[i] + b[i]", c.len(), shoal::args![a = &a, b = &b, c = &mut c])?;
//! assert_eq!(c, [11.0, 22.0, 33.0]);
//! # Ok::<(), shoal::Error>(())
//! ```
//!
//! [`run`] does the same for a whole kernel in WGSL or GLSL, and a [`Kernel`] has more options. A
//! [`Buffer`] keeps data on the device, a [`Sequence`] replays many passes, and in a [`scope`] the
//! host goes on while slices are in use. [`reduce`], [`sort`] and [`matmul`] are among the built-in
//! operations.
//!
//! Every call may come from any thread, and work on a device takes effect in the order in which it
//! was given. A kernel cannot leave its arrays: an attempt is an [`Error`].
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod arg;
mod array;
mod buffer;
mod device;
mod element;
mod error;
mod kernel;
mod launch;
mod log;
mod operation;
mod profile;
mod scope;
mod sequence;
mod sys;
mod texture;

pub use arg::Arg;
pub use array::{
    argmax, argmin, argsort, exclusive_scan, histogram, matmul, random, reduce, scan, select, sort,
    sort_pairs, Array,
};
pub use buffer::Buffer;
pub use device::{finish, Device};
pub use element::{Element, Field, Number, Type, F16};
pub use error::{Error, ErrorKind, Result};
pub use kernel::{map, run, Kernel, KernelOptions};
pub use launch::Launch;
pub use log::{log, Level};
pub use operation::{Operation, Product, Strides};
pub use profile::{profile, Profile, ProfileEntry};
pub use scope::{scope, Scope, Ticket};
pub use sequence::{Place, Repeat, Sequence};
pub use texture::{Sampling, Texture};

// The samples on the manual's page are doc tests too.
#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;
