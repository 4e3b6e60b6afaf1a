use crate::arg::ArgList;
use crate::buffer::read_from;
use crate::device::handle_of;
use crate::element::zeros;
use crate::error::{check, Strings};
use crate::sys::{self, options};
use crate::{Arg, Buffer, Device, Element, Error, ErrorKind, Kernel, Launch, Operation, Result};
use std::mem::size_of;
use std::ptr::{null, null_mut};

/// A list of passes, recorded once and run many times. Passes hand data on through pipes: named
/// buffers that the sequence sizes and owns. It keeps their kernels and buffers alive.
///
/// ```
/// use shoal::{args, Arg, Kernel, Operation, Repeat, Sequence};
///
/// let double = Kernel::new("
///     @group(0) @binding(0) var<storage> now: array<u32>;
///     @group(0) @binding(1) var<storage, read_write> next: array<u32>;
///     @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
///         next[id.x] = 2 * now[id.x];
///     }")?;
/// let mut sequence = Sequence::new()?;
/// sequence.add("double", &double, 3, args![Arg::pipe("now"), Arg::pipe("next")])?;
/// sequence.repeat(Repeat::times(10).swap("now", "next"))?;
/// let total = args![Arg::pipe("next"), Arg::pipe("sum")];
/// sequence.add_operation("total", &Operation::reduce("+"), total)?;
///
/// let mut sum = [0u32];
/// sequence.run(args![now = &[1u32, 2, 3], sum = Arg::output(&mut sum)])?;
/// assert_eq!(sum, [6144]);
/// assert_eq!(sequence.read::<u32>("now")?, [1024, 2048, 3072]);
/// # Ok::<(), shoal::Error>(())
/// ```
#[derive(Debug)]
pub struct Sequence(sys::Handle);

// SAFETY: any thread may call.
unsafe impl Send for Sequence {}
// SAFETY: it takes one call at a time, and each needs `&mut self`.
unsafe impl Sync for Sequence {}

impl Sequence {
    /// One for a device that can run all its passes.
    pub fn new() -> Result<Self> {
        Self::create(None)
    }

    /// One for that device.
    pub fn on(device: Device) -> Result<Self> {
        Self::create(Some(device))
    }

    fn create(device: Option<Device>) -> Result<Self> {
        let options = options!(shoal_sequence_options, device: handle_of(device));
        let mut handle = null_mut();
        // SAFETY: the options outlive the call.
        check(unsafe { sys::shoal_sequence_create(&options, &mut handle) })?;
        Ok(Self(handle))
    }

    /// Adds a pass. Values and slices are copied now; outputs go to buffers, textures or pipes.
    pub fn add<'a>(
        &mut self,
        name: &str,
        kernel: &Kernel,
        launch: impl Into<Launch>,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<()> {
        let (launch, args, mut strings) = (launch.into(), ArgList::new(args)?, Strings::default());
        let name = strings.add(name)?;
        // SAFETY: it keeps no pointer to an array, and references of its own to the objects.
        check(unsafe {
            sys::shoal_sequence_add(
                self.0,
                name,
                kernel.0,
                &launch.0,
                args.as_ptr(),
                args.len(),
                ArgList::STRIDE,
            )
        })
    }

    /// Adds a built-in operation as a pass.
    pub fn add_operation<'a>(
        &mut self,
        name: &str,
        operation: &Operation,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<()> {
        operation.call(self.0, Some(name), &ArgList::new(args)?)
    }

