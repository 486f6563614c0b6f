//! Loops over a few vectors, written out in full.

/// Repeats a block for each index below a constant of at most 8.
///
/// The browser's build is optimised for size and would keep these loops, which passes every
/// intermediate vector through memory and nearly halves the sampler's speed.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:block) => {
        const { assert!($count <= 8) };
        unrolled!(@ $index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (@ $index:ident, $count:expr, $body:block, $($value:literal)*) => {$(
        if const { $value < $count } {
            let $index: usize = $value;
            $body
        }
    )*};
}

pub(crate) use unrolled;
