//! A choice of a record's fields, which the compiler checks.

use std::marker::PhantomData;

use super::Record;

pub(super) type Invariant<T> = PhantomData<fn(T) -> T>;

/// Some fields of the record `T`, for [`Records::only`](crate::Records::only). [`fields!`](crate::fields) makes one.
pub struct Fields<T, C>(Invariant<T>, Invariant<C>);

/// Names some fields of a [`Record`], in the order in which they are to be packed.
///
/// Each must be visible where it is named, and be a record itself. The struct's type may not depend on a generic
/// parameter of the code around it.
///
/// ```
/// use dtpack::{Datatype, Pack, fields};
///
/// #[derive(Datatype)]
/// struct Pixel {
///     red: u8,
///     green: u8,
///     blue: u8,
/// }
///
/// let pixels = [Pixel { red: 1, green: 2, blue: 3 }, Pixel { red: 4, green: 5, blue: 6 }];
/// assert_eq!(pixels[..].records().only(fields!(Pixel: blue, red)).pack_to_vec()?, [3, 1, 6, 4]);
/// # Ok::<(), dtpack::Error>(())
/// ```
#[macro_export]
macro_rules! fields {
    ($record:ty: $($field:tt),+ $(,)?) => {{
        #[repr(transparent)]
        struct DtpackChosenFields($record);

        // SAFETY: the compiler gives each field's offset and type, and the wrapper has the record's layout.
        unsafe impl $crate::Record for DtpackChosenFields {
            const PACKED_SIZE: usize =
                0 $(+ $crate::Fields::<$record, Self>::size_of(|whole| &raw const whole.$field))+;

            #[inline(always)]
            fn fields(visitor: &mut impl $crate::FieldVisitor) {
                $($crate::Record::as_field::<$record>(
                    visitor,
                    ::core::mem::offset_of!($record, $field),
                    |whole| &raw const whole.$field,
                );)+
            }
        }

        // SAFETY: as above.
        unsafe { $crate::Fields::<$record, DtpackChosenFields>::new() }
    }};
}

impl<T: Record, C: Record> Fields<T, C> {
    /// # Safety
    /// `C` must have the size of `T`, and each of its fields must be one of `T` that may take any value.
    #[doc(hidden)]
    pub const unsafe fn new() -> Self {
        Self(PhantomData, PhantomData)
    }

    #[doc(hidden)]
    pub const fn size_of<F: Record>(_: fn(&T) -> *const F) -> usize {
        F::PACKED_SIZE
    }
}

impl<T, C> Clone for Fields<T, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, C> Copy for Fields<T, C> {}
