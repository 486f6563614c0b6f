// Where Network::flat puts each weight of a network with three hidden layers.
// The kernel's other sources give INPUTS, OUTPUTS and WIDTH, a multiple of 16 that neither exceeds.

const LAST_LAYER = 3u;

fn layer_inputs(layer: u32) -> u32 {
    return select(WIDTH, INPUTS, layer == 0u);
}

fn layer_outputs(layer: u32) -> u32 {
    return select(WIDTH, OUTPUTS, layer == LAST_LAYER);
}

fn layer_stride(layer: u32) -> u32 {
    return (layer_outputs(layer) + 15u) / 16u * 16u;
}

// The row after a layer's inputs holds its biases.
fn row_start(layer: u32, row: u32) -> u32 {
    let before = select(INPUTS + 1u + (layer - 1u) * (WIDTH + 1u), 0u, layer == 0u);
    return before * WIDTH + row * layer_stride(layer);
}
