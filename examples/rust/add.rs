//! Adds two arrays through Shoal's C ABI, with no crates.
//!
//!     rustc -L build examples/rust/add.rs && LD_LIBRARY_PATH=build ./add

use std::ffi::{c_char, c_int, c_void, CStr, CString};
use std::marker::PhantomData;
use std::mem::size_of;

const SOURCE: &str = "
@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    c[id.x] = a[id.x] + b[id.x];
}";

const SHOAL_ARG_IN: c_int = 1;
const SHOAL_ARG_OUT: c_int = 2;
const SHOAL_TYPE_F32: c_int = 11;

/// shoal_arg, which borrows its array.
#[repr(C)]
struct Arg<'a> {
    kind: c_int,
    scalar_type: c_int,
    name: *const c_char,
    data: *const c_void,
    count: u64,
    element_size: u64,
    offset: u64,
    value: u64,
    flags: u64,
    borrow: PhantomData<&'a mut [f32]>,
}

#[link(name = "shoal")]
extern "C" {
    fn shoal_run(
        source: *const c_char,
        threads: u64,
        args: *const c_void,
        count: usize,
        stride: usize,
    ) -> c_int;
    fn shoal_error() -> *const c_char;
}

impl<'a> Arg<'a> {
    fn new(kind: c_int, data: *const f32, count: usize) -> Self {
        Arg {
            kind,
            scalar_type: SHOAL_TYPE_F32,
            name: std::ptr::null(),
            data: data.cast(),
            count: count as u64,
            element_size: size_of::<f32>() as u64,
            offset: 0,
            value: 0,
            flags: 0,
            borrow: PhantomData,
        }
    }

    fn input(array: &'a [f32]) -> Self {
        Self::new(SHOAL_ARG_IN, array.as_ptr(), array.len())
    }

    fn output(array: &'a mut [f32]) -> Self {
        Self::new(SHOAL_ARG_OUT, array.as_mut_ptr(), array.len())
    }
}

fn run(source: &str, threads: u64, args: &[Arg]) -> Result<(), String> {
    let source = CString::new(source).map_err(|error| error.to_string())?;
    // Shoal keeps no pointer past the call, and a WGSL kernel cannot leave its arrays.
    unsafe {
        match shoal_run(
            source.as_ptr(),
            threads,
            args.as_ptr().cast(),
            args.len(),
            size_of::<Arg>(),
        ) {
            0 => Ok(()),
            _ => Err(CStr::from_ptr(shoal_error()).to_string_lossy().into_owned()),
        }
    }
}

fn main() -> Result<(), String> {
    let a = [1.0, 2.0, 3.0, 4.0];
    let b = [10.0, 20.0, 30.0, 40.0];
    let mut c = [0.0; 4];
    run(
        SOURCE,
        4,
        &[Arg::input(&a), Arg::input(&b), Arg::output(&mut c)],
    )?;
    println!("{c:?}");
    Ok(())
}