    /// The pass takes its thread counts, a u32 for each axis, from the start of a pipe or buffer.
    /// Those that it was added with are the most.
    pub fn threads_from<'a>(&mut self, pass: &str, counts: impl Into<Arg<'a>>) -> Result<()> {
        let (counts, mut strings) = (ArgList::new([counts.into()])?, Strings::default());
        // SAFETY: the name and the one argument outlive the call.
        check(unsafe {
            sys::shoal_sequence_threads_from(self.0, strings.add(pass)?, counts.as_ptr())
        })
    }

    /// Repeats some passes, by default the newest.
    pub fn repeat(&mut self, repeat: Repeat) -> Result<()> {
        let mut strings = Strings::default();
        let mut raw = |place: &Place| place.raw(&mut strings);
        let swaps = repeat.swaps.iter().map(&mut raw);
        let (names, buffers): (Vec<_>, Vec<_>) =
            swaps.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let until = repeat
            .until
            .as_ref()
            .map_or(Ok((null(), null_mut())), raw)?;
        let options = options!(
            shoal_repeat_options,
            first: strings.add_optional(repeat.passes.map(|ends| ends.0))?,
            last: strings.add_optional(repeat.passes.map(|ends| ends.1))?,
            times: repeat.times,
            swaps: names.as_ptr(),
            swap_buffers: buffers.as_ptr(),
            swap_count: names.len(),
            until: until.0,
            until_buffer: until.1,
        );
        // SAFETY: the options, and their strings and buffers, outlive the call.
        check(unsafe { sys::shoal_sequence_repeat(self.0, &options) })
    }

    /// Runs the passes. By its name, an array fills a pipe or receives it, and a value replaces a
    /// value from now on. It blocks as a launch does.
    pub fn run<'a>(&mut self, args: impl IntoIterator<Item = Arg<'a>>) -> Result<()> {
        self.run_times(1, args)
    }

    /// The same, with all the passes run that many times between the inputs and the outputs.
    pub fn run_times<'a>(
        &mut self,
        runs: u64,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<()> {
        if runs == 0 {
            return Err(Error::new(
                ErrorKind::Usage,
                "a sequence must run at least once",
            ));
        }
        let (options, args) = (
            options!(shoal_replay_options, runs: runs),
            ArgList::new(args)?,
        );
        // SAFETY: it is done with the arrays when it returns.
        check(unsafe {
            sys::shoal_sequence_run(self.0, &options, args.as_ptr(), args.len(), ArgList::STRIDE)
        })
    }

    /// How often a pass ran in the last run.
    pub fn rounds(&mut self, pass: &str) -> Result<u64> {
        let (mut strings, mut rounds) = (Strings::default(), 0);
        // SAFETY: the name outlives the call.
        check(unsafe { sys::shoal_sequence_rounds(self.0, strings.add(pass)?, &mut rounds) })?;
        Ok(rounds)
    }

    /// Waits for the run, and gives a pipe's bytes as they are. To have their type checked and their
    /// layout repacked, give [`run`](Self::run) an output instead.
    pub fn read<T: Element>(&mut self, pipe: &str) -> Result<Vec<T>> {
        let (mut strings, mut buffer) = (Strings::default(), null_mut());
        // SAFETY: the buffer is valid until the next run, which `&mut self` holds off.
        let size = unsafe {
            check(sys::shoal_sequence_buffer(
                self.0,
                strings.add(pipe)?,
                &mut buffer,
            ))?;
            sys::shoal_buffer_size(buffer) as usize
        };
        if size.checked_rem(size_of::<T>()) != Some(0) {
            let message =
                format!("the {size} bytes of `{pipe}` are not whole elements of that type");
            return Err(Error::new(ErrorKind::Argument, message));
        }
        let mut content = zeros(size / size_of::<T>());
        read_from(buffer, 0, &mut content)?;
        Ok(content)
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { sys::shoal_sequence_destroy(self.0) }
    }
}

/// A pipe's name, or a `&Buffer` that the passes use.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pipe: Option<&'a str>,
    buffer: sys::Handle,
}

impl Place<'_> {
    fn raw(&self, strings: &mut Strings) -> Result<(sys::Text, sys::Handle)> {
        Ok((strings.add_optional(self.pipe)?, self.buffer))
    }
}

impl<'a> From<&'a str> for Place<'a> {
    fn from(pipe: &'a str) -> Self {
        Self {
            pipe: Some(pipe),
            buffer: null_mut(),
        }
    }
}

impl<'a, T> From<&'a Buffer<T>> for Place<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self {
            pipe: None,
            buffer: buffer.handle,
        }
    }
}

/// How a [`Sequence`] repeats passes. One repeat may lie inside another.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Repeat<'a> {
    times: u64,
    passes: Option<(&'a str, &'a str)>,
    swaps: Vec<Place<'a>>,
    until: Option<Place<'a>>,
}

impl<'a> Repeat<'a> {
    /// That many rounds. With [`until`](Self::until) it is the most, and 0 is no limit.
    pub fn times(times: u64) -> Self {
        Self {
            times,
            ..Self::default()
        }
    }

    /// A round is of the passes from `first` to `last`.
    pub fn passes(self, first: &'a str, last: &'a str) -> Self {
        Self {
            passes: Some((first, last)),
            ..self
        }
    }

    /// Two pipes or buffers trade places after each round.
    pub fn swap(mut self, one: impl Into<Place<'a>>, other: impl Into<Place<'a>>) -> Self {
        self.swaps.extend([one.into(), other.into()]);
        self
    }

    /// A round that leaves the first four bytes of `flag` other than zero is the last.
    pub fn until(self, flag: impl Into<Place<'a>>) -> Self {
        Self {
            until: Some(flag.into()),
            ..self
        }
    }
}
