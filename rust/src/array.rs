//! The built-in operations as functions. From a slice they give a `Vec`, and from a buffer they give
//! a buffer, without blocking where its length is known.

use crate::element::zeros;
use crate::{Arg, Buffer, Error, ErrorKind, Number, Operation, Product, Result};
use std::ops::RangeInclusive;

/// Numbers that an operation reads: a slice, an array, a `Vec` or a [`Buffer`].
pub trait Array {
    /// The type of its numbers.
    type Item: Number;
    /// What holds a result of that type: a `Vec`, or a `Buffer`.
    type Like: Output;
    /// The same for counts and indices, which are `u32`.
    type Counts: Output;

    #[doc(hidden)]
    fn arg(&self) -> Arg<'_>;
    #[doc(hidden)]
    fn count(&self) -> usize;
    #[doc(hidden)]
    fn room(&self, len: usize) -> Result<Self::Like>;
    #[doc(hidden)]
    fn room_for_counts(&self, len: usize) -> Result<Self::Counts>;
}

pub trait Output: Sized {
    fn output(&mut self) -> Arg<'_>;
    fn shortened(self, len: usize) -> Result<Self>;
}

impl<T: Number> Output for Vec<T> {
    fn output(&mut self) -> Arg<'_> {
        Arg::output(self)
    }

    fn shortened(mut self, len: usize) -> Result<Self> {
        self.truncate(len);
        Ok(self)
    }
}

impl<T: Number> Output for Buffer<T> {
    fn output(&mut self) -> Arg<'_> {
        (&*self).into()
    }

    fn shortened(self, len: usize) -> Result<Self> {
        let start = Self::zeros_on(self.device(), len)?;
        start.copy_from(0, &self, 0..len)?;
        Ok(start)
    }
}

macro_rules! host_arrays {
    ($([$($parameter:tt)*] $array:ty),*) => {$(
        impl<T: Number, $($parameter)*> Array for $array {
            type Item = T;
            type Like = Vec<T>;
            type Counts = Vec<u32>;

            fn arg(&self) -> Arg<'_> {
                self.into()
            }

            fn count(&self) -> usize {
                self.len()
            }

            fn room(&self, len: usize) -> Result<Vec<T>> {
                Ok(zeros(len))
            }

            fn room_for_counts(&self, len: usize) -> Result<Vec<u32>> {
                Ok(zeros(len))
            }
        }
    )*};
}
host_arrays!([] [T], [] Vec<T>, [const N: usize] [T; N]);

impl<T: Number> Array for Buffer<T> {
    type Item = T;
    type Like = Self;
    type Counts = Buffer<u32>;

    fn arg(&self) -> Arg<'_> {
        self.into()
    }

    fn count(&self) -> usize {
        self.len()
    }

    // An operation writes all of its result, so zeroing it first would waste a pass over memory.
    fn room(&self, len: usize) -> Result<Self> {
        Self::for_result(self.device(), len)
    }

    fn room_for_counts(&self, len: usize) -> Result<Buffer<u32>> {
        Buffer::for_result(self.device(), len)
    }
}

fn one_number<T: Number>(operation: Operation, x: Arg) -> Result<T> {
    let mut result = [T::default()];
    operation.run([x, Arg::output(&mut result)])?;
    Ok(result[0])
}

fn into<R: Output>(mut result: R, operation: Operation, x: Arg) -> Result<R> {
    operation.run([x, result.output()])?;
    Ok(result)
}

/// Combines the elements by "+", "*", "min" or "max", in their own type. Integers wrap.
///
/// ```
/// assert_eq!(shoal::reduce(&[3, 1, 4], "+")?, 8);
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn reduce<A: Array + ?Sized>(x: &A, combine: &str) -> Result<A::Item> {
    one_number(Operation::reduce(combine), x.arg())
}

/// The index of the first of the least elements.
pub fn argmin<A: Array + ?Sized>(x: &A) -> Result<usize> {
    one_number(Operation::reduce("argmin"), x.arg()).map(|index: u32| index as usize)
}

/// The index of the first of the greatest elements.
pub fn argmax<A: Array + ?Sized>(x: &A) -> Result<usize> {
    one_number(Operation::reduce("argmax"), x.arg()).map(|index: u32| index as usize)
}

