use crate::sys;
use std::ffi::{CStr, CString};
use std::fmt;
use std::os::raw::c_int;

/// What every call that can fail gives.
pub type Result<T> = std::result::Result<T, Error>;

/// The kinds of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call itself is wrong, as with a range outside its buffer.
    Usage,
    /// The kernel is not a valid program.
    Compile,
    /// The arguments do not match the kernel.
    Argument,
    /// The device, or this build of the library, lacks a feature.
    Unsupported,
    /// No device matches.
    NoDevice,
    /// It is past a limit of the device, the language or Shoal.
    Limit,
    /// The host or the device is out of memory.
    OutOfMemory,
    /// A kernel went wrong as it ran.
    Fault,
    /// The device stopped, and its buffers are gone.
    DeviceLost,
    /// The driver refused something else.
    Driver,
    /// The work is not done yet, and goes on.
    Timeout,
    /// A file cannot be read or written, or is damaged.
    File,
}

/// A failure, with a message that names its cause and its cure.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

// `unwrap`, and a `main` that fails, show this form. A compiler's message needs its lines kept.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}

/// Takes the status of this thread's last call.
pub(crate) fn check(status: c_int) -> Result<()> {
    use ErrorKind::*;
    #[rustfmt::skip]
    const BY_STATUS: [ErrorKind; 12] = [
        Usage, Compile, Argument, Unsupported, NoDevice, Limit, OutOfMemory, Fault, DeviceLost,
        Driver, Timeout, File,
    ];
    if status == 0 {
        return Ok(());
    }
    let kind = *BY_STATUS.get(status as usize - 1).unwrap_or(&Driver);
    // SAFETY: the message is this thread's own, and lasts until its next call.
    Err(Error::new(kind, unsafe { from_c(sys::shoal_error()) }))
}

/// # Safety
///
/// `text` must end with a NUL.
pub(crate) unsafe fn from_c(text: sys::Text) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

/// Owns the strings that the structs of one call point at.
#[derive(Default)]
pub(crate) struct Strings(Vec<CString>);

impl Strings {
    pub fn add(&mut self, text: impl AsRef<[u8]>) -> Result<sys::Text> {
        let text = CString::new(text.as_ref()).map_err(|_| {
            let text = String::from_utf8_lossy(text.as_ref());
            Error::new(ErrorKind::Usage, format!("{text:?} has a NUL in it"))
        })?;
        self.0.push(text);
        Ok(self.0[self.0.len() - 1].as_ptr())
    }

    pub fn add_optional(&mut self, text: Option<&str>) -> Result<sys::Text> {
        text.map_or(Ok(std::ptr::null()), |text| self.add(text))
    }

    pub fn add_path(&mut self, path: &std::path::Path) -> Result<sys::Text> {
        let text = path.to_str().ok_or_else(|| {
            let message = format!("the path {path:?} is not UTF-8; rename it");
            Error::new(ErrorKind::Usage, message)
        })?;
        self.add(text)
    }
}
