use crate::element::zeros;
use crate::error::check;
use crate::sys::{self, options};
use crate::{Element, Error, ErrorKind, Result};
use std::marker::PhantomData;
use std::mem::size_of;
use std::ptr::{null, null_mut};

/// How a sampler reads a texture. Join them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling(pub(crate) u32);

impl Sampling {
    /// The nearest texel, clamped to the edge.
    pub const NEAREST: Self = Self(0);
    /// A blend of the nearest texels.
    pub const LINEAR: Self = Self(sys::SHOAL_SAMPLE_LINEAR);
    /// The texture repeats outside.
    pub const REPEAT: Self = Self(sys::SHOAL_SAMPLE_REPEAT);
    /// It is reflected at each edge.
    pub const MIRROR: Self = Self(sys::SHOAL_SAMPLE_MIRROR);
    /// It is zeros outside.
    pub const BORDER: Self = Self(sys::SHOAL_SAMPLE_BORDER);
}

impl std::ops::BitOr for Sampling {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A picture or a volume on the device. A texel is a number, or an array such as `[u8; 4]`.
///
/// ```
/// use shoal::{args, Sampling, Texture};
///
/// let source = "
///     @group(0) @binding(0) var picture: texture_2d<f32>;
///     @group(0) @binding(1) var smoothly: sampler;
///     @group(0) @binding(2) var<storage, read_write> middle: f32;
///     @compute @workgroup_size(1) fn main() {
///         middle = textureSampleLevel(picture, smoothly, vec2(0.5), 0).r;
///     }";
/// let (picture, mut middle) = (Texture::new(&[2, 2], &[1.0f32, 2.0, 3.0, 6.0])?, [0.0f32]);
/// shoal::run(source, 1, args![&picture, Sampling::LINEAR, &mut middle])?;
/// assert_eq!(middle, [3.0]);
/// assert_eq!(picture.to_vec()?, [1.0, 2.0, 3.0, 6.0]);
/// # Ok::<(), shoal::Error>(())
/// ```
#[derive(Debug)]
pub struct Texture<T> {
    pub(crate) handle: sys::Handle,
    len: usize,
    texel: PhantomData<T>,
}

// SAFETY: any thread may call, and no reference to the content is ever given out.
unsafe impl<T: Element> Send for Texture<T> {}
// SAFETY: likewise.
unsafe impl<T: Element> Sync for Texture<T> {}

impl<T: Element> Texture<T> {
    /// `size` is the width, and any height and depth. The texels come top row first.
    pub fn new(size: &[u32], texels: &[T]) -> Result<Self> {
        let refuse = |message: String| Err(Error::new(ErrorKind::Usage, message));
        let channels = size_of::<T>() / T::TYPE.size();
        if !T::FIELDS.is_empty() || !(1..=4).contains(&channels) {
            return refuse("a texel is a number, or an array of up to four".into());
        }
        let count = size
            .iter()
            .try_fold(1usize, |count, &side| count.checked_mul(side as usize));
        if !(1..=3).contains(&size.len()) || texels.is_empty() || count != Some(texels.len()) {
            return refuse(format!(
                "{} texels do not make a texture of {size:?}",
                texels.len()
            ));
        }
        let side = |axis: usize| size.get(axis).copied().unwrap_or(0);
        let options = options!(
            shoal_texture_options,
            width: side(0),
            height: side(1),
            depth: side(2),
            r#type: T::TYPE as _,
            channels: channels as u32,
        );
        let mut handle = null_mut();
        // SAFETY: there are as many texels as the options say.
        check(unsafe { sys::shoal_texture_create(texels.as_ptr().cast(), &options, &mut handle) })?;
        Ok(Self {
            handle,
            len: texels.len(),
            texel: PhantomData,
        })
    }

    /// Waits for the work that writes it, and gives its texels.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut texels = zeros::<T>(self.len);
        // SAFETY: there is room for all, and with no ticket they are written when it returns.
        check(unsafe {
            sys::shoal_texture_read(self.handle, null(), texels.as_mut_ptr().cast(), null_mut())
        })?;
        Ok(texels)
    }
}

impl<T> Drop for Texture<T> {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        unsafe { sys::shoal_texture_destroy(self.handle) }
    }
}
