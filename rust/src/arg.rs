use crate::error::Strings;
use crate::{sys, Buffer, Element, Field, Result, Sampling, Texture};
use std::marker::PhantomData;
use std::mem::size_of;
use std::os::raw::{c_int, c_void};

/// One argument of a kernel. [`args!`](crate::args) makes them from these:
///
/// | | The kernel gets |
/// |---|---|
/// | `&[T]`, `&Vec<T>`, `&[T; N]` | an array to read |
/// | `&mut [T]`, `&mut Vec<T>`, `&mut [T; N]` | an array to read and write |
/// | `&Buffer<T>`, `&Texture<T>`, `Sampling` | that |
/// | a number, `bool`, `[T; N]` or record | a uniform, push constant or override |
pub struct Arg<'a> {
    raw: sys::shoal_arg,
    name: Option<&'a str>,
    pipe: Option<&'a str>,
    /// The bytes of a value, in words so that they are aligned.
    value: Vec<u64>,
    /// What the library is told of the elements, where their type and size do not say enough.
    described: Option<Description>,
    borrowed: PhantomData<&'a mut ()>,
}

#[derive(Clone, Copy)]
struct Description {
    element: Field,
    /// None for a value, which has no axis.
    count: Option<usize>,
}

impl Description {
    fn of<T: Element>(count: Option<usize>) -> Self {
        let element = Field {
            name: "",
            numbers: T::TYPE,
            size: size_of::<T>(),
            fields: T::FIELDS,
            records: T::RECORDS,
        };
        Self { element, count }
    }
}

impl<'a> Arg<'a> {
    fn new(kind: c_int, data: *const c_void, count: usize) -> Self {
        Self {
            raw: sys::shoal_arg {
                kind,
                data,
                count: count as u64,
                element_size: 1,
                ..Default::default()
            },
            name: None,
            pipe: None,
            value: Vec::new(),
            described: None,
            borrowed: PhantomData,
        }
    }

    fn elements<T: Element>(kind: c_int, data: *const T, count: usize) -> Self {
        let mut arg = Self::new(kind, data.cast(), count);
        arg.raw.r#type = T::TYPE as c_int;
        arg.raw.element_size = size_of::<T>() as u64;
        arg.described = (!T::FIELDS.is_empty()).then(|| Description::of::<T>(Some(count)));
        arg
    }

    /// `count` elements of a buffer, which the caller has checked.
    pub(crate) fn of_buffer<T: Element>(buffer: &'a Buffer<T>, first: usize, count: usize) -> Self {
        let whole = count == buffer.len();
        let kind = if whole {
            sys::SHOAL_ARG_BUFFER
        } else {
            sys::SHOAL_ARG_RANGE
        };
        let mut arg = Self::new(
            kind,
            buffer.handle,
            if whole { 0 } else { count * size_of::<T>() },
        );
        arg.raw.offset = (first * size_of::<T>()) as u64;
        // The buffer knows its numbers' type, but not how many make an element.
        let is_number = T::FIELDS.is_empty() && size_of::<T>() == T::TYPE.size();
        arg.described = (!is_number).then(|| Description::of::<T>(Some(count)));
        arg
    }

    /// An array that the kernel only writes, and sees as zeros. It is never copied to the device.
    pub fn output<T: Element>(array: &'a mut [T]) -> Self {
        Self::elements(sys::SHOAL_ARG_OUT, array.as_mut_ptr(), array.len())
    }

    /// In a [`Sequence`](crate::Sequence): a buffer that it owns, with an element for each thread
    /// of the pass that first writes it.
    pub fn pipe(name: &'a str) -> Self {
        Self::pipe_of(name, 0)
    }

    /// A pipe of `count` elements.
    pub fn pipe_of(name: &'a str, count: usize) -> Self {
        let mut arg = Self::new(sys::SHOAL_ARG_PIPE, std::ptr::null(), count);
        arg.raw.element_size = 0;
        arg.pipe = Some(name);
        arg
    }

    /// In a sequence, a value: the index of the round of the pass's innermost repeat, or of one that
    /// many `levels` further out. Outside all the repeats is the index of the run.
    pub fn round(levels: usize) -> Self {
        Self::new(sys::SHOAL_ARG_ROUND, std::ptr::null(), levels)
    }

    /// That many bytes of an OpenCL C kernel's local memory.
    pub fn local(bytes: usize) -> Self {
        Self::new(sys::SHOAL_ARG_LOCAL, std::ptr::null(), bytes)
    }

    /// Leaves a parameter out, and keeps the positions of the rest.
    pub fn skip() -> Self {
        Self::new(sys::SHOAL_ARG_NONE, std::ptr::null(), 0)
    }

    /// Gives it to the parameter of that name, or to "STRUCT.MEMBER" or "GROUP.BINDING".
    pub fn named(self, name: &'a str) -> Self {
        Self {
            name: Some(name),
            ..self
        }
    }
}

impl<'a, T: Element> From<&'a [T]> for Arg<'a> {
    fn from(array: &'a [T]) -> Self {
        Self::elements(sys::SHOAL_ARG_IN, array.as_ptr(), array.len())
    }
}

impl<'a, T: Element> From<&'a mut [T]> for Arg<'a> {
    fn from(array: &'a mut [T]) -> Self {
        Self::elements(sys::SHOAL_ARG_INOUT, array.as_mut_ptr(), array.len())
    }
}

macro_rules! as_slices {
    ($([$($parameter:tt)*] $owner:ty),*) => {$(
        impl<'a, T: Element, $($parameter)*> From<&'a $owner> for Arg<'a> {
            fn from(array: &'a $owner) -> Self {
                array[..].into()
            }
        }

        impl<'a, T: Element, $($parameter)*> From<&'a mut $owner> for Arg<'a> {
            fn from(array: &'a mut $owner) -> Self {
                (&mut array[..]).into()
            }
        }
    )*};
}
as_slices!([] Vec<T>, [const N: usize] [T; N]);

