// The truncated policy gradient on the discounted cart, on typed arrays. The answer is the final gain's cost.
//
// A step is a few short loops over a block of rollouts, so that V8 inlines every call and boxes no number.

import { inverseTail, uniform } from "../common/maths.js";

const [PAIRS, ITERATIONS, HORIZON] = [2048, 100, 80];
const [EXAM_POSITIONS, EXAM_VELOCITIES] = [256, 32];
const [DT, SIGMA, V_MAX, KICK] = [0.2, 0.3, 2.5, 0.05];
const ROOM = V_MAX - KICK - 1e-5;
// Rollouts in a block. Twins are neighbours.
const LANES = 256;
// Each block of each batch owns this many counters.
const DRAWS = 2 * LANES * (HORIZON + 1);

const column = () => new Float64Array(LANES);
const [positions, velocities, positionTraces, velocityTraces, costs] = Array.from({ length: 5 }, column);
const [lows, highs, signs, nearEnds, shares, depths, centred] = Array.from({ length: 7 }, column);
const [gaussianLanes, exponentialLanes] = [new Int32Array(LANES + 1), new Int32Array(LANES + 1)];

// The normal density and upper tail at knots, between which Taylor series are good to about 1e-6.
const [REACH, KNOTS_PER_UNIT] = [12, 64];
const LAST_KNOT = 2 * REACH * KNOTS_PER_UNIT;
const density = (knot) => Math.exp(-0.5 * (knot / KNOTS_PER_UNIT - REACH) ** 2) / Math.sqrt(2 * Math.PI);
const DENSITIES = Float64Array.from({ length: LAST_KNOT + 1 }, (_, knot) => density(knot));
const TAILS = new Float64Array(LAST_KNOT + 1);
for (let knot = LAST_KNOT - 1; knot >= 0; knot--) {
  const simpson = (density(knot) + 4 * density(knot + 0.5) + density(knot + 1)) / (6 * KNOTS_PER_UNIT);
  TAILS[knot] = Math.min(TAILS[knot + 1] + simpson, 1);
}

/** Mirrors each safe interval to lie above its mean, and lists the lanes by sampler. Returns the Gaussian count. */
function prepareDraws(gain, counter) {
  const positionGain = gain[0];
  const velocityGain = gain[1];
  let count = 0;
  for (let lane = 0; lane < LANES; lane++) {
    const velocity = velocities[lane];
    const mean = -positionGain * positions[lane] - velocityGain * velocity;
    const low = velocity < DT - ROOM ? (-ROOM - velocity) * (1 / DT) : -1;
    const high = velocity > ROOM - DT ? (ROOM - velocity) * (1 / DT) : 1;
    const offset = 0.5 * (low + high) - mean;
    const sign = 2 * (offset >= 0) - 1;
    const a = (sign * offset - 0.5 * (high - low)) * (1 / SIGMA);
    lows[lane] = low;
    highs[lane] = high;
    signs[lane] = sign;
    nearEnds[lane] = a;
    shares[lane] = 0.5 + sign * (uniform((counter + lane) | 0) - 0.5);
    gaussianLanes[count] = lane;
    exponentialLanes[lane - count] = lane;
    count += (a <= 8) & (high - low >= 0.05 * SIGMA);
  }
  return count;
}

function tailNear(knot, z, step) {
  return TAILS[knot] - DENSITIES[knot] * step * (1 + step * (-0.5 * z + step * (z * z - 1) * (1 / 6)));
}

function densityNear(knot, z, step) {
  return DENSITIES[knot] * (1 + step * (-z + step * (0.5 * (z * z - 1) + step * z * (3 - z * z) * (1 / 6))));
}

function locateGaussians(count) {
  for (let index = 0; index < count; index++) {
    const lane = gaussianLanes[index];
    const a = nearEnds[lane];
    const b = a + (highs[lane] - lows[lane]) * (1 / SIGMA);
    const knotA = ((a + REACH) * KNOTS_PER_UNIT + 0.5) | 0;
    const knotB = Math.min(((b + REACH) * KNOTS_PER_UNIT + 0.5) | 0, LAST_KNOT);
    const zA = knotA / KNOTS_PER_UNIT - REACH;
    const zB = knotB / KNOTS_PER_UNIT - REACH;
    const tailB = tailNear(knotB, zB, b - zB);
    const mass = tailNear(knotA, zA, a - zA) - tailB;
    shares[lane] = tailB + (1 - shares[lane]) * mass;
    centred[lane] = (densityNear(knotB, zB, b - zB) - densityNear(knotA, zA, a - zA)) / mass;
  }
}

function drawGaussians(count) {
  for (let index = 0; index < count; index++) {
    const lane = gaussianLanes[index];
    const z = inverseTail(shares[lane]);
    depths[lane] = z - nearEnds[lane];
    centred[lane] += z;
  }
}