/// Each element combined with all before it, as for [`reduce`].
///
/// ```
/// assert_eq!(shoal::scan(&[3, 1, 4], "+")?, [3, 4, 8]);
/// assert_eq!(shoal::exclusive_scan(&[3, 1, 4], "+")?, [0, 3, 4]);
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn scan<A: Array + ?Sized>(x: &A, combine: &str) -> Result<A::Like> {
    into(x.room(x.count())?, Operation::scan(combine), x.arg())
}

/// As [`scan`], with each element left out of its own result.
pub fn exclusive_scan<A: Array + ?Sized>(x: &A, combine: &str) -> Result<A::Like> {
    into(
        x.room(x.count())?,
        Operation::scan(combine).exclusive(),
        x.arg(),
    )
}

/// The keys in order. It is stable, and puts NaN last.
///
/// ```
/// assert_eq!(shoal::sort(&[0.5f32, -1.0, 0.25])?, [-1.0, 0.25, 0.5]);
/// assert_eq!(shoal::argsort(&[0.5f32, -1.0, 0.25])?, [1, 2, 0]);
/// assert_eq!(shoal::sort_pairs(&[2, 1], &[20u32, 10])?, (vec![1, 2], vec![10, 20]));
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn sort<A: Array + ?Sized>(keys: &A) -> Result<A::Like> {
    into(keys.room(keys.count())?, Operation::sort(), keys.arg())
}

/// The keys in order, and the values in the same order.
pub fn sort_pairs<K: Array + ?Sized, V: Array + ?Sized>(
    keys: &K,
    values: &V,
) -> Result<(K::Like, V::Like)> {
    let mut sorted = (keys.room(keys.count())?, values.room(values.count())?);
    Operation::sort().run([
        keys.arg(),
        sorted.0.output(),
        values.arg(),
        sorted.1.output(),
    ])?;
    Ok(sorted)
}

/// The indices that would sort the keys.
pub fn argsort<A: Array + ?Sized>(keys: &A) -> Result<A::Counts> {
    into(
        keys.room_for_counts(keys.count())?,
        Operation::argsort(),
        keys.arg(),
    )
}

/// The elements for which WGSL holds, in their order. It waits to learn how many there are.
///
/// ```
/// assert_eq!(shoal::select(&[3, -1, 4], "x[i] > 0")?, [3, 4]);
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn select<A: Array + ?Sized>(x: &A, condition: &str) -> Result<A::Like> {
    let (mut kept, mut count) = (x.room(x.count())?, [0u32]);
    Operation::select(condition).run([x.arg(), kept.output(), Arg::output(&mut count)])?;
    kept.shortened(count[0] as usize)
}

/// The counts in equal bins. A bin holds its lower edge, and the last holds its upper edge too.
///
/// ```
/// assert_eq!(shoal::histogram(&[0.1f32, 0.6, 1.0, 7.0], 2, 0.0..=1.0)?, [1, 2]);
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn histogram<A: Array + ?Sized>(
    x: &A,
    bins: usize,
    range: RangeInclusive<f64>,
) -> Result<A::Counts> {
    let operation = Operation::histogram(*range.start(), *range.end());
    into(x.room_for_counts(bins)?, operation, x.arg())
}

/// Floats from 0 to below 1, or integers of random bits. A seed gives the same on every device.
pub fn random<T: Number>(len: usize, seed: u64) -> Result<Buffer<T>> {
    let result = Buffer::for_result(crate::Device::best()?, len)?;
    Operation::random(seed).run([Arg::from(&result)])?;
    Ok(result)
}

/// The product of an `m` by `k` matrix and a `k` by `n` one, all stored by rows.
///
/// ```
/// let (a, b) = ([1.0f32, 2.0, 3.0, 4.0], [10.0f32, 1.0]);
/// assert_eq!(shoal::matmul(&a, &b, shoal::Product::new(2, 1, 2))?, [12.0, 34.0]);
/// # Ok::<(), shoal::Error>(())
/// ```
pub fn matmul<A, B>(a: &A, b: &B, product: Product) -> Result<A::Like>
where
    A: Array + ?Sized,
    B: Array<Item = A::Item> + ?Sized,
{
    let len = product
        .m
        .checked_mul(product.n)
        .and_then(|len| len.checked_mul(product.batches));
    let too_large = || Error::new(ErrorKind::Limit, "the product is larger than any array");
    let mut result = a.room(len.ok_or_else(too_large)?)?;
    Operation::matmul(product).run([a.arg(), b.arg(), result.output()])?;
    Ok(result)
}
