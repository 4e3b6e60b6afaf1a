use crate::device::handle_of;
use crate::element::zeros;
use crate::error::check;
use crate::sys::{self, options};
use crate::{Arg, Device, Element, Error, ErrorKind, Result};
use std::fmt;
use std::marker::PhantomData;
use std::mem::{size_of, size_of_val};
use std::ops::Range;
use std::ptr::{null, null_mut};

/// An array that stays on the device between launches.
///
/// A launch on buffers does not block. Like a file, a buffer is written through a shared reference:
/// the library puts all uses of it in order, and it may be dropped while work is in flight.
///
/// ```
/// use shoal::{args, Buffer};
///
/// let x = Buffer::from_slice(&[1u32, 2, 3])?;
/// for _ in 0..4 {
///     shoal::map("x[i] *= 2", x.len(), args![x = &x])?;
/// }
/// assert_eq!(x.to_vec()?, [16, 32, 48]);
/// # Ok::<(), shoal::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) handle: sys::Handle,
    len: usize,
    element: PhantomData<T>,
}

// SAFETY: any thread may call, and no reference to the content is ever given out.
unsafe impl<T: Element> Send for Buffer<T> {}
// SAFETY: likewise.
unsafe impl<T: Element> Sync for Buffer<T> {}

fn bytes_of<T>(count: usize) -> Result<u64> {
    (count as u64)
        .checked_mul(size_of::<T>() as u64)
        .ok_or_else(|| {
            let message = format!("{count} elements are more than any buffer holds");
            Error::new(ErrorKind::Limit, message)
        })
}

/// Copies from any buffer, which must be alive.
pub(crate) fn read_from<T: Element>(buffer: sys::Handle, first: usize, to: &mut [T]) -> Result<()> {
    let (offset, size) = (bytes_of::<T>(first)?, size_of_val(to) as u64);
    // SAFETY: with no ticket it has written at most `size` bytes when it returns.
    check(unsafe {
        sys::shoal_buffer_read(buffer, offset, to.as_mut_ptr().cast(), size, null_mut())
    })
}

impl<T: Element> Buffer<T> {
    fn create(data: Option<&[T]>, len: usize, device: Option<Device>) -> Result<Self> {
        let options =
            options!(shoal_buffer_options, device: handle_of(device), r#type: T::TYPE as _);
        let (data, mut handle) = (data.map_or(null(), <[T]>::as_ptr), null_mut());
        // SAFETY: both callers give the length of the data, which is read before the call returns.
        check(unsafe {
            sys::shoal_buffer_create(data.cast(), bytes_of::<T>(len)?, &options, &mut handle)
        })?;
        Ok(Self {
            handle,
            len,
            element: PhantomData,
        })
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros(len: usize) -> Result<Self> {
        Self::create(None, len, None)
    }

    /// A copy of `data`.
    pub fn from_slice(data: &[T]) -> Result<Self> {
        Self::create(Some(data), data.len(), None)
    }

    /// Zeros that start on that device. A buffer moves when another device needs it.
    pub fn zeros_on(device: Device, len: usize) -> Result<Self> {
        Self::create(None, len, Some(device))
    }

    /// One that holds whatever was in its memory, which the caller overwrites before any read.
    pub(crate) fn for_result(device: Device, len: usize) -> Result<Self> {
        let options = options!(shoal_buffer_options, device: device.0, r#type: T::TYPE as _);
        let mut handle = null_mut();
        // SAFETY: the options outlive the call.
        check(unsafe { sys::shoal_buffer_allocate(bytes_of::<T>(len)?, &options, &mut handle) })?;
        Ok(Self {
            handle,
            len,
            element: PhantomData,
        })
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Where it is now.
    pub fn device(&self) -> Device {
        // SAFETY: the buffer is alive.
        Device(unsafe { sys::shoal_buffer_device(self.handle) })
    }

    /// Replaces its elements from `first` on.
    pub fn write(&self, first: usize, data: &[T]) -> Result<()> {
        let (offset, size) = (bytes_of::<T>(first)?, size_of_val(data) as u64);
        // SAFETY: the data is read before the call returns.
        check(unsafe {
            sys::shoal_buffer_write(self.handle, offset, data.as_ptr().cast(), size, null_mut())
        })
    }

    /// Waits for the work that writes it, and fills `to` with its elements from `first` on.
    pub fn read(&self, first: usize, to: &mut [T]) -> Result<()> {
        read_from(self.handle, first, to)
    }

    /// The same for all of it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut all = zeros(self.len);
        self.read(0, &mut all)?;
        Ok(all)
    }

    /// Replaces its elements from `first` on with a range of another's, or of its own.
    pub fn copy_from(&self, first: usize, from: &Self, range: Range<usize>) -> Result<()> {
        from.check_range(&range)?;
        let (to, start, size) = (
            bytes_of::<T>(first)?,
            bytes_of::<T>(range.start)?,
            bytes_of::<T>(range.len())?,
        );
        // SAFETY: both buffers are alive.
        check(unsafe {
            sys::shoal_buffer_copy(self.handle, to, from.handle, start, size, null_mut())
        })
    }

    /// A range of its elements, as an argument.
    pub fn slice(&self, range: Range<usize>) -> Result<Arg<'_>> {
        self.check_range(&range)?;
        Ok(Arg::of_buffer(self, range.start, range.len()))
    }

    fn check_range(&self, range: &Range<usize>) -> Result<()> {
        if range.start <= range.end && range.end <= self.len {
            return Ok(());
        }
        let message = format!("{range:?} is not within a buffer of {} elements", self.len);
        Err(Error::new(ErrorKind::Usage, message))
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { sys::shoal_buffer_destroy(self.handle) }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "Buffer<{}>[{}]",
            std::any::type_name::<T>(),
            self.len
        )
    }
}
