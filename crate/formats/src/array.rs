//! NumPy's npy format.

use std::io;

use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar};
use safelab_experiment::{DataFile, Error};

use crate::refuse;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const MOST_HEADER_BYTES: usize = 4096;
const MOST_BRACKETS: usize = 6;
/// Each becomes eight bytes, however few it takes in the file.
const MOST_VALUES: u64 = 1 << 26;

/// The library reserves whatever length a header states, and takes exponential time over nested brackets.
fn has_modest_header(bytes: &[u8]) -> bool {
    let header = match bytes.get(MAGIC.len()..) {
        Some([1, _, low, high, rest @ ..] | [2 | 3, _, low, high, 0, 0, rest @ ..]) => {
            rest.get(..u16::from_le_bytes([*low, *high]).into())
        }
        _ => None,
    };
    header.is_some_and(|header| {
        header.len() <= MOST_HEADER_BYTES
            && header.iter().filter(|byte| b"([{".contains(byte)).count() <= MOST_BRACKETS
    })
}

/// An array of floats, integers or booleans, in either byte order and either memory order.
pub fn read_array(file: &DataFile) -> Result<ArrayD<f64>, Error> {
    safelab_experiment::only_in_full_module();
    let npy = has_modest_header(&file.bytes)
        .then(|| NpyFile::new(&file.bytes[..]).ok())
        .flatten()
        .ok_or_else(|| refuse(file, "its npy header cannot be read; save a plain array with numpy.save"))?;
    let cut_off = || refuse(file, "it ends before its array does");
    // Checked first, so that a false shape cannot reserve memory.
    let count = npy.shape().iter().try_fold(1u64, |count, &length| count.checked_mul(length.max(1)));
    if count.filter(|&count| count <= file.bytes.len() as u64).ok_or_else(cut_off)? > MOST_VALUES {
        return Err(refuse(file, "its array is over the limit of 2^26 numbers"));
    }
    let lengths: Vec<usize> = npy.shape().iter().map(|&length| length as usize).collect();
    let shape = IxDyn(&lengths).set_f(npy.order() == Order::Fortran);
    let kind = match npy.dtype() {
        DType::Plain(kind) => Some((kind.type_char(), kind.size_field())),
        _ => None,
    };
    let values = match kind {
        Some((TypeChar::Float, 2)) => widen(npy, f16::to_f64),
        Some((TypeChar::Float, 4)) => widen(npy, |value: f32| value.into()),
        Some((TypeChar::Float, 8)) => widen(npy, |value: f64| value),
        Some((TypeChar::Int, 1)) => widen(npy, |value: i8| value.into()),
        Some((TypeChar::Int, 2)) => widen(npy, |value: i16| value.into()),
        Some((TypeChar::Int, 4)) => widen(npy, |value: i32| value.into()),
        Some((TypeChar::Int, 8)) => widen(npy, |value: i64| value as f64),
        Some((TypeChar::Uint, 1)) => widen(npy, |value: u8| value.into()),
        Some((TypeChar::Uint, 2)) => widen(npy, |value: u16| value.into()),
        Some((TypeChar::Uint, 4)) => widen(npy, |value: u32| value.into()),
        Some((TypeChar::Uint, 8)) => widen(npy, |value: u64| value as f64),
        Some((TypeChar::Bool, 1)) => widen(npy, |value: bool| value.into()),
        _ => {
            return Err(refuse(
                file,
                "its array must hold plain real numbers; convert it with astype(float)",
            ));
        }
    };
    ArrayD::from_shape_vec(shape, values.map_err(|_| cut_off())?).map_err(|_| cut_off())
}

fn widen<T: Deserialize>(npy: NpyFile<&[u8]>, convert: fn(T) -> f64) -> io::Result<Vec<f64>> {
    let mut values = Vec::with_capacity(npy.len() as usize);
    for value in npy.data().map_err(io::Error::other)? {
        values.push(convert(value?));
    }
    Ok(values)
}
