use crate::arg::ArgList;
use crate::device::handle_of;
use crate::error::{check, Strings};
use crate::sys::{self, options};
use crate::{Arg, Device, Error, ErrorKind, Number, Result, Type};
use std::ptr::null_mut;

/// The steps, in elements, between an operand's matrices, rows and columns. All zeros stand for
/// rows that lie one after another.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Strides {
    pub batch: usize,
    pub row: usize,
    pub column: usize,
}

/// The shape of a matrix product: `a` is `m` by `k`, `b` is `k` by `n`, and the result is `m` by `n`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Product {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub batches: usize,
    pub a: Strides,
    pub b: Strides,
}

impl Product {
    /// One product of matrices that are stored by rows.
    pub fn new(m: usize, n: usize, k: usize) -> Self {
        let (a, b) = Default::default();
        Self {
            m,
            n,
            k,
            batches: 1,
            a,
            b,
        }
    }

    fn raw(&self) -> sys::shoal_product {
        let [a, b] = [self.a, self.b].map(|steps| sys::shoal_strides {
            batch: steps.batch as u64,
            row: steps.row as u64,
            column: steps.column as u64,
        });
        let [m, n, k, batches] = [self.m, self.n, self.k, self.batches].map(|count| count as u64);
        sys::shoal_product {
            m,
            n,
            k,
            batches,
            a,
            b,
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Kind<'a> {
    Reduce(&'a str),
    Scan(&'a str),
    Sort,
    Argsort,
    Select(&'a str),
    Histogram(f64, f64),
    Random(u64),
    Matmul(Product),
}

/// A built-in operation with all its options, which writes to arrays that you give it.
///
/// Its arrays are the arguments with no name, in the order that each constructor gives. Named ones
/// belong to its WGSL. For the usual cases, [`reduce`](crate::reduce) and its like are shorter.
///
/// ```
/// use shoal::{args, Operation};
///
/// let (x, y, mut dot) = ([1.0f32, 2.0, 3.0], [4.0f32, 5.0, 6.0], [0.0f32]);
/// Operation::reduce("+").of("x[i] * y[i]").run(args![&mut dot, x = &x, y = &y])?;
/// assert_eq!(dot, [32.0]);
/// # Ok::<(), shoal::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Operation<'a> {
    kind: Kind<'a>,
    device: Option<Device>,
    numbers: Type,
    count: Option<usize>,
    expression: Option<&'a str>,
    axis: Option<(usize, usize)>,
    exclusive: bool,
    descending: bool,
    normal: bool,
}

impl<'a> Operation<'a> {
    fn new(kind: Kind<'a>) -> Self {
        Self {
            kind,
            device: None,
            numbers: Type::Record,
            count: None,
            expression: None,
            axis: None,
            exclusive: false,
            descending: false,
            normal: false,
        }
    }

    /// Takes the input and the result, whose type it works in. `combine` is "+", "*", "min", "max",
    /// "argmin" or "argmax"; or associative WGSL in `a` and `b`, with a value named `identity`.
    pub fn reduce(combine: &'a str) -> Self {
        Self::new(Kind::Reduce(combine))
    }

    /// Takes the input, and gives each element combined with all before it.
    pub fn scan(combine: &'a str) -> Self {
        Self::new(Kind::Scan(combine))
    }

    /// Takes the keys and the sorted keys; then, if there are any, the values and the sorted values.
    pub fn sort() -> Self {
        Self::new(Kind::Sort)
    }

    /// Takes the keys, and the indices that would sort them.
    pub fn argsort() -> Self {
        Self::new(Kind::Argsort)
    }

    /// Takes the input, which `condition` calls `x`; an output of the same length; and one integer
    /// for the count of the elements that were kept.
    pub fn select(condition: &'a str) -> Self {
        Self::new(Kind::Select(condition))
    }

    /// Takes the input, and an integer for each of the equal bins from `low` to `high`.
    pub fn histogram(low: f64, high: f64) -> Self {
        Self::new(Kind::Histogram(low, high))
    }

    /// Takes an output.
    pub fn random(seed: u64) -> Self {
        Self::new(Kind::Random(seed))
    }

    /// Takes `a`, `b` and their product.
    pub fn matmul(product: Product) -> Self {
        Self::new(Kind::Matmul(product))
    }

    /// Runs it on that device.
    pub fn on(self, device: Device) -> Self {
        Self {
            device: Some(device),
            ..self
        }
    }

    /// For reduce, scan and histogram: WGSL such as `x[i] * y[i]` takes the place of the input.
    pub fn of(self, expression: &'a str) -> Self {
        Self {
            expression: Some(expression),
            ..self
        }
    }

    /// Works on only the first elements.
    pub fn first(self, count: usize) -> Self {
        Self {
            count: Some(count),
            ..self
        }
    }

    /// The type of a pipe that no earlier pass has written.
    pub fn numbers<T: Number>(self) -> Self {
        Self {
            numbers: T::TYPE,
            ..self
        }
    }

    /// For reduce: each result is of `length` elements that lie `stride` elements apart.
    pub fn along(self, length: usize, stride: usize) -> Self {
        Self {
            axis: Some((length, stride)),
            ..self
        }
    }

    /// For scan: leaves each element out of its own result.
    pub fn exclusive(self) -> Self {
        Self {
            exclusive: true,
            ..self
        }
    }

    /// For sort and argsort: the greatest comes first.
    pub fn descending(self) -> Self {
        Self {
            descending: true,
            ..self
        }
    }

    /// For random: the standard normal distribution.
    pub fn normal(self) -> Self {
        Self {
            normal: true,
            ..self
        }
    }

    /// Runs it. It blocks as a launch does.
    pub fn run<'b>(&self, args: impl IntoIterator<Item = Arg<'b>>) -> Result<()> {
        self.call(null_mut(), None, &ArgList::new(args)?)
    }

    /// To the library 0 stands for a default, which a count that came out as 0 does not mean.
    fn refuse_zeros(&self) -> Result<()> {
        let no_batches = matches!(self.kind, Kind::Matmul(Product { batches: 0, .. }));
        if no_batches || self.count == Some(0) || matches!(self.axis, Some((0, _) | (_, 0))) {
            let message = "an operation's count, axis and batches must each be at least 1";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(())
    }

    pub(crate) fn call(
        &self,
        sequence: sys::Handle,
        pass: Option<&str>,
        args: &ArgList,
    ) -> Result<()> {
        self.refuse_zeros()?;
        let mut strings = Strings::default();
        let (length, stride) = self.axis.unwrap_or_default();
        let options = &options!(
            shoal_operation_options,
            device: handle_of(self.device),
            sequence: sequence,
            name: strings.add_optional(pass)?,
            r#type: self.numbers as _,
            count: self.count.unwrap_or(0) as u64,
            expression: strings.add_optional(self.expression)?,
            axis_length: length as u64,
            axis_stride: stride as u64,
            exclusive: self.exclusive,
            descending: self.descending,
            normal: self.normal,
        );
        let (all, count, step) = (args.as_ptr(), args.len(), ArgList::STRIDE);
        // SAFETY: all that is pointed at outlives the call, which is done with the arrays when it
        // returns. The library checks their lengths.
        check(unsafe {
            match self.kind {
                Kind::Reduce(how) => {
                    sys::shoal_reduce(strings.add(how)?, options, all, count, step)
                }
                Kind::Scan(how) => sys::shoal_scan(strings.add(how)?, options, all, count, step),
                Kind::Sort => sys::shoal_sort(options, all, count, step),
                Kind::Argsort => sys::shoal_argsort(options, all, count, step),
                Kind::Select(which) => {
                    sys::shoal_select(strings.add(which)?, options, all, count, step)
                }
                Kind::Histogram(low, high) => {
                    sys::shoal_histogram(low, high, options, all, count, step)
                }
                Kind::Random(seed) => sys::shoal_random(seed, options, all, count, step),
                Kind::Matmul(product) => {
                    sys::shoal_matmul(&product.raw(), options, all, count, step)
                }
            }
        })
    }
}
