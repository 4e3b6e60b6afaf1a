//! What the doc tests leave out: every device, mistakes, and the promises that make the crate safe.

use shoal::{
    args, Arg, Buffer, Device, ErrorKind, Kernel, Launch, Operation, Repeat, Result, Sequence,
    Texture,
};
use std::fmt::Debug;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A fault goes to whichever call next waits for its device, so tests take turns.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn kernel(array: &str, body: &str) -> Kernel {
    Kernel::new(format!(
        "@group(0) @binding(0) var<storage, read_write> x: array<{array}>;
         @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
             let i = id.x; {body}
         }}"
    ))
    .unwrap()
}

/// It takes long enough that a scope which did not wait would be seen.
fn slow_kernel() -> Kernel {
    kernel(
        "u32",
        "var s = x[i]; for (var k = 0; k < 2000; k++) { s = s * 3 + 1; } x[i] = s;",
    )
}

fn slow_answer() -> Vec<u32> {
    vec![(0..2000).fold(1, |s: u32, _| s.wrapping_mul(3).wrapping_add(1)); 1 << 15]
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{error:?}"
    );
}

#[test]
fn slices_and_buffers_work_on_every_device() -> Result<()> {
    let _turn = alone();
    let triple = kernel("i32", "x[i] *= 3;");
    for device in Device::all()? {
        let mut x: Vec<i32> = (0..100).collect();
        triple.launch(Launch::inferred().on(device), args![&mut x])?;
        let buffer = Buffer::zeros_on(device, 100)?;
        buffer.write(0, &x)?;
        triple.launch(10, args![buffer.slice(1..11)?])?;
        assert_eq!(buffer.to_vec()?[..3], [0, 9, 18]);
        assert_eq!((buffer.to_vec()?[11], buffer.device()), (33, device));
    }
    triple.launch(0, args![&mut [0i32; 0]])
}

