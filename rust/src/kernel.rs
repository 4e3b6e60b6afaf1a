use crate::arg::ArgList;
use crate::error::{check, from_c, Strings};
use crate::sys::{self, options};
use crate::{Arg, Error, ErrorKind, Launch, Result};
use std::os::raw::c_int;
use std::path::Path;
use std::ptr::{null, null_mut};

/// Runs the sole entry point of `source`, which is WGSL or GLSL. The compiled kernel is cached.
///
/// ```
/// let source = "
///     @group(0) @binding(0) var<storage, read_write> x: array<u32>;
///     @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
///         x[id.x] = id.x * id.x;
///     }";
/// let mut x = vec![0u32; 4];
/// shoal::run(source, x.len(), shoal::args![&mut x])?;
/// assert_eq!(x, [0, 1, 4, 9]);
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn run<'a>(
    source: &str,
    launch: impl Into<Launch>,
    args: impl IntoIterator<Item = Arg<'a>>,
) -> Result<()> {
    Kernel::new(source)?.launch(launch, args)
}

/// Runs WGSL statements such as `c[i] = a[i] * s`, where `i` is the thread's index. The arguments,
/// which must be named, declare the parameters.
pub fn map<'a>(
    body: &str,
    launch: impl Into<Launch>,
    args: impl IntoIterator<Item = Arg<'a>>,
) -> Result<()> {
    let (args, mut strings) = (ArgList::new(args)?, Strings::default());
    let body = strings.add(body)?;
    let kernel = Kernel::adopt(|kernel| {
        // SAFETY: the body and the arguments outlive the call.
        unsafe {
            sys::shoal_kernel_for_map(
                body,
                null(),
                args.as_ptr(),
                args.len(),
                ArgList::STRIDE,
                kernel,
            )
        }
    })?;
    kernel.launch_list(&launch.into(), &args)
}

/// A compiled kernel, which runs on any device.
#[derive(Debug)]
pub struct Kernel(pub(crate) sys::Handle);

// SAFETY: any thread may call.
unsafe impl Send for Kernel {}
// SAFETY: likewise.
unsafe impl Sync for Kernel {}

impl Kernel {
    /// Compiles WGSL or GLSL, or takes the bytes of SPIR-V or of a saved kernel.
    pub fn new(code: impl AsRef<[u8]>) -> Result<Self> {
        Self::options().compile(code)
    }

    /// The same from a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(path)
    }

    /// Starts a kernel that needs options.
    ///
    /// ```
    /// let source = "
    ///     override step = 1u;
    ///     @group(0) @binding(0) var<storage, read_write> x: u32;
    ///     @compute @workgroup_size(1) fn up() { x += step; }
    ///     @compute @workgroup_size(1) fn down() { x -= step; }";
    /// let down = shoal::Kernel::options().entry("down").constant("step", 3).compile(source)?;
    /// let mut x = [10u32];
    /// down.launch(1, shoal::args![&mut x])?;
    /// assert_eq!(x, [7]);
    /// # Ok::<(), shoal::Error>(())
    /// ```
    pub fn options<'a>() -> KernelOptions<'a> {
        KernelOptions::default()
    }

    fn adopt(create: impl FnOnce(&mut sys::Handle) -> c_int) -> Result<Self> {
        let mut handle = null_mut();
        check(create(&mut handle))?;
        Ok(Self(handle))
    }

    /// Runs it. With slices, it returns once they have been read and written. With only buffers,
    /// textures and values, it does not block.
    pub fn launch<'a>(
        &self,
        launch: impl Into<Launch>,
        args: impl IntoIterator<Item = Arg<'a>>,
    ) -> Result<()> {
        self.launch_list(&launch.into(), &ArgList::new(args)?)
    }

    pub(crate) fn launch_list(&self, launch: &Launch, args: &ArgList) -> Result<()> {
        // SAFETY: the arguments borrow their arrays for the call. Only a scope makes a launch
        // asynchronous, and it keeps them borrowed until the work is done.
        check(unsafe {
            sys::shoal_launch_with(
                self.0,
                &launch.0,
                args.as_ptr(),
                args.len(),
                ArgList::STRIDE,
            )
        })
    }

    fn info(&self) -> &sys::shoal_kernel_info {
        // SAFETY: the kernel owns it, and never changes it.
        unsafe { &*sys::shoal_kernel_get_info(self.0) }
    }

    /// The name of its entry point.
    pub fn entry(&self) -> String {
        // SAFETY: the kernel owns the name.
        unsafe { from_c(self.info().entry) }
    }

    /// How a large launch on a GPU is optimised, what limits it, and what might help.
    pub fn explain(&self) -> Result<String> {
        let mut text = null();
        // SAFETY: the kernel owns the text.
        unsafe { check(sys::shoal_kernel_explain(self.0, &mut text)).map(|()| from_c(text)) }
    }

    /// Whether more launches, of a size that it has had, may yet make it quicker.
    pub fn is_tuning(&self) -> bool {
        // SAFETY: the kernel is alive.
        unsafe { sys::shoal_kernel_is_tuning(self.0) }
    }

    /// Writes its portable code, and the driver binaries of the launches made so far.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut strings = Strings::default();
        // SAFETY: the path outlives the call.
        check(unsafe { sys::shoal_kernel_save(self.0, strings.add_path(path.as_ref())?) })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: this is the one owner of this reference.
        unsafe { sys::shoal_kernel_destroy(self.0) }
    }
}

