//! Trait implementations that lie cannot lead a transfer outside its slice.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Rem, Shl, Shr, Sub};
use std::sync::LazyLock;

use dtpack::{Datatype, FieldVisitor, Order, Pack, Record, Selection};
use num_traits::{
    Bounded, CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, Num, NumCast, One, PrimInt, Saturating,
    ToPrimitive, Zero,
};

thread_local! {
    static RNG: RefCell<fastrand::Rng> = const { RefCell::new(fastrand::Rng::with_seed(1)) };
}

/// An integer that has another value each time it is asked. Its field decides only whether two are equal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fickle(u8);

impl ToPrimitive for Fickle {
    fn to_i64(&self) -> Option<i64> {
        let values = [0, 0, 1, 1, 2, 3, 64, -1, 1 << 33].map(Some);
        RNG.with_borrow_mut(|rng| values.get(rng.usize(..=values.len())).copied().flatten())
    }

    fn to_u64(&self) -> Option<u64> {
        self.to_i64().map(i64::cast_unsigned)
    }
}

impl NumCast for Fickle {
    fn from<T>(_: T) -> Option<Self> {
        None
    }
}

macro_rules! never_called {
    ($($trait:ty { $(type $name:ident = $type:ty;)? $(fn $method:ident $arguments:tt -> $result:ty;)* })*) => {$(
        impl $trait for Fickle {
            $(type $name = $type;)?
            $(fn $method $arguments -> $result { unreachable!() })*
        }
    )*};
}

never_called! {
    Add { type Output = Self; fn add(self, _: Self) -> Self; }
    Sub { type Output = Self; fn sub(self, _: Self) -> Self; }
    Mul { type Output = Self; fn mul(self, _: Self) -> Self; }
    Div { type Output = Self; fn div(self, _: Self) -> Self; }
    Rem { type Output = Self; fn rem(self, _: Self) -> Self; }
    Not { type Output = Self; fn not(self) -> Self; }
    BitAnd { type Output = Self; fn bitand(self, _: Self) -> Self; }
    BitOr { type Output = Self; fn bitor(self, _: Self) -> Self; }
    BitXor { type Output = Self; fn bitxor(self, _: Self) -> Self; }
    Shl<usize> { type Output = Self; fn shl(self, _: usize) -> Self; }
    Shr<usize> { type Output = Self; fn shr(self, _: usize) -> Self; }
    CheckedAdd { fn checked_add(&self, _: &Self) -> Option<Self>; }
    CheckedSub { fn checked_sub(&self, _: &Self) -> Option<Self>; }
    CheckedMul { fn checked_mul(&self, _: &Self) -> Option<Self>; }
    CheckedDiv { fn checked_div(&self, _: &Self) -> Option<Self>; }
    Saturating { fn saturating_add(self, _: Self) -> Self; fn saturating_sub(self, _: Self) -> Self; }
    Bounded { fn min_value() -> Self; fn max_value() -> Self; }
    Zero { fn zero() -> Self; fn is_zero(&self) -> bool; }
    One { fn one() -> Self; }
    Num { type FromStrRadixErr = (); fn from_str_radix(_: &str, _: u32) -> Result<Self, ()>; }
    PrimInt {
        fn count_ones(self) -> u32; fn count_zeros(self) -> u32;
        fn leading_zeros(self) -> u32; fn trailing_zeros(self) -> u32;
        fn rotate_left(self, _: u32) -> Self; fn rotate_right(self, _: u32) -> Self;
        fn signed_shl(self, _: u32) -> Self; fn signed_shr(self, _: u32) -> Self;
        fn unsigned_shl(self, _: u32) -> Self; fn unsigned_shr(self, _: u32) -> Self;
        fn swap_bytes(self) -> Self; fn pow(self, _: u32) -> Self;
        fn from_be(_: Self) -> Self; fn from_le(_: Self) -> Self; fn to_be(self) -> Self; fn to_le(self) -> Self;
    }
}

#[test]
fn integers_that_change_give_a_consistent_type() {
    let (child, mut built) = (&Datatype::of::<u16>(), 0);
    for round in 0..3000 {
        let list = &[Fickle(0), Fickle(1), Fickle(2)][..1 + round % 3];
        let types = [
            Datatype::hindexed_block(1, list, child),
            Datatype::indexed_block(list[0], list, child),
            Datatype::indexed(list, list, child),
            Datatype::structure(list, list, &vec![child; list.len()]),
            Datatype::vector(list[0], list[0], list[0], child),
            Datatype::subarray(Order::C, list, list, list, child),
        ];
        for datatype in types.into_iter().flatten() {
            let honest = datatype.dialect().build(datatype.constructor()).unwrap();
            assert_eq!(dtpack_oracle::bounds_of(&datatype), dtpack_oracle::bounds_of(&honest), "{datatype}");
            let typed: Vec<u8> = (0..=255).collect();
            let start_of = |datatype: &Datatype| {
                let mut piece = [0; 64];
                datatype.items(1).allow_misaligned().pack_at(&typed, 0, &mut piece).map(|_| piece)
            };
            assert_eq!(start_of(&datatype), start_of(&honest), "{datatype}");
            built += 1;
        }
    }
    assert!(built > 3000, "only {built} types were accepted");
}

/// A record that reports another type's layout.
#[derive(Clone, Copy)]
struct Boastful(u8);

// SAFETY: its one field is a `u8` at offset zero.
unsafe impl Record for Boastful {
    const PACKED_SIZE: usize = 1;

    fn fields(visitor: &mut impl FieldVisitor) {
        visitor.array::<u8>(0, 1);
    }

    fn datatype() -> dtpack::Result<&'static Datatype> {
        static WIDE: LazyLock<Datatype> = LazyLock::new(|| "resized(0,2,u8)".parse().unwrap());
        Ok(&WIDE)
    }
}

#[test]
fn transfers_do_not_ask_a_record_for_its_datatype() {
    let (mut records, stream) = ([Boastful(0); 80], Vec::from_iter(1..=40));
    records[..40].unpack(&stream).unwrap();
    assert_eq!(records.map(|record| record.0)[..], [&stream[..], &[0; 40]].concat());
    assert_eq!(Selection::indices(&[3]).unwrap().pack_to_vec(&records).unwrap(), [4]);
    assert_eq!(<[Boastful; 3]>::datatype().unwrap().extent(), 3);
}
