//! Vectors with only those operations that every instruction set rounds alike.
//!
//! Any function that takes these types must be `#[inline(always)]` all the way up to
//! [`vectorized!`](crate::vectorized), or it is compiled without the wide instructions. Closures
//! and iterator adaptors may not be inlined, so hot code uses plain loops.

use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, Mul, MulAssign, Neg, Not, Shl, Shr, Sub, SubAssign,
};

use fearless_simd::prelude::*;

/// The widest vector. Pad arrays to a multiple of this, and keep this many partial sums, so that
/// no result depends on the width.
pub const MAX_WIDTH: usize = 16;

/// Evaluates an expression with `simd` bound to the machine's widest instruction set.
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        $crate::dispatch!($crate::Level::new(), $simd => $body)
    };
}

/// A loop over `0..count`, for a constant count of at most 8, written out in full.
/// Arrays of vectors then stay in registers, also in a build that is optimised for size.
#[macro_export]
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {{
        const { assert!($count <= 8) };
        $crate::unrolled!($index in $count => $body; 0 1 2 3 4 5 6 7)
    }};
    ($index:ident in $count:expr => $body:expr; $($value:literal)*) => {{
        $(if const { $value < $count } {
            let $index: usize = const { if $value < $count { $value } else { 0 } };
            $body;
        })*
    }};
}

/// A vector of `f32`.
#[derive(Clone, Copy, Debug)]
pub struct Floats<S: Simd>(S::f32s);

/// A vector of `u32`, with wrapping arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Bits<S: Simd>(S::u32s);

/// A vector of truth values.
#[derive(Clone, Copy, Debug)]
pub struct Mask<S: Simd>(S::mask32s);

/// A vector, or a number that stands for a vector full of it.
pub trait IntoFloats<S: Simd>: Copy {
    fn into_floats(self, simd: S) -> Floats<S>;
}

impl<S: Simd> IntoFloats<S> for f32 {
    #[inline(always)]
    fn into_floats(self, simd: S) -> Floats<S> {
        Floats::splat(simd, self)
    }
}

impl<S: Simd> IntoFloats<S> for Floats<S> {
    #[inline(always)]
    fn into_floats(self, _: S) -> Self {
        self
    }
}

macro_rules! comparisons {
    ($($name:ident => $method:ident),*) => {$(
        #[inline(always)]
        pub fn $name(self, other: impl IntoFloats<S>) -> Mask<S> {
            Mask(self.0.$method(other.into_floats(self.simd()).0))
        }
    )*};
}

impl<S: Simd> Floats<S> {
    pub const WIDTH: usize = S::f32s::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(S::f32s::splat(simd, value))
    }

    /// Reads `WIDTH` values from `start` on.
    #[inline(always)]
    pub fn load(simd: S, values: &[f32], start: usize) -> Self {
        Self(S::f32s::from_slice(simd, &values[start..start + Self::WIDTH]))
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32], start: usize) {
        self.0.store_slice(&mut values[start..start + Self::WIDTH]);
    }

    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.token()
    }

    #[inline(always)]
    pub fn lane(self, index: usize) -> f32 {
        self.0[index]
    }

    comparisons!(lt => simd_lt, le => simd_le, gt => simd_gt, ge => simd_ge, equals => simd_eq);

    /// Keeps `self` on a tie and where either side is NaN, on every platform.
    #[inline(always)]
    pub fn min(self, other: impl IntoFloats<S>) -> Self {
        self.gt(other).select(other, self)
    }

    /// Keeps `self` on a tie and where either side is NaN, on every platform.
    #[inline(always)]
    pub fn max(self, other: impl IntoFloats<S>) -> Self {
        self.lt(other).select(other, self)
    }

    /// The larger, in one instruction. Platforms differ on NaN and on the sign of a zero, so no result may hang on those.
    #[inline(always)]
    #[expect(clippy::disallowed_methods, reason = "the callers answer for the differences")]
    pub fn quick_max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    pub fn clamp(self, low: impl IntoFloats<S>, high: impl IntoFloats<S>) -> Self {
        self.max(low).min(high)
    }

    /// The largest lane. No lane may be NaN, and the sign of a zero is not defined.
    #[inline(always)]
    pub fn largest(self) -> f32 {
        self.0.reduce_max()
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    pub fn floor(self) -> Self {
        Self(self.0.floor())
    }

    /// The magnitude of `self` with the sign of `sign`.
    #[inline(always)]
    pub fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    #[inline(always)]
    pub fn to_bits(self) -> Bits<S> {
        Bits(self.0.bitcast())
    }

    /// Horner's rule, with the highest power first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut sum = Self::splat(self.simd(), coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = sum * self + coefficient;
        }
        sum
    }
}

