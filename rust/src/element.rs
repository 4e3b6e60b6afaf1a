/// The type of the numbers in an [`Element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Type {
    /// A struct.
    Record = 0,
    I8 = 2,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Type {
    /// The bytes of one number; 1 for a record.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Record | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

/// A member of a struct that is an [`Element`].
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// As the kernel has it.
    pub name: &'static str,
    /// [`Element::TYPE`] of the member.
    pub numbers: Type,
    /// Its bytes. It starts where the member before it ends.
    pub size: usize,
    /// [`Element::FIELDS`] of the member.
    pub fields: &'static [Field],
    /// [`Element::RECORDS`] of the member.
    pub records: usize,
}

/// What a slice or a [`Buffer`](crate::Buffer) can hold: a number, an array such as `[f32; 3]` for
/// a vector or matrix, or a struct from [`record!`](crate::record).
///
/// # Safety
///
/// The type must have no padding, and any bytes must be a valid value of it. Its constants must
/// describe exactly its own bytes.
pub unsafe trait Element: Copy + Send + Sync + 'static {
    /// The type of its numbers.
    const TYPE: Type;
    /// The members of its struct, in order.
    const FIELDS: &'static [Field] = &[];
    /// How many of that struct it holds.
    const RECORDS: usize = 1;
}

/// An [`Element`] that is one number.
pub trait Number: Element + Default {}

/// The bits of a float of 16 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct F16(pub u16);

macro_rules! numbers {
    ($($number:ty: $type:ident),*) => {$(
        // SAFETY: any bits are a number.
        unsafe impl Element for $number {
            const TYPE: Type = Type::$type;
        }
        impl Number for $number {}
    )*};
}
numbers!(i8: I8, u8: U8, i16: I16, u16: U16, i32: I32, u32: U32, i64: I64, u64: U64);
numbers!(F16: F16, f32: F32, f64: F64);

// SAFETY: an array has no bytes but its elements'.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const TYPE: Type = T::TYPE;
    const FIELDS: &'static [Field] = T::FIELDS;
    const RECORDS: usize = N * T::RECORDS;
}

pub(crate) fn zeros<T: Element>(count: usize) -> Vec<T> {
    // SAFETY: any bytes are a valid element.
    vec![unsafe { std::mem::zeroed() }; count]
}

/// Declares a struct that can be an [`Element`].
///
/// Its members are matched to the kernel's by name. A slice of it is repacked where the kernel's
/// layout differs, and a buffer of it is refused.
///
/// ```
/// shoal::record! {
///     #[derive(Debug, PartialEq)]
///     struct Body { mass: f32, place: [f32; 3] }
/// }
/// let source = "
///     struct Body { mass: f32, place: vec3f }
///     @group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
///     @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
///         bodies[id.x].place *= bodies[id.x].mass;
///     }";
/// let mut bodies = [Body { mass: 2.0, place: [1.0, 2.0, 3.0] }; 2];
/// shoal::run(source, 2, shoal::args![&mut bodies])?;
/// assert_eq!(bodies[1].place, [2.0, 4.0, 6.0]);
/// # Ok::<(), shoal::Error>(())
/// ```
///
/// Rust may not read a struct's padding, so it must have none.
///
/// ```compile_fail
/// shoal::record! { struct Gap { small: u8, large: u32 } }
/// ```
#[macro_export]
macro_rules! record {
    ($(#[$($attribute:tt)*])* $visibility:vis struct $name:ident {
        $($(#[doc = $doc:expr])* $member_visibility:vis $member:ident: $type:ty),* $(,)?
    }) => {
        $(#[$($attribute)*])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        $visibility struct $name { $($(#[doc = $doc])* $member_visibility $member: $type),* }

        const _: () = assert!(
            ::std::mem::size_of::<$name>() == 0 $(+ ::std::mem::size_of::<$type>())*,
            "the struct has padding; put its widest numbers first, or add a member in the gap"
        );

        // SAFETY: each member is an element, and they leave no gap.
        unsafe impl $crate::Element for $name {
            const TYPE: $crate::Type = $crate::Type::Record;
            const FIELDS: &'static [$crate::Field] = &[$($crate::Field {
                name: stringify!($member),
                numbers: <$type as $crate::Element>::TYPE,
                size: ::std::mem::size_of::<$type>(),
                fields: <$type as $crate::Element>::FIELDS,
                records: <$type as $crate::Element>::RECORDS,
            }),*];
        }
    };
}