#[test]
fn values_of_each_kind_reach_the_kernel() -> Result<()> {
    shoal::record! { struct Inner { r#in: u32 } }
    shoal::record! { struct Settings { scale: f32, shift: [f32; 3], pair: [Inner; 2] } }
    let _turn = alone();
    let source = "
        struct Inner { in: u32 }
        struct Settings { scale: f32, shift: vec3f, pair: array<Inner, 2> }
        override on: bool;
        @group(0) @binding(0) var<storage, read_write> out: array<f32>;
        @group(0) @binding(1) var<storage> settings: Settings;
        @group(0) @binding(2) var<uniform> corner: vec2i;
        @group(0) @binding(3) var<uniform> count: u32;
        @compute @workgroup_size(1) fn main() {
            out[0] = settings.scale + settings.shift.z + f32(settings.pair[1].in);
            out[1] = f32(corner.y) + f32(count) + f32(on);
        }";
    let pair = [Inner { r#in: 1 }, Inner { r#in: 200 }];
    let settings = Settings {
        scale: 0.5,
        shift: [1.0, 2.0, 30.0],
        pair,
    };
    let mut out = [0.0f32; 2];
    shoal::run(
        source,
        1,
        args![&mut out, settings, [1, -20], count = 7usize, on = true],
    )?;
    assert_eq!(out, [230.5, -12.0]);
    Ok(())
}

#[test]
fn mistakes_are_errors() -> Result<()> {
    let _turn = alone();
    let (fill, mut x) = (kernel("u32", "x[i] = 1;"), [0u32; 4]);
    let buffer = Buffer::from_slice(&x)?;
    assert_fails(Kernel::new("@compute fn main( {"), ErrorKind::Compile, "^");
    assert_fails(
        Kernel::open("no such file.wgsl"),
        ErrorKind::File,
        "no such file",
    );
    assert_fails(Device::find("a\0b"), ErrorKind::Usage, "NUL");
    assert_fails(Device::find("no such device"), ErrorKind::NoDevice, "");
    assert_fails(
        fill.launch(4, args![&mut [0.0f32; 4]]),
        ErrorKind::Argument,
        "f32",
    );
    assert_fails(
        fill.launch(4, args![&Buffer::<f32>::zeros(4)?]),
        ErrorKind::Argument,
        "f32",
    );
    assert_fails(
        fill.launch([1; 9], args![&mut x]),
        ErrorKind::Usage,
        "dimensions",
    );
    assert_fails(buffer.read(1, &mut x), ErrorKind::Usage, "");
    assert_fails(buffer.write(usize::MAX, &x), ErrorKind::Limit, "");
    assert_fails(buffer.slice(2..5).map(drop), ErrorKind::Usage, "2..5");
    assert_fails(Texture::new(&[3, 2], &x), ErrorKind::Usage, "4 texels");
    assert_fails(Texture::new(&[4, 0], &x), ErrorKind::Usage, "4 texels");
    assert_fails(
        Operation::sort().first(0).run(args![&buffer, &buffer]),
        ErrorKind::Usage,
        "at least 1",
    );
    let short = Operation::scan("+").run(args![&buffer, &mut x[..3]]);
    assert_fails(short, ErrorKind::Argument, "");
    Ok(())
}

#[test]
fn a_buffer_in_another_layout_is_refused_and_a_slice_is_repacked() -> Result<()> {
    let _turn = alone();
    let (turn, mut x) = (kernel("vec3f", "x[i] = x[i].zyx;"), [[1.0f32, 2.0, 3.0]; 4]);
    assert_fails(
        turn.launch(3, args![&Buffer::from_slice(&x)?]),
        ErrorKind::Argument,
        "",
    );
    turn.launch(4, args![&mut x])?;
    assert_eq!(x, [[3.0, 2.0, 1.0]; 4]);
    Ok(())
}

#[test]
fn a_kernel_writes_only_what_it_was_lent() {
    let _turn = alone();
    let cpu = Launch::from(1 << 16).on(Device::find("host").unwrap());
    let mut x = vec![0u32; 1 << 16];
    assert_fails(
        kernel("u32", "x[i] = 1;").launch(cpu, args![&x]),
        ErrorKind::Argument,
        "",
    );
    let past = kernel("u32", "x[x[i / 2] + i] = 0x8000;").launch(cpu, args![&mut x[..1 << 15]]);
    assert_eq!(past.map_err(|error| error.kind()), Err(ErrorKind::Fault));
    assert!(x[1 << 15..].iter().all(|&word| word == 0));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it needs an OpenCL driver")]
fn raw_pointers_need_unsafe() -> Result<()> {
    let _turn = alone();
    let source = "kernel void one(global int *x) { x[get_global_id(0)] = 1; }";
    assert_fails(Kernel::new(source), ErrorKind::Unsupported, "allow_native");
    // SAFETY: it is launched with a thread for each element.
    let native = unsafe { Kernel::options().allow_native() }.compile(source)?;
    let mut x = [0; 3];
    native.launch(3, args![&mut x])?;
    assert_eq!(x, [1; 3]);
    let saved = concat!(env!("CARGO_TARGET_TMPDIR"), "/native.shoal");
    native.save(saved)?;
    assert_fails(Kernel::open(saved), ErrorKind::Unsupported, "allow_native");
    Ok(())
}

#[test]
fn a_scope_waits_however_it_ends() {
    let _turn = alone();
    let (slow, answer) = (slow_kernel(), slow_answer());
    for ending in ["forget", "error", "panic"] {
        let mut x = vec![1u32; answer.len()];
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            shoal::scope(|scope| {
                std::mem::forget(Box::new(scope.launch(
                    &slow,
                    answer.len(),
                    args![&mut x],
                )?));
                assert!(ending != "panic", "as the test intends");
                (ending == "error").then(|| Kernel::new("?")).transpose()
            })
        }));
        assert_eq!(
            outcome.map(|result| result.is_ok()).ok(),
            (ending != "panic").then_some(ending == "forget")
        );
        assert!(x == answer, "after {ending}");
    }
}

#[test]
fn a_scope_reads_buffers_that_are_dropped_meanwhile_and_reports_faults() -> Result<()> {
    let _turn = alone();
    let answer = slow_answer();
    let mut x = vec![0; answer.len()];
    shoal::scope(|scope| {
        let buffer = Buffer::from_slice(&vec![1u32; answer.len()])?;
        slow_kernel().launch(buffer.len(), args![&buffer])?;
        scope.read(&buffer, 0, &mut x)
    })?;
    assert!(x == answer);
    let stray = kernel("u32", "x[x[i]] = 1;");
    let outcome = shoal::scope(|scope| scope.launch(&stray, 1, args![&mut x]));
    assert_fails(outcome, ErrorKind::Fault, "wrote x[");
    Ok(())
}

#[test]
fn threads_share_kernels_and_buffers() -> Result<()> {
    let _turn = alone();
    let (count, x) = (kernel("u32", "x[i] += 1;"), Buffer::<u32>::zeros(8)?);
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| (0..25).for_each(|_| count.launch(8, args![&x]).unwrap()));
        }
    });
    assert_eq!(x.to_vec()?, [100; 8]);
    Ok(())
}