function drawExponentials(count) {
  for (let index = 0; index < count; index++) {
    const lane = exponentialLanes[index];
    const a = nearEnds[lane];
    const width = (highs[lane] - lows[lane]) * (1 / SIGMA);
    const rate = Math.max(a + (width < 0.05 ? width / 2 : Math.min(width / 2, 2 / a)), 1e-6);
    const left = rate * width > 20 ? 0 : Math.exp(-rate * width);
    depths[lane] = -Math.log(1 - shares[lane] * (1 - left)) / rate;
    centred[lane] = depths[lane] - 1 / rate + (width * left) / (1 - left);
  }
}

/** Returns the number of violations. */
function moveCarts(counter) {
  let violations = 0;
  for (let lane = 0; lane < LANES; lane++) {
    const position = positions[lane];
    const velocity = velocities[lane];
    const low = lows[lane];
    const high = highs[lane];
    let push = 0.5 * (low + high) + signs[lane] * (SIGMA * depths[lane] - 0.5 * (high - low));
    if (push < low) push = low;
    if (push > high) push = high;
    const score = signs[lane] * centred[lane] * (1 / SIGMA);
    positionTraces[lane] -= score * position;
    velocityTraces[lane] -= score * velocity;
    costs[lane] = position * position + 0.01 * (velocity * velocity + push * push);
    positions[lane] = position + DT * (velocity + 0.5 * DT * push);
    velocities[lane] = velocity + DT * push + KICK * (2 * uniform((counter + (lane >> 1)) | 0) - 1);
    if (Math.abs(push) > 1 || Math.abs(velocities[lane]) > V_MAX) violations++;
  }
  return violations;
}

function compareTwins(weight, totals) {
  let [positionSlope, velocitySlope, cost] = [0, 0, 0];
  for (let lane = 0; lane < LANES; lane += 2) {
    const gap = costs[lane] - costs[lane + 1];
    positionSlope += gap * (positionTraces[lane] - positionTraces[lane + 1]);
    velocitySlope += gap * (velocityTraces[lane] - velocityTraces[lane + 1]);
    cost += costs[lane] + costs[lane + 1];
  }
  totals[0] += weight * positionSlope;
  totals[1] += weight * velocitySlope;
  totals[2] += weight * cost;
}

function placeCarts(block, counter, exam) {
  for (let lane = 0; lane < LANES; lane += 2) {
    const pair = (block * LANES + lane) / 2;
    const across = exam ? (Math.floor(pair / EXAM_VELOCITIES) + 0.5) / EXAM_POSITIONS : uniform(counter + lane);
    const up = exam ? ((pair % EXAM_VELOCITIES) + 0.5) / EXAM_VELOCITIES : uniform(counter + lane + 1);
    positions[lane] = positions[lane + 1] = 12 * across - 6;
    velocities[lane] = velocities[lane + 1] = 2 * up - 1;
  }
  positionTraces.fill(0);
  velocityTraces.fill(0);
}

/** This worker's part of the mean gradient, the mean cost and the count of violations. */
function batch(gain, iteration, rank, size) {
  const exam = iteration === ITERATIONS;
  const pairs = exam ? EXAM_POSITIONS * EXAM_VELOCITIES : PAIRS;
  const totals = new Float64Array(4);
  for (let block = rank; block < (2 * pairs) / LANES; block += size) {
    const first = (((iteration * 2 * PAIRS) / LANES + block) * DRAWS) | 0;
    placeCarts(block, first, exam);
    for (let step = 1, weight = 0.5 / pairs; step <= HORIZON; step++, weight *= 0.98) {
      const counter = first + 2 * LANES * step;
      const gaussians = prepareDraws(gain, counter);
      locateGaussians(gaussians);
      drawGaussians(gaussians);
      drawExponentials(LANES - gaussians);
      totals[3] += moveCarts(counter + LANES);
      compareTwins(weight, totals);
    }
  }
  return totals;
}

export async function run(rank, size, sum) {
  const [gain, momentum, square] = [Float64Array.of(0.2, 0.4), [0, 0], [0, 0]];
  for (let done = 0; ; done++) {
    const totals = batch(gain, done, rank, size);
    await sum(totals);
    if (totals[3] > 0) throw new Error("the truncated policy broke a limit");
    if (done === ITERATIONS) return totals[2];
    for (const axis of [0, 1]) {
      momentum[axis] += 0.2 * (totals[axis] - momentum[axis]);
      square[axis] += 0.1 * (totals[axis] ** 2 - square[axis]);
      const scale = Math.sqrt(square[axis] / (1 - 0.9 ** (done + 1))) + 1e-12;
      gain[axis] -= (0.8 * (1 - done / ITERATIONS) * momentum[axis]) / (1 - 0.8 ** (done + 1)) / scale;
    }
  }
}
