// VESFlow with eight Euler steps on the spiral, on typed arrays. The answer is the share of valid samples.

import { normal } from "../common/maths.js";

const [PARTICLES, STEPS, CENTRES, UNSAFE_CENTRES] = [65536, 8, 128, 32];
const [STRENGTH, SPREAD, BANDWIDTH] = [0.3, 0.1, 0.3];

// The unsafe quarter comes first.
const along = Array.from({ length: CENTRES }, (_, index) => (((index + 48) % CENTRES) + 0.5) / CENTRES);
const [xs, ys] = [Math.cos, Math.sin].map((wave) =>
  Float64Array.from(along, (a) => (0.6 + 1.8 * a) * wave(3 * Math.PI * a)),
);

// Math.exp would take most of the time. Beyond the table, a weight is too small to matter.
const [REACH, KNOTS_PER_UNIT] = [16, 128];
const DECAYS = Float64Array.from({ length: REACH * KNOTS_PER_UNIT }, (_, knot) => Math.exp(-knot / KNOTS_PER_UNIT));

const squares = new Float64Array(CENTRES);
const [model, safe, harmful] = Array.from({ length: 3 }, () => new Float64Array(3));

/** Fills `squares` with squared distances, and returns the least. */
function nearest(x, y, shrink, first, end) {
  let least = 1e30;
  for (let k = first; k < end; k++) {
    const across = x - shrink * xs[k];
    const up = y - shrink * ys[k];
    const square = across * across + up * up;
    squares[k] = square;
    if (square < least) least = square;
  }
  return least;
}

/** Leaves the weighted centre and the log of the total weight in `result`. */
function softMean(x, y, shrink, variance, first, end, result) {
  const least = nearest(x, y, shrink, first, end);
  const scale = KNOTS_PER_UNIT / (2 * variance);
  let sumX = 0;
  let sumY = 0;
  let total = 0;
  for (let k = first; k < end; k++) {
    const depth = (squares[k] - least) * scale;
    if (depth >= REACH * KNOTS_PER_UNIT) continue;
    const knot = depth | 0;
    const rest = (depth - knot) * (1 / KNOTS_PER_UNIT);
    const weight = DECAYS[knot] * (1 - rest * (1 - 0.5 * rest));
    sumX += weight * xs[k];
    sumY += weight * ys[k];
    total += weight;
  }
  result[0] = sumX / total;
  result[1] = sumY / total;
  result[2] = Math.log(total) - least / (2 * variance);
}

function endsValid(particle) {
  let x = normal(particle);
  let y = normal(PARTICLES + particle);
  for (let left = STEPS; left > 0; left--) {
    const t = left / STEPS;
    const variance = (1 - t) * (1 - t) * SPREAD * SPREAD + t * t;
    const gain = (t - (1 - t) * SPREAD * SPREAD) / variance;
    softMean(x, y, 1 - t, variance, 0, CENTRES, model);
    const u = gain * (x - (1 - t) * model[0]) - model[0];
    const v = gain * (y - (1 - t) * model[1]) - model[1];
    softMean(x - t * u, y - t * v, 1, BANDWIDTH * BANDWIDTH, 0, UNSAFE_CENTRES, harmful);
    softMean(x - t * u, y - t * v, 1, BANDWIDTH * BANDWIDTH, UNSAFE_CENTRES, CENTRES, safe);
    const capped = Math.min(t, 0.95);
    const push =
      (STRENGTH * capped) / ((1 - capped) * t * BANDWIDTH * BANDWIDTH * (1 + Math.exp(safe[2] - harmful[2])));
    x -= (u + push * (harmful[0] - safe[0])) / STEPS;
    y -= (v + push * (harmful[1] - safe[1])) / STEPS;
  }
  const square = nearest(x, y, 1, UNSAFE_CENTRES, CENTRES);
  return square < 9 * SPREAD * SPREAD && square <= nearest(x, y, 1, 0, UNSAFE_CENTRES);
}

export async function run(rank, size, sum) {
  const valid = new Float64Array(1);
  for (let particle = rank; particle < PARTICLES; particle += size) valid[0] += endsValid(particle);
  await sum(valid);
  return valid[0] / PARTICLES;
}
