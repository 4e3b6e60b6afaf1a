use crate::error::{check, from_c, Strings};
use crate::sys::{self, options};
use crate::Result;
use std::fmt;
use std::ptr::null_mut;

/// A processor under one back end. Calls that name none get the best that can do the work.
///
/// ```
/// let cpu = shoal::Device::find("host")?;
/// assert!(cpu.is_cpu() && shoal::Device::all()?.contains(&cpu));
/// # Ok::<(), shoal::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Device(pub(crate) sys::Handle);

// SAFETY: any thread may call, and a device lasts as long as the process.
unsafe impl Send for Device {}
// SAFETY: likewise.
unsafe impl Sync for Device {}

pub(crate) fn handle_of(device: Option<Device>) -> sys::Handle {
    device.map_or(null_mut(), |device| device.0)
}

impl Device {
    /// The device that this thread uses by default.
    pub fn best() -> Result<Self> {
        Self::query(None)
    }

    /// The best match for "cuda", "vulkan:1", "gpu", "cpu" or part of a name.
    pub fn find(name: &str) -> Result<Self> {
        Self::query(Some(name))
    }

    fn query(name: Option<&str>) -> Result<Self> {
        let (mut strings, mut device) = (Strings::default(), null_mut());
        let query = options!(shoal_device_query, name: strings.add_optional(name)?);
        // SAFETY: the query and its name outlive the call.
        check(unsafe { sys::shoal_device_find(&query, &mut device) })?;
        Ok(Self(device))
    }

    /// Every device of every back end, best first.
    pub fn all() -> Result<Vec<Self>> {
        let (mut found, mut count) = ([null_mut(); 256], 0);
        // SAFETY: it fills no more than the length that it is given.
        check(unsafe {
            sys::shoal_devices(null_mut(), found.as_mut_ptr(), found.len(), &mut count)
        })?;
        Ok(found.into_iter().take(count).map(Self).collect())
    }

    /// Makes it this thread's device for calls that name none. `None` lets Shoal choose again.
    pub fn choose(device: impl Into<Option<Self>>) -> Result<()> {
        // SAFETY: it is a device, or null.
        check(unsafe { sys::shoal_device_use(handle_of(device.into())) })
    }

    fn info(self) -> sys::shoal_device_info {
        // SAFETY: the device owns it.
        unsafe { *sys::shoal_device_get_info(self.0) }
    }

    /// As its driver gives it.
    pub fn name(self) -> String {
        // SAFETY: the name ends with a NUL.
        unsafe { from_c(self.info().name.as_ptr()) }
    }

    /// "cuda", "vulkan", "host" and so on.
    pub fn backend(self) -> String {
        // SAFETY: it is a constant string.
        unsafe { from_c(sys::shoal_backend_name(self.info().backend)) }
    }

    /// Whether it is the host's own processor, under any back end.
    pub fn is_cpu(self) -> bool {
        self.info().r#type == sys::SHOAL_DEVICE_CPU
    }

    /// Its memory, in bytes.
    pub fn memory(self) -> u64 {
        self.info().memory
    }

    /// What kernels may use on it, such as "f64" and "subgroups".
    pub fn features(self) -> Vec<String> {
        let features = self.info().features;
        let name_of = |bit: u32| {
            // SAFETY: it gives a constant string, or null for anything but one flag.
            unsafe {
                sys::shoal_feature_name(features & (1 << bit))
                    .as_ref()
                    .map(|name| from_c(name))
            }
        };
        (0..u64::BITS).filter_map(name_of).collect()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{}:{} ({})",
            self.backend(),
            self.info().index,
            self.name()
        )
    }
}

pub(crate) const FOREVER: f64 = -1.0;

/// Waits for all the work given to any device, and gives its first fault that no call has reported.
pub fn finish() -> Result<()> {
    // SAFETY: null stands for every device.
    check(unsafe { sys::shoal_finish(null_mut(), FOREVER) })
}