impl<S: Simd> Bits<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: u32) -> Self {
        Self(S::u32s::splat(simd, value))
    }

    /// `first, first + 1, …`
    #[inline(always)]
    pub fn counting_from(simd: S, first: u32) -> Self {
        const LANES: [u32; MAX_WIDTH] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        Self(S::u32s::from_slice(simd, &LANES[..Floats::<S>::WIDTH])) + first
    }

    #[inline(always)]
    pub fn lane(self, index: usize) -> u32 {
        self.0[index]
    }

    /// The floats that have these bits.
    #[inline(always)]
    pub fn reinterpret(self) -> Floats<S> {
        Floats(self.0.bitcast())
    }

    /// The floats nearest to these numbers, read as signed.
    #[inline(always)]
    pub fn to_floats(self) -> Floats<S> {
        Floats(self.0.bitcast::<S::i32s>().to_float())
    }
}

impl<S: Simd> Mask<S> {
    #[inline(always)]
    pub fn select(self, if_true: impl IntoFloats<S>, if_false: impl IntoFloats<S>) -> Floats<S> {
        let simd = self.0.token();
        Floats(self.0.select(if_true.into_floats(simd).0, if_false.into_floats(simd).0))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.any_true()
    }

    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.all_true()
    }

    /// One bit for each lane, with lane 0 lowest.
    #[inline(always)]
    pub fn bitmask(self) -> u32 {
        self.0.to_bitmask() as u32
    }
}

macro_rules! operators {
    ($vector:ident, $($trait:ident $method:ident),*) => {$(
        impl<S: Simd> $trait for $vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

macro_rules! scalar_operators {
    ($vector:ident $scalar:ty, $($trait:ident $method:ident),*) => {$(
        operators!($vector, $trait $method);
        impl<S: Simd> $trait<$scalar> for $vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: $scalar) -> Self {
                self.$method(Self::splat(self.0.token(), other))
            }
        }
        impl<S: Simd> $trait<$vector<S>> for $scalar {
            type Output = $vector<S>;
            #[inline(always)]
            fn $method(self, other: $vector<S>) -> $vector<S> {
                $vector::splat(other.0.token(), self).$method(other)
            }
        }
    )*};
}

macro_rules! assignments {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl<S: Simd, T: IntoFloats<S>> $trait<T> for Floats<S> {
            #[inline(always)]
            fn $method(&mut self, other: T) {
                *self = self.$operator(other.into_floats(self.simd()));
            }
        }
    )*};
}

scalar_operators!(Floats f32, Add add, Sub sub, Mul mul, Div div);
scalar_operators!(Bits u32, Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor);
operators!(Mask, BitAnd bitand, BitOr bitor);
assignments!(AddAssign add_assign add, SubAssign sub_assign sub, MulAssign mul_assign mul);

impl<S: Simd> Neg for Floats<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Not for Mask<S> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl<S: Simd> Shl<u32> for Bits<S> {
    type Output = Self;
    #[inline(always)]
    fn shl(self, places: u32) -> Self {
        Self(self.0 << places)
    }
}

impl<S: Simd> Shr<u32> for Bits<S> {
    type Output = Self;
    #[inline(always)]
    fn shr(self, places: u32) -> Self {
        Self(self.0 >> places)
    }
}
