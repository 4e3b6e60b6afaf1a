//! The part of shoal.h that the crate uses, under the same names.
//!
//! A struct may end before the header's does. The library reads options only as far as their
//! `size`, and a struct of its own only gains fields at its end.
#![allow(non_camel_case_types)]

use std::os::raw::{c_char, c_int, c_void};
use std::ptr::addr_of;

/// A struct that is zeros by default.
pub trait Struct: Default {
    /// Calls `each` with the name, offset and size of each field.
    fn fields(each: impl FnMut(&'static str, usize, usize));

    /// Where its last field ends. Any padding after that is undefined, and to a later version of
    /// the library it could be new options.
    fn end() -> usize {
        let mut end = 0;
        Self::fields(|_, offset, size| end = offset + size);
        end
    }
}

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy, Debug)]
            pub struct $name { $(pub $field: $type),* }

            impl Default for $name {
                fn default() -> Self {
                    // SAFETY: each field is a number, a bool or a raw pointer.
                    unsafe { std::mem::zeroed() }
                }
            }

            impl Struct for $name {
                fn fields(mut each: impl FnMut(&'static str, usize, usize)) {
                    let whole = Self::default();
                    $(each(
                        stringify!($field),
                        addr_of!(whole.$field) as usize - addr_of!(whole) as usize,
                        std::mem::size_of::<$type>(),
                    );)*
                }
            }
        )*

        #[cfg(test)]
        fn layouts() -> Vec<(&'static str, &'static str, usize, usize)> {
            let mut all = Vec::new();
            $($name::fields(|field, offset, size| all.push((stringify!($name), field, offset, size)));)*
            all
        }
    };
}

macro_rules! constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(pub const $name: $type = $value;)*

        #[cfg(test)]
        const CONSTANTS: &[(&str, u64)] = &[$((stringify!($name), $name as u64)),*];
    };
}

/// Any of the library's objects.
pub type Handle = *mut c_void;
pub type Text = *const c_char;

constants! {
    SHOAL_ARG_NONE: c_int = 0;
    SHOAL_ARG_IN: c_int = 1;
    SHOAL_ARG_OUT: c_int = 2;
    SHOAL_ARG_INOUT: c_int = 3;
    SHOAL_ARG_VALUE: c_int = 4;
    SHOAL_ARG_BUFFER: c_int = 5;
    SHOAL_ARG_RANGE: c_int = 6;
    SHOAL_ARG_TEXTURE: c_int = 7;
    SHOAL_ARG_SAMPLER: c_int = 8;
    SHOAL_ARG_LOCAL: c_int = 9;
    SHOAL_ARG_PIPE: c_int = 10;
    SHOAL_ARG_ROUND: c_int = 11;
    SHOAL_ARG_DESCRIBED: u64 = 2;
    SHOAL_TYPE_BOOL: c_int = 1;
    SHOAL_DEVICE_CPU: c_int = 3;
    SHOAL_LANGUAGE_WGSL: c_int = 1;
    SHOAL_LANGUAGE_GLSL: c_int = 2;
    SHOAL_LANGUAGE_GLSL_VERTEX: c_int = 3;
    SHOAL_LANGUAGE_SPIRV: c_int = 6;
    SHOAL_SAMPLE_LINEAR: u32 = 1;
    SHOAL_SAMPLE_REPEAT: u32 = 2;
    SHOAL_SAMPLE_MIRROR: u32 = 4;
    SHOAL_SAMPLE_BORDER: u32 = 8;
    SHOAL_INFER_THREADS: u64 = 1 << 63;
}

