// MeanFlow training on the ring, in TensorFlow.js on its WebAssembly backend. The answer is the final loss.
//
// The derivatives are written out, since TensorFlow.js has no forward mode.

import { normal, uniform } from "../common/maths.js";

const [STEPS, BATCH, SPREAD] = [2000, 256, 0.15];
const SIZES = [5, 64, 64, 64, 2];
const LAYERS = [0, 1, 2, 3];
const PROMPTS = [0, 0.5, 0.8];
const RING = Array.from({ length: 8 }, (_, k) => [2 * Math.cos((k * Math.PI) / 4), 2 * Math.sin((k * Math.PI) / 4)]);
const PACKAGES = "/node_modules/@tensorflow/";

// The packages are classic scripts, which a module worker cannot import.
for (const file of ["tfjs-core/dist/tf-core.es2017.min.js", "tfjs-backend-wasm/dist/tf-backend-wasm.es2017.min.js"]) {
  new Function(await (await fetch(PACKAGES + file)).text()).call(globalThis);
}
const { tf } = globalThis;
tf.enableProdMode();
tf.wasm.setWasmPaths(`${PACKAGES}tfjs-backend-wasm/dist/`);
if (!(await tf.setBackend("wasm"))) throw new Error("TensorFlow.js has no WebAssembly backend here");

/** Some examples' inputs, and the direction in which each moves. */
function examples(first, count) {
  const [inputs, directions] = [new Float32Array(5 * count), new Float32Array(5 * count)];
  for (let index = 0; index < count; index++) {
    const counter = 7 * (first + index);
    const prompt = PROMPTS[Math.floor(3 * uniform(counter))];
    const place = uniform(counter + 1);
    const centre = RING[Math.floor(uniform(counter + 2) < prompt ? 2 * place : 2 + 6 * place)];
    const t = Math.min(1.1 * uniform(counter + 3), 1);
    const variance = ((1 - t) * SPREAD) ** 2 + t * t;
    const x = (1 - t) * centre[0] + Math.sqrt(variance) * normal(counter + 4);
    const y = (1 - t) * centre[1] + Math.sqrt(variance) * normal(counter + 5);
    let [meanX, meanY, total] = [0, 0, 0];
    for (let k = 0; k < 8; k++) {
      const square = (x - (1 - t) * RING[k][0]) ** 2 + (y - (1 - t) * RING[k][1]) ** 2;
      const weight = (k < 2 ? 3 * prompt : 1 - prompt) * Math.exp(-square / (2 * variance));
      meanX += weight * RING[k][0];
      meanY += weight * RING[k][1];
      total += weight;
    }
    const gain = (t - (1 - t) * SPREAD * SPREAD) / variance;
    const pull = (1 + gain * (1 - t)) / total;
    const span = t * Math.min(Math.max(1.6 * uniform(counter + 6) - 0.4, 0), 1);
    inputs.set([x, y, t, span, prompt], 5 * index);
    directions.set([gain * x - pull * meanX, gain * y - pull * meanY, 1, 1, 0], 5 * index);
  }
  return [inputs, directions].map((values) => tf.tensor2d(values, [count, 5]));
}

/** The loss and then the gradient, laid out like `weights`: each layer's matrix, then its biases. */
function lossAndGradient(weights, inputs, directions) {
  const [values, slopes, matrices] = [[inputs], [], []];
  let [change, start] = [directions, 0];
  const take = (shape) => {
    const first = start;
    start += shape[0] * shape[1];
    return tf.tensor2d(weights.subarray(first, start), shape);
  };
  for (const layer of LAYERS) {
    matrices.push(take([SIZES[layer], SIZES[layer + 1]]));
    const z = tf.add(tf.matMul(values[layer], matrices[layer]), take([1, SIZES[layer + 1]]));
    change = tf.matMul(change, matrices[layer]);
    const gate = layer < 3 ? tf.sigmoid(z) : undefined;
    values.push(gate ? tf.mul(z, gate) : z);
    if (!gate) break;
    slopes.push(tf.add(gate, tf.mul(values[layer + 1], tf.sub(1, gate))));
    change = tf.mul(change, slopes[layer]);
  }
  const target = tf.sub(tf.slice(directions, [0, 0], [-1, 2]), tf.mul(tf.slice(inputs, [0, 3], [-1, 1]), change));
  const error = tf.sub(values[4], target);
  const sizes = tf.sqrt(tf.add(tf.sum(tf.square(error), 1, true), 0.01));
  const [parts, ones] = [[], tf.ones([1, inputs.shape[0]])];
  let signal = tf.div(error, tf.mul(sizes, BATCH));
  for (const layer of LAYERS.toReversed()) {
    // Explicit transposes keep the products on the fast kernel.
    parts.unshift(tf.matMul(tf.transpose(values[layer]), signal), tf.matMul(ones, signal));
    if (layer > 0) signal = tf.mul(tf.matMul(signal, tf.transpose(matrices[layer])), slopes[layer - 1]);
  }
  const result = new Float64Array(1 + weights.length);
  let end = 0;
  for (const part of [tf.div(tf.sum(sizes), BATCH), ...parts]) {
    result.set(part.dataSync(), end);
    end += part.size;
  }
  return result;
}

function firstWeights() {
  const layer = (index) => {
    const [inputs, outputs] = SIZES.slice(index);
    const scale = Math.sqrt(2 / inputs) * (index === 3 ? 0.1 : 1);
    const weight = (_, at) => (at < inputs * outputs ? scale * normal(-1 - 8192 * index - at) : 0);
    return Array.from({ length: (inputs + 1) * outputs }, weight);
  };
  return Float32Array.from(LAYERS.flatMap(layer));
}

export async function run(rank, size, sum) {
  const weights = firstWeights();
  const [means, squares] = [new Float64Array(weights.length), new Float64Array(weights.length)];
  const [first, end] = [rank, rank + 1].map((worker) => Math.floor((worker * BATCH) / size));
  let finalLoss = 0;
  for (let step = 1; step <= STEPS; step++) {
    let totals;
    tf.tidy(() => {
      totals = lossAndGradient(weights, ...examples(step * BATCH + first, end - first));
    });
    await sum(totals);
    if (step > STEPS - 100) finalLoss += totals[0] / 100;
    const rate = (6e-3 * (1 - (step - 1) / STEPS) * Math.sqrt(1 - 0.99 ** step)) / (1 - 0.9 ** step);
    for (let at = 0; at < weights.length; at++) {
      const slope = totals[1 + at];
      means[at] += 0.1 * (slope - means[at]);
      squares[at] += 0.01 * (slope * slope - squares[at]);
      weights[at] -= (rate * means[at]) / (Math.sqrt(squares[at]) + 1e-8);
    }
  }
  return finalLoss;
}
