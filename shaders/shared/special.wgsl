// Twin of crate/numerics/src/special.rs.

fn clamped_exp(x: f32) -> f32 {
    return exp(clamp(x, -87.0, 87.0));
}

fn normal_quantile(p: f32) -> f32 {
    let centred = p - 0.5;
    if abs(centred) <= 0.425 {
        let r = 0.180625 - centred * centred;
        let above = ((59.109375 * r + 159.29114) * r + 50.434273) * r + 3.3871326;
        return centred * above / (((67.18756 * r + 78.75776) * r + 17.895168) * r + 1.0);
    }
    let depth = sqrt(-log(min(p, 1.0 - p)));
    if depth <= 5.0 {
        let r = depth - 1.6;
        let above = ((0.17023821 * r + 1.3067285) * r + 2.7568154) * r + 1.4234372;
        return sign(centred) * above / ((0.12021133 * r + 0.73700166) * r + 1.0);
    }
    let r = depth - 5.0;
    let above = ((0.017337203 * r + 0.42868295) * r + 3.0812263) * r + 6.657905;
    return sign(centred) * above / ((0.012258203 * r + 0.24197894) * r + 1.0);
}