structs! {
    shoal_array {
        r#type: c_int, rank: u32, shape: *const usize, strides: *const isize, item_size: usize,
        fields: *const shoal_array, field_count: usize, name: Text, offset: usize, flags: u32,
    }
    shoal_arg {
        kind: c_int, r#type: c_int, name: Text, data: *const c_void, count: u64, element_size: u64,
        offset: u64, value: Value, flags: u64,
    }
    shoal_device_info {
        name: [c_char; 256], driver: [c_char; 256], backend: c_int, index: u32, r#type: c_int,
        vendor_id: u32, device_id: u32, processor: u32, features: u64, memory: u64,
    }
    shoal_device_query { size: usize, context: Handle, name: Text }
    shoal_ticket { device: Handle, tick: u64 }
    shoal_kernel_options {
        size: usize, context: Handle, language: c_int, entry: Text, name: Text,
        macros: *const Text, macro_count: usize, include_folders: *const Text,
        include_folder_count: usize, build_options: Text, device: Handle,
        constants: *const shoal_arg, constant_count: usize, constant_stride: usize,
        first_entry: bool, strict: bool, checked: bool, padding_: [u8; 5], lenient: bool,
        fast: bool,
    }
    shoal_kernel_info { language: c_int, name: Text, entry: Text }
    shoal_launch_options {
        size: usize, threads: [u64; 8], groups: [u64; 8], dimensions: u32, local_size: [u32; 3],
        shared_memory: u32, device: Handle, devices: *const Handle, device_count: usize,
        ticket: *mut shoal_ticket, device_seconds: *mut f64, asynchronous: bool, checked: bool,
        unoptimized: bool, no_cpu: bool, prepared_local_size: *mut u32, lenient: bool, races: bool,
        stream: Handle,
    }
    shoal_buffer_options {
        size: usize, context: Handle, device: Handle, r#type: c_int, usage: c_int,
    }
    shoal_texture_options {
        size: usize, context: Handle, device: Handle, width: u32, height: u32, depth: u32,
        layers: u32, r#type: c_int, channels: u32,
    }
    shoal_sequence_options { size: usize, context: Handle, device: Handle }
    shoal_repeat_options {
        size: usize, first: Text, last: Text, times: u64, swaps: *const Text, swap_count: usize,
        until: Text, swap_buffers: *const Handle, until_buffer: Handle,
    }
    shoal_replay_options {
        size: usize, ticket: *mut shoal_ticket, timed: bool, padding_: [u8; 7], runs: u64,
    }
    shoal_operation_options {
        size: usize, context: Handle, device: Handle, ticket: *mut shoal_ticket, sequence: Handle,
        name: Text, r#type: c_int, count: u64, expression: Text, axis_length: u64,
        axis_stride: u64, exclusive: bool, descending: bool, normal: bool,
    }
    shoal_strides { batch: u64, row: u64, column: u64 }
    shoal_product { m: u64, n: u64, k: u64, batches: u64, a: shoal_strides, b: shoal_strides }
    shoal_profile_entry {
        name: Text, entry: Text, device: Handle, launches: u64, seconds: f64, bytes: u64,
    }
    shoal_profile { count: usize, entries: *const *const shoal_profile_entry, text: Text }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union Value {
    pub u: u64,
    pub array: *const shoal_array,
}

impl std::fmt::Debug for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("..")
    }
}

/// An option struct with its size, these fields, and zeros.
macro_rules! options {
    ($name:ident $(, $field:ident: $value:expr)* $(,)?) => {{
        let mut options = $crate::sys::$name::default();
        options.size = <$crate::sys::$name as $crate::sys::Struct>::end();
        $(options.$field = $value;)*
        options
    }};
}
pub(crate) use options;

type Args = *const shoal_arg;
type Operation = *const shoal_operation_options;

