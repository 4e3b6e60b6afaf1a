use crate::arg::ArgList;
use crate::device::FOREVER;
use crate::error::check;
use crate::{sys, Arg, Buffer, Element, ErrorKind, Kernel, Launch, Result};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::{size_of, size_of_val};
use std::time::Duration;

/// Lets the host go on while a device reads and writes slices.
///
/// The slices stay borrowed until `scope` returns, and it waits for the work before it does, even
/// after an error or a panic. Nothing depends on a destructor of yours, so `mem::forget` does no
/// harm. It gives the closure's error, or else the work's first fault.
///
/// ```
/// # let twice = shoal::Kernel::new("@group(0) @binding(0) var<storage, read_write> x: array<u32>;
/// # @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] *= 2; }")?;
/// let mut x = [1u32, 2, 3];
/// let total = shoal::scope(|scope| {
///     scope.launch(&twice, 3, shoal::args![&mut x])?;
///     Ok((1..=100).sum::<u32>()) // meanwhile, on the host
/// })?;
/// assert_eq!((x, total), ([2, 4, 6], 5050));
/// # Ok::<(), shoal::Error>(())
/// ```
///
/// The compiler refuses a use of a slice that the device may be writing:
///
/// ```compile_fail,E0503
/// # let twice = shoal::Kernel::new("")?;
/// let mut x = [1u32, 2, 3];
/// shoal::scope(|scope| {
///     scope.launch(&twice, 3, shoal::args![&mut x])?;
///     Ok(x[0])
/// })?;
/// # Ok::<(), shoal::Error>(())
/// ```
///
/// And a slice that would be gone before the work is:
///
/// ```compile_fail,E0597
/// # let twice = shoal::Kernel::new("")?;
/// shoal::scope(|scope| {
///     let mut x = [1u32, 2, 3];
///     scope.launch(&twice, 3, shoal::args![&mut x])?;
///     Ok(())
/// })?;
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn scope<'data, T>(work: impl FnOnce(&Scope<'data>) -> Result<T>) -> Result<T> {
    let scope = Scope {
        tickets: RefCell::default(),
        data: PhantomData,
    };
    let result = work(&scope)?;
    scope.wait()?;
    Ok(result)
}

/// Starts work on slices that live for `'data`; see [`scope`].
pub struct Scope<'data> {
    /// The last on each device.
    tickets: RefCell<Vec<Ticket>>,
    /// It is invariant, or a closure could shorten it to that of its own variables.
    data: PhantomData<&'data mut &'data ()>,
}

impl<'data> Scope<'data> {
    /// As [`Kernel::launch`], but it never blocks.
    pub fn launch(
        &self,
        kernel: &Kernel,
        launch: impl Into<Launch>,
        args: impl IntoIterator<Item = Arg<'data>>,
    ) -> Result<Ticket> {
        let (mut launch, args) = (launch.into(), ArgList::new(args)?);
        self.start(|ticket| {
            (launch.0.asynchronous, launch.0.ticket) = (true, ticket);
            kernel.launch_list(&launch, &args)
        })
    }

    /// As [`Buffer::read`], but it never blocks.
    pub fn read<T: Element>(
        &self,
        buffer: &Buffer<T>,
        first: usize,
        to: &'data mut [T],
    ) -> Result<Ticket> {
        let (offset, size) = (
            first.saturating_mul(size_of::<T>()) as u64,
            size_of_val(to) as u64,
        );
        self.start(|ticket| {
            // SAFETY: `to` stays borrowed until the scope has waited for the ticket.
            check(unsafe {
                sys::shoal_buffer_read(buffer.handle, offset, to.as_mut_ptr().cast(), size, ticket)
            })
        })
    }

    fn start(&self, call: impl FnOnce(*mut sys::shoal_ticket) -> Result<()>) -> Result<Ticket> {
        let mut ticket = Ticket(Default::default());
        if let Err(error) = call(&mut ticket.0) {
            // These are refusals. After any other failure, part of the work may have been queued.
            if !matches!(
                error.kind(),
                ErrorKind::Usage | ErrorKind::Argument | ErrorKind::Compile
            ) {
                let _ = crate::finish();
            }
            return Err(error);
        }
        let mut tickets = self.tickets.borrow_mut();
        tickets.retain(|earlier| earlier.0.device != ticket.0.device);
        tickets.push(ticket);
        Ok(ticket)
    }

    /// A failure on one device does not excuse it from waiting for the others.
    fn wait(&self) -> Result<()> {
        let outcomes: Vec<_> = self.tickets.take().into_iter().map(Ticket::wait).collect();
        outcomes.into_iter().collect()
    }
}

// Only `scope` owns one, so this always runs.
impl Drop for Scope<'_> {
    fn drop(&mut self) {
        let _ = self.wait();
    }
}

/// Stands for some work, and all that came before it on its device.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(sys::shoal_ticket);

// SAFETY: any thread may wait, and a device lasts as long as the process.
unsafe impl Send for Ticket {}
// SAFETY: likewise.
unsafe impl Sync for Ticket {}

impl Ticket {
    fn wait_seconds(self, seconds: f64) -> Result<()> {
        // SAFETY: the library filled the ticket in.
        check(unsafe { sys::shoal_wait(&self.0, seconds) })
    }

    /// Waits for the work, and gives its first fault that no call has reported.
    pub fn wait(self) -> Result<()> {
        self.wait_seconds(FOREVER)
    }

    /// The same for a while at most. It gives whether the work is done.
    pub fn wait_for(self, limit: Duration) -> Result<bool> {
        match self.wait_seconds(limit.as_secs_f64()) {
            Err(error) if error.kind() == ErrorKind::Timeout => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }
}
