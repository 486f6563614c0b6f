//! Against the format's own library.

use safelab_checkpoint::{Excerpt, Header, Tensor, header_range, read_layer, write};
use safelab_experiment::DataFile;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors, serialize};

/// Each matrix is [[1, −2]].
fn checkpoint(prefix: &str) -> DataFile {
    let view = |dtype, bytes: &'static [u8]| TensorView::new(dtype, vec![1, 2], bytes).unwrap();
    let tensors = [
        ("embed.weight", view(Dtype::F32, &[0, 0, 0x80, 0x3F, 0, 0, 0, 0xC0])),
        ("h.0.query.weight", view(Dtype::F16, &[0, 0x3C, 0, 0xC0])),
        ("h.10.query.weight", view(Dtype::BF16, &[0x80, 0x3F, 0, 0xC0])),
        ("h.packed", view(Dtype::I8, &[1, 0xFE])),
    ];
    let bytes = serialize(tensors.map(|(name, view)| (format!("{prefix}{name}"), view)), None).unwrap();
    DataFile { name: format!("{prefix}safetensors"), bytes }
}

#[test]
fn a_layer_is_found_by_its_ending_in_every_type() {
    let files = [&checkpoint("bert."), &checkpoint("")];
    for (layer, name) in
        [("", "h.0.query.weight"), ("10.query", "h.10.query.weight"), ("embed", "embed.weight")]
    {
        let tensors = read_layer(&files, layer).unwrap();
        assert_eq!(tensors[1], Tensor { name: name.into(), shape: vec![1, 2], values: vec![1.0, -2.0] });
        assert_eq!(tensors[0].name, format!("bert.{name}"));
    }
    for (layer, cause) in [("query", "more than one"), ("key", "names no matrix"), ("packed", "holds I8")] {
        assert!(read_layer(&files, layer).unwrap_err().to_string().contains(cause), "{layer}");
    }
}

#[test]
fn an_excerpt_reads_as_the_whole_does_and_every_cut_is_refused() {
    let whole = checkpoint("");
    let part = |range: std::ops::Range<u64>| &whole.bytes[range.start as usize..range.end as usize];
    let header = Header::parse("a", part(header_range("a", &whole.bytes).unwrap())).unwrap();
    let excerpt = Excerpt::of_each(&[header], "10.query").unwrap().remove(0);
    let bytes = part(excerpt.range.clone());
    let small = excerpt.into_file(bytes);
    assert_eq!(read_layer(&[&small], "10.query"), read_layer(&[&whole], "10.query"));
    for end in 0..small.bytes.len() {
        assert!(read_layer(&[&DataFile { name: "a".into(), bytes: small.bytes[..end].into() }], "").is_err());
    }
}

#[test]
fn the_reference_reader_loads_what_is_written() {
    let tensor = |name: &str, values: &[f32]| Tensor {
        name: name.into(),
        shape: vec![1, values.len(), 1],
        values: values.into(),
    };
    let bytes = write(&[tensor("z", &[1.0]), tensor("a", &[2.0, -2.0])], &[("n1", "8".into())]);
    let (loaded, (_, header)) =
        (SafeTensors::deserialize(&bytes).unwrap(), SafeTensors::read_metadata(&bytes).unwrap());
    assert_eq!(loaded.tensor("a").unwrap().shape(), [1, 2, 1]);
    assert_eq!(loaded.tensor("a").unwrap().data(), [0, 0, 0, 0x40, 0, 0, 0, 0xC0]);
    assert_eq!(header.metadata().as_ref().unwrap()["n1"], "8");
}