impl<'a, T: Element> From<&'a Buffer<T>> for Arg<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::of_buffer(buffer, 0, buffer.len())
    }
}

impl<'a, T: Element> From<&'a Texture<T>> for Arg<'a> {
    fn from(texture: &'a Texture<T>) -> Self {
        Self::new(sys::SHOAL_ARG_TEXTURE, texture.handle, 0)
    }
}

impl From<Sampling> for Arg<'_> {
    fn from(sampling: Sampling) -> Self {
        let mut arg = Self::new(sys::SHOAL_ARG_SAMPLER, std::ptr::null(), 1);
        arg.raw.value.u = sampling.0.into();
        arg
    }
}

impl<T: Element> From<T> for Arg<'_> {
    fn from(value: T) -> Self {
        let mut words = vec![0u64; size_of::<T>() / 8 + 1];
        // SAFETY: the words have room for it.
        unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(value) };
        let mut arg = Self::new(
            sys::SHOAL_ARG_VALUE,
            std::ptr::null(),
            size_of::<T>() / T::TYPE.size(),
        );
        arg.raw.r#type = T::TYPE as c_int;
        arg.raw.element_size = T::TYPE.size() as u64;
        arg.described = (!T::FIELDS.is_empty()).then(|| Description::of::<T>(None));
        Self {
            value: words,
            ..arg
        }
    }
}

impl From<usize> for Arg<'_> {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

impl From<bool> for Arg<'_> {
    fn from(value: bool) -> Self {
        let mut arg = Self::from(u8::from(value));
        arg.raw.r#type = sys::SHOAL_TYPE_BOOL;
        arg
    }
}

/// Makes an array of [`Arg`]s. Each is given by position, or as `name = value`.
#[macro_export]
macro_rules! args {
    (@[] ) => { [] as [$crate::Arg; 0] };
    (@[$($done:expr,)*] ) => { [$($done),*] };
    (@[$($done:expr,)*] $name:ident = $value:expr $(, $($rest:tt)*)?) => {
        $crate::args!(
            @[$($done,)* $crate::Arg::from($value).named(stringify!($name)),] $($($rest)*)?
        )
    };
    (@[$($done:expr,)*] $value:expr $(, $($rest:tt)*)?) => {
        $crate::args!(@[$($done,)* $crate::Arg::from($value),] $($($rest)*)?)
    };
    ($($all:tt)*) => { $crate::args!(@[] $($all)*) };
}

/// Arguments as the library takes them, with all that they point at but the borrowed arrays. What
/// is pointed at is on the heap, where it stays as the list moves and grows.
#[derive(Default)]
pub(crate) struct ArgList<'a> {
    raw: Vec<sys::shoal_arg>,
    strings: Strings,
    values: Vec<Vec<u64>>,
    shapes: Vec<Vec<usize>>,
    arrays: Vec<Vec<sys::shoal_array>>,
    borrowed: PhantomData<&'a mut ()>,
}

impl<'a> ArgList<'a> {
    pub const STRIDE: usize = size_of::<sys::shoal_arg>();

    pub fn new(args: impl IntoIterator<Item = Arg<'a>>) -> Result<Self> {
        let mut list = Self::default();
        args.into_iter().try_for_each(|arg| list.add(arg))?;
        Ok(list)
    }

    pub fn as_ptr(&self) -> *const sys::shoal_arg {
        self.raw.as_ptr()
    }

    pub fn len(&self) -> usize {
        self.raw.len()
    }

    fn add(&mut self, arg: Arg<'a>) -> Result<()> {
        let mut raw = arg.raw;
        raw.name = self
            .strings
            .add_optional(arg.name.map(without_raw_prefix))?;
        if let Some(pipe) = arg.pipe {
            raw.data = self.strings.add(pipe)?.cast();
        }
        if !arg.value.is_empty() {
            raw.data = keep(&mut self.values, arg.value).cast();
        }
        if let Some(Description { element, count }) = arg.described {
            let array = self.describe(element, count.into_iter().collect())?;
            raw.value.array = keep(&mut self.arrays, vec![array]);
            raw.flags |= sys::SHOAL_ARG_DESCRIBED;
        }
        self.raw.push(raw);
        Ok(())
    }

    fn describe(&mut self, item: Field, mut shape: Vec<usize>) -> Result<sys::shoal_array> {
        let (mut fields, mut offset) = (Vec::new(), 0);
        for &field in item.fields {
            let name = self.strings.add(without_raw_prefix(field.name))?;
            fields.push(sys::shoal_array {
                name,
                offset,
                ..self.describe(field, Vec::new())?
            });
            offset += field.size;
        }
        // An array of structs is an axis, and one of numbers is a single item.
        let is_record = !fields.is_empty();
        shape.extend((is_record && item.records != 1).then_some(item.records));
        Ok(sys::shoal_array {
            r#type: item.numbers as c_int,
            rank: shape.len() as u32,
            shape: keep(&mut self.shapes, shape),
            item_size: if is_record { offset } else { item.size },
            field_count: fields.len(),
            fields: keep(&mut self.arrays, fields),
            ..Default::default()
        })
    }
}

fn keep<T>(owner: &mut Vec<Vec<T>>, items: Vec<T>) -> *const T {
    let address = if items.is_empty() {
        std::ptr::null()
    } else {
        items.as_ptr()
    };
    owner.push(items);
    address
}

fn without_raw_prefix(name: &str) -> &str {
    name.strip_prefix("r#").unwrap_or(name)
}
