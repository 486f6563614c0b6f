// Twin of Network::apply in crate/numerics/src/network.rs, with a thread for each example.

// A layer's values, in fours.
alias Units = array<vec4f, WIDTH / 4u>;

@group(0) @binding(2) var<storage, read> weights: array<vec4f>;

fn network_apply(inputs: Units) -> Units {
    var values = inputs;
    for (var layer = 0u; layer <= LAST_LAYER; layer++) {
        let first = row_start(layer, 0u) / 4u;
        let stride = layer_stride(layer) / 4u;
        var outputs: Units;
        for (var four = 0u; 4u * four < layer_outputs(layer); four++) {
            var z = weights[first + layer_inputs(layer) * stride + four];
            for (var row = 0u; row < layer_inputs(layer); row++) {
                z += values[row / 4u][row % 4u] * weights[first + row * stride + four];
            }
            let gate = 1.0 / (1.0 + exp(clamp(-z, vec4f(-41.0), vec4f(41.0))));
            outputs[four] = select(z * gate, z, layer == LAST_LAYER);
        }
        values = outputs;
    }
    return values;
}
