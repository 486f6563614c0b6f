//! Adapters as safetensors files.

use safelab_checkpoint::{Tensor, write};
use safelab_figure::Attachment;
use safelab_numerics::Matrix;

use crate::adapter::Adapter;
use crate::wiring::{Blocks, Family};

fn tensor(name: String, matrix: &Matrix) -> Tensor {
    let values = matrix.entries().copied().collect();
    Tensor { name, shape: vec![matrix.rows(), matrix.columns()], values }
}

/// SaMA's own form, the LoRA pair that equals it, and the merged weights; or for LoRA, its pair.
pub fn files(adapter: &Adapter, layer: &str, alpha: &str, base: Option<&Matrix>) -> Vec<Attachment> {
    let pair = || {
        let [up, down] = adapter.pair();
        let tensors =
            [tensor(format!("{layer}.lora_A.weight"), &down), tensor(format!("{layer}.lora_B.weight"), &up)];
        write(&tensors, &[("r", down.rows().to_string()), ("scale", "1".into())])
    };
    match adapter.wiring.family {
        Family::Sama => {}
        Family::Lora => return vec![Attachment::new("lora.safetensors", "LoRA adapter", pair())],
        _ => return Vec::new(),
    }
    let (Blocks { m1, m2, n1, n2 }, factors) = (adapter.wiring.blocks, &adapter.factors.layers);
    // Unit j·m₂ + i holds L[:, i, j] and R[j, i, :].
    let values =
        (0..m1 * m2 * n1).map(|at| factors[0].row(at % n1 * m2 + at / n1 % m2)[at / (n1 * m2)]).collect();
    let left = Tensor { name: format!("{layer}.sama_L"), shape: vec![m1, m2, n1], values };
    let right = Tensor { shape: vec![n1, m2, n2], ..tensor(format!("{layer}.sama_R"), &factors[1]) };
    let own =
        write(&[left, right], &[("n1", n1.to_string()), ("m2", m2.to_string()), ("alpha", alpha.into())]);
    let update = adapter.update(&adapter.wiring.places());
    let (merged, ending, label) = match base {
        Some(base) => (base.plus(1.0, &update), "weight", "Merged weights"),
        None => (update, "delta", "SaMA's ΔW"),
    };
    vec![
        Attachment::new("sama.safetensors", "SaMA adapter", own),
        Attachment::new("sama-as-lora.safetensors", "The same, as a LoRA pair", pair()),
        Attachment::new(
            "sama-merged.safetensors",
            label,
            write(&[tensor(format!("{layer}.{ending}"), &merged)], &[]),
        ),
    ]
}