#[test]
fn a_sequence_outlives_its_parts_and_repeats_until_told() -> Result<()> {
    let _turn = alone();
    let mut sequence = Sequence::new()?;
    let halve = Kernel::new(
        "@group(0) @binding(0) var<storage, read_write> x: u32;
         @group(0) @binding(1) var<storage, read_write> done: u32;
         @group(0) @binding(2) var<storage> least: array<u32>;
         @compute @workgroup_size(1) fn main() { x /= 2; done = u32(x < least[0]); }",
    )?;
    let mut least = vec![10u32];
    sequence.add(
        "halve",
        &halve,
        1,
        args![Arg::pipe("x"), Arg::pipe("done"), &least],
    )?;
    least[0] = 0;
    drop((halve, least));
    sequence.repeat(Repeat::times(0).until("done"))?;
    let mut x = [1000u32];
    sequence.run(args![x = &mut x])?;
    assert_eq!((x, sequence.rounds("halve")?), ([7], 7));
    assert_fails(sequence.read::<u64>("x"), ErrorKind::Argument, "4 bytes");
    let refused = sequence.add("fill", &kernel("u32", "x[i] = 1;"), 1, args![&mut x]);
    assert!(refused.is_err(), "a pass must not keep a slice");
    Ok(())
}

#[test]
fn repeats_swap_buffers_and_count_rounds() -> Result<()> {
    let _turn = alone();
    let step = Kernel::new(
        "@group(0) @binding(0) var<storage> now: u32;
         @group(0) @binding(1) var<storage, read_write> next: u32;
         @group(0) @binding(2) var<uniform> round: u32;
         @group(0) @binding(3) var<uniform> run: u32;
         @compute @workgroup_size(1) fn main() { next = now + round + 100 * run; }",
    )?;
    let (now, next) = (Buffer::<u32>::zeros(1)?, Buffer::<u32>::zeros(1)?);
    let mut sequence = Sequence::new()?;
    sequence.add(
        "step",
        &step,
        1,
        args![&now, &next, Arg::round(0), Arg::round(1)],
    )?;
    sequence.repeat(Repeat::times(3).swap(&now, &next))?;
    sequence.run_times(2, args![])?;
    assert_eq!(now.to_vec()?, [306]);
    Ok(())
}

#[test]
fn operations_on_buffers_give_buffers() -> Result<()> {
    let _turn = alone();
    let x = shoal::random::<u32>(5000, 1)?;
    let mut host = x.to_vec()?;
    let odd: Vec<_> = host.iter().copied().filter(|each| each % 2 == 1).collect();
    assert_eq!(shoal::select(&x, "x[i] % 2 == 1")?.to_vec()?, odd);
    assert_eq!(Some(&host[shoal::argmax(&x)?]), host.iter().max());
    assert_eq!(Some(&host[shoal::argmin(&host[..])?]), host.iter().min());
    assert_eq!(
        shoal::reduce(&shoal::histogram(&x, 7, 0.0..=u32::MAX as f64)?, "+")?,
        5000
    );
    host.sort_unstable();
    assert_eq!(shoal::sort(&x)?.to_vec()?, host);
    assert_eq!(shoal::select(&x, "false")?.len(), 0);
    assert_eq!(shoal::sort(&[0i32; 0])?, []);

    let mut columns = [0; 3];
    Operation::reduce("+")
        .along(2, 3)
        .run(args![&[1, 2, 3, 10, 20, 30], &mut columns])?;
    assert_eq!(columns, [11, 22, 33]);
    Ok(())
}
