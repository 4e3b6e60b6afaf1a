use crate::error::{check, from_c};
use crate::{sys, Result};
use std::os::raw::c_int;
use std::ptr::null_mut;
use std::sync::mpsc::{channel, Receiver, Sender};
use std::sync::{Mutex, PoisonError};

/// What a line of the log is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The message of a call that failed.
    Error,
    /// Something that is probably a mistake.
    Warning,
    /// A note, such as the choice of a device.
    Info,
    /// A line from a kernel's `print`.
    Print,
}

static SENDER: Mutex<Option<Sender<(Level, String)>>> = Mutex::new(None);

// The library's callback may not call the library, which a closure of the user's could.
extern "C" fn send(_: sys::Handle, level: c_int, line: sys::Text) {
    let level = match level {
        1 => Level::Error,
        2 => Level::Warning,
        4 => Level::Print,
        _ => Level::Info,
    };
    if let Some(sender) = &*SENDER.lock().unwrap_or_else(PoisonError::into_inner) {
        // SAFETY: the line lasts for this call. If nobody listens, it is lost.
        let _ = sender.send((level, unsafe { from_c(line) }));
    }
}

/// Gives the library's log from now on, which has what kernels print. It ends any earlier one.
///
/// ```
/// let log = shoal::log()?;
/// shoal::map("print(i + 7)", 1, shoal::args![])?;
/// shoal::finish()?;
/// assert!(log.try_iter().any(|(level, line)| level == shoal::Level::Print && line.contains('7')));
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn log() -> Result<Receiver<(Level, String)>> {
    let (sender, receiver) = channel();
    *SENDER.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
    // SAFETY: `send` may be called on any thread, and makes no call of its own.
    check(unsafe { sys::shoal_set_log(null_mut(), send, null_mut()) })?;
    Ok(receiver)
}