/// How to compile a kernel; see [`Kernel::options`].
#[derive(Default)]
#[must_use]
pub struct KernelOptions<'a> {
    entry: Option<&'a str>,
    name: Option<&'a str>,
    macros: Vec<&'a str>,
    folders: Vec<&'a Path>,
    constants: Vec<Arg<'a>>,
    strict: bool,
    fast: bool,
    native: bool,
}

impl<'a> KernelOptions<'a> {
    /// Chooses among several entry points.
    pub fn entry(self, entry: &'a str) -> Self {
        Self {
            entry: Some(entry),
            ..self
        }
    }

    /// The source's file name, for messages, includes and profiles.
    pub fn name(self, name: &'a str) -> Self {
        Self {
            name: Some(name),
            ..self
        }
    }

    /// Defines a macro, as "NAME" or "NAME=VALUE".
    pub fn define(mut self, definition: &'a str) -> Self {
        self.macros.push(definition);
        self
    }

    /// Adds a folder in which to look for includes.
    pub fn include(mut self, folder: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        self.folders.push(folder.as_ref());
        self
    }

    /// Gives an override or a specialization constant its value.
    pub fn constant(mut self, name: &'a str, value: impl Into<Arg<'a>>) -> Self {
        self.constants.push(value.into().named(name));
        self
    }

    /// Never fuses a multiply and an add.
    pub fn strict(self) -> Self {
        Self {
            strict: true,
            ..self
        }
    }

    /// Uses the hardware's approximations.
    pub fn fast(self) -> Self {
        Self { fast: true, ..self }
    }

    /// Also takes OpenCL C and CUDA C++.
    ///
    /// # Safety
    ///
    /// Those languages have raw pointers, which can reach the program's own memory. In every launch
    /// that it is given, the kernel must stay inside its arrays, and write only those that it may.
    pub unsafe fn allow_native(self) -> Self {
        Self {
            native: true,
            ..self
        }
    }

    /// As [`Kernel::new`].
    pub fn compile(self, code: impl AsRef<[u8]>) -> Result<Kernel> {
        let code = code.as_ref();
        self.create(|options, kernel| {
            // SAFETY: the code and the options outlive the call.
            unsafe { sys::shoal_kernel_from_bytes(code.as_ptr(), code.len(), options, kernel) }
        })
    }

    /// As [`Kernel::open`].
    pub fn open(self, path: impl AsRef<Path>) -> Result<Kernel> {
        let mut strings = Strings::default();
        let path = strings.add_path(path.as_ref())?;
        // SAFETY: the path and the options outlive the call.
        self.create(|options, kernel| unsafe { sys::shoal_kernel_from_file(path, options, kernel) })
    }

    fn create(
        self,
        create: impl FnOnce(&sys::shoal_kernel_options, &mut sys::Handle) -> c_int,
    ) -> Result<Kernel> {
        let mut strings = Strings::default();
        let macros = self.macros.iter().map(|each| strings.add(each));
        let macros = macros.collect::<Result<Vec<_>>>()?;
        let folders = self.folders.iter().map(|each| strings.add_path(each));
        let folders = folders.collect::<Result<Vec<_>>>()?;
        let constants = ArgList::new(self.constants)?;
        let options = options!(
            shoal_kernel_options,
            entry: strings.add_optional(self.entry)?,
            name: strings.add_optional(self.name)?,
            macros: macros.as_ptr(),
            macro_count: macros.len(),
            include_folders: folders.as_ptr(),
            include_folder_count: folders.len(),
            constants: constants.as_ptr(),
            constant_count: constants.len(),
            constant_stride: ArgList::STRIDE,
            strict: self.strict,
            fast: self.fast,
        );
        let kernel = Kernel::adopt(|kernel| create(&options, kernel))?;
        let is_checked = matches!(
            kernel.info().language,
            sys::SHOAL_LANGUAGE_WGSL
                | sys::SHOAL_LANGUAGE_GLSL
                | sys::SHOAL_LANGUAGE_GLSL_VERTEX
                | sys::SHOAL_LANGUAGE_SPIRV
        );
        if is_checked || self.native {
            return Ok(kernel);
        }
        Err(Error::new(
            ErrorKind::Unsupported,
            "OpenCL C and CUDA C++ have raw pointers, so they need the unsafe option `allow_native`",
        ))
    }
}
