use pollster::block_on;
use safelab_gpu::{Dispatch, Gpu, Kernel};

#[test]
fn a_failed_kernel_never_yields_a_result() {
    static BROKEN: Kernel = Kernel { label: "broken", sources: &["fn main( {"], entry: "main", inputs: 0 };
    let gpu = block_on(Gpu::open(true)).expect("these tests need an adapter; a software one will do");
    let buffer = gpu.upload("values", &[1u32, 2, 3]);
    assert_eq!(block_on(gpu.read::<u32>(&buffer)), Ok(vec![1, 2, 3]));
    gpu.submit(&[Dispatch { kernel: &BROKEN, buffers: &[&buffer], workgroups: 1 }]);
    assert!(block_on(gpu.read::<u32>(&buffer)).is_err());
    assert!(gpu.has_failed());
}
