use crate::sys::{self, options};
use crate::Device;

/// The threads of a launch, and its options. Wherever one is asked for, a count of threads will do,
/// or an array such as `[width, height]`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Launch(pub(crate) sys::shoal_launch_options);

// SAFETY: the only pointer that is ever set in it is a device.
unsafe impl Send for Launch {}
// SAFETY: likewise.
unsafe impl Sync for Launch {}

// With too many, the library refuses their count.
fn extents(given: &[usize]) -> [u64; 8] {
    std::array::from_fn(|axis| given.get(axis).map_or(0, |&extent| extent as u64))
}

impl Launch {
    /// Exactly these threads along each axis.
    pub fn threads<const N: usize>(threads: [usize; N]) -> Self {
        Self(options!(shoal_launch_options, threads: extents(&threads), dimensions: N as u32))
    }

    /// These workgroups along each axis.
    pub fn groups<const N: usize>(groups: [usize; N]) -> Self {
        Self(options!(shoal_launch_options, groups: extents(&groups), dimensions: N as u32))
    }

    /// The one launch that covers the arrays, where the kernel's indices show which that is.
    pub fn inferred() -> Self {
        let mut launch = Self(options!(shoal_launch_options));
        launch.0.threads[0] = sys::SHOAL_INFER_THREADS;
        launch
    }

    /// Runs it on that device.
    pub fn on(mut self, device: Device) -> Self {
        self.0.device = device.0;
        self
    }

    /// The size of a workgroup, for a kernel that leaves it to the launch.
    pub fn local_size(mut self, size: [u32; 3]) -> Self {
        self.0.local_size = size;
        self
    }

    /// Outside an array, a read gives zero and a write is dropped, and neither is an error.
    pub fn lenient(mut self) -> Self {
        self.0.lenient = true;
        self
    }

    /// Even a harmless read outside an array is an error.
    pub fn checked(mut self) -> Self {
        self.0.checked = true;
        self
    }

    /// Runs it slowly on the CPU, where a data race is an error.
    pub fn races(mut self) -> Self {
        self.0.races = true;
        self
    }

    /// Runs the kernel in the shape that it was written in.
    pub fn unoptimized(mut self) -> Self {
        self.0.unoptimized = true;
        self
    }
}

impl From<usize> for Launch {
    fn from(threads: usize) -> Self {
        Self::threads([threads])
    }
}

impl<const N: usize> From<[usize; N]> for Launch {
    fn from(threads: [usize; N]) -> Self {
        Self::threads(threads)
    }
}
