use crate::error::{check, from_c};
use crate::{sys, Device, Result};
use std::fmt;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::ptr::null_mut;

/// What one kernel has cost on one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProfileEntry {
    /// The name of its source.
    pub name: String,
    /// Its entry point.
    pub entry: String,
    /// Where it ran.
    pub device: Device,
    /// How often.
    pub launches: u64,
    /// On the device, without copies or compiling; 0 if it lacks timestamps.
    pub seconds: f64,
    /// Of the arrays that its launches used; twice for one both read and written.
    pub bytes: u64,
}

/// What [`profile`] found. It displays as a table.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The longest first.
    pub entries: Vec<ProfileEntry>,
    table: String,
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.table.trim_end())
    }
}

fn stop() -> Result<Profile> {
    let mut raw = null_mut();
    // SAFETY: the profile owns its entries and their strings, and is destroyed once they are copied.
    unsafe {
        check(sys::shoal_profile_stop(null_mut(), &mut raw))?;
        let entry_at = |index| {
            let entry = &**(*raw).entries.add(index);
            ProfileEntry {
                name: from_c(entry.name),
                entry: from_c(entry.entry),
                device: Device(entry.device),
                launches: entry.launches,
                seconds: entry.seconds,
                bytes: entry.bytes,
            }
        };
        let profile = Profile {
            entries: (0..(*raw).count).map(entry_at).collect(),
            table: from_c((*raw).text),
        };
        sys::shoal_profile_destroy(raw);
        Ok(profile)
    }
}

/// Times every launch, of any thread, while `work` runs.
///
/// ```
/// let x = shoal::Buffer::<f32>::zeros(256)?;
/// let profile = shoal::profile(|| shoal::map("x[i] += 1", 256, shoal::args![x = &x]))?;
/// assert_eq!((profile.entries[0].launches, profile.entries[0].bytes), (1, 2048));
/// println!("{profile}");
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn profile(work: impl FnOnce() -> Result<()>) -> Result<Profile> {
    // SAFETY: null is the default context.
    check(unsafe { sys::shoal_profile_start(null_mut()) })?;
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let profile = stop();
    outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
    profile
}