#[rustfmt::skip]
extern "C" {
    pub fn shoal_error() -> Text;
    pub fn shoal_set_log(context: Handle, callback: extern "C" fn(Handle, c_int, Text), user: Handle) -> c_int;

    pub fn shoal_feature_name(feature: u64) -> Text;
    pub fn shoal_backend_name(backend: c_int) -> Text;
    pub fn shoal_devices(context: Handle, devices: *mut Handle, capacity: usize, count: *mut usize) -> c_int;
    pub fn shoal_device_find(query: *const shoal_device_query, device: *mut Handle) -> c_int;
    pub fn shoal_device_get_info(device: Handle) -> *const shoal_device_info;
    pub fn shoal_device_use(device: Handle) -> c_int;
    pub fn shoal_wait(ticket: *const shoal_ticket, seconds: f64) -> c_int;
    pub fn shoal_finish(device: Handle, seconds: f64) -> c_int;

    pub fn shoal_kernel_from_bytes(data: *const u8, size: usize, options: *const shoal_kernel_options, kernel: *mut Handle) -> c_int;
    pub fn shoal_kernel_from_file(path: Text, options: *const shoal_kernel_options, kernel: *mut Handle) -> c_int;
    pub fn shoal_kernel_for_map(body: Text, options: *const shoal_kernel_options, args: Args, count: usize, stride: usize, kernel: *mut Handle) -> c_int;
    pub fn shoal_kernel_save(kernel: Handle, path: Text) -> c_int;
    pub fn shoal_kernel_destroy(kernel: Handle);
    pub fn shoal_kernel_explain(kernel: Handle, text: *mut Text) -> c_int;
    pub fn shoal_kernel_get_info(kernel: Handle) -> *const shoal_kernel_info;
    pub fn shoal_kernel_is_tuning(kernel: Handle) -> bool;
    pub fn shoal_launch_with(kernel: Handle, options: *const shoal_launch_options, args: Args, count: usize, stride: usize) -> c_int;

    pub fn shoal_buffer_create(data: *const c_void, size: u64, options: *const shoal_buffer_options, buffer: *mut Handle) -> c_int;
    pub fn shoal_buffer_allocate(size: u64, options: *const shoal_buffer_options, buffer: *mut Handle) -> c_int;
    pub fn shoal_buffer_destroy(buffer: Handle);
    pub fn shoal_buffer_size(buffer: Handle) -> u64;
    pub fn shoal_buffer_device(buffer: Handle) -> Handle;
    pub fn shoal_buffer_write(buffer: Handle, offset: u64, data: *const c_void, size: u64, ticket: *mut shoal_ticket) -> c_int;
    pub fn shoal_buffer_read(buffer: Handle, offset: u64, data: *mut c_void, size: u64, ticket: *mut shoal_ticket) -> c_int;
    pub fn shoal_buffer_copy(to: Handle, to_offset: u64, from: Handle, from_offset: u64, size: u64, ticket: *mut shoal_ticket) -> c_int;

    pub fn shoal_texture_create(data: *const c_void, options: *const shoal_texture_options, texture: *mut Handle) -> c_int;
    pub fn shoal_texture_destroy(texture: Handle);
    pub fn shoal_texture_read(texture: Handle, region: *const c_void, data: *mut c_void, ticket: *mut shoal_ticket) -> c_int;

    pub fn shoal_sequence_create(options: *const shoal_sequence_options, sequence: *mut Handle) -> c_int;
    pub fn shoal_sequence_destroy(sequence: Handle);
    pub fn shoal_sequence_add(sequence: Handle, name: Text, kernel: Handle, options: *const shoal_launch_options, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_sequence_threads_from(sequence: Handle, pass: Text, counts: Args) -> c_int;
    pub fn shoal_sequence_repeat(sequence: Handle, options: *const shoal_repeat_options) -> c_int;
    pub fn shoal_sequence_run(sequence: Handle, options: *const shoal_replay_options, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_sequence_rounds(sequence: Handle, pass: Text, rounds: *mut u64) -> c_int;
    pub fn shoal_sequence_buffer(sequence: Handle, pipe: Text, buffer: *mut Handle) -> c_int;

    pub fn shoal_reduce(combine: Text, options: Operation, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_scan(combine: Text, options: Operation, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_sort(options: Operation, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_argsort(options: Operation, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_select(condition: Text, options: Operation, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_histogram(low: f64, high: f64, options: Operation, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_random(seed: u64, options: Operation, args: Args, count: usize, stride: usize) -> c_int;
    pub fn shoal_matmul(product: *const shoal_product, options: Operation, args: Args, count: usize, stride: usize) -> c_int;

    pub fn shoal_profile_start(context: Handle) -> c_int;
    pub fn shoal_profile_stop(context: Handle, profile: *mut *mut shoal_profile) -> c_int;
    pub fn shoal_profile_destroy(profile: *mut shoal_profile);
}

#[test]
fn the_structs_and_constants_are_the_headers() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let include = concat!(env!("CARGO_MANIFEST_DIR"), "/../include");
    let mut compiler = Command::new("cc")
        .args(["-fsyntax-only", "-xc", "-I", include, "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut source = compiler.stdin.take().unwrap();
    writeln!(source, "#include <shoal.h>").unwrap();
    let mut check = |claim: String| writeln!(source, "_Static_assert({claim}, \"\");").unwrap();
    for (name, field, offset, size) in layouts() {
        let field = field.trim_start_matches("r#");
        check(format!("offsetof({name}, {field}) == {offset}"));
        check(format!("sizeof((({name} *)0)->{field}) == {size}"));
    }
    for (name, value) in CONSTANTS {
        check(format!("{name} == {value}u"));
    }
    drop(source);
    assert!(compiler.wait().unwrap().success());
}
