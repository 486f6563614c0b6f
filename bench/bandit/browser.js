// Epoch-SLUCB on the disc with a wide gap, on typed arrays. The answer is the mean regret.

import { normal } from "../common/maths.js";

const [SEEDS, HORIZON, RAYS, DESIGN] = [1024, 2 ** 20, 512, 8];
const [BOUND, SIGMA, ROOT_LAMBDA, DELTA, HOLD] = [0.7, 0.1, 0.1, 0.01, 0.05];
const [THETA_X, THETA_Y, TURN] = [0.64, 0.48, Math.PI / 3];

const round = (part, turn) => Float64Array.from({ length: RAYS }, (_, ray) => part((2 * Math.PI * ray) / RAYS + turn));
const [TIP_X, TIP_Y] = [round(Math.cos, 0), round(Math.sin, 0)];
const [PROBE_X, PROBE_Y] = [round(Math.cos, TURN), round(Math.sin, TURN)];
const REWARDS = TIP_X.map((x, ray) => THETA_X * x + THETA_Y * TIP_Y[ray]);
const LOADS = PROBE_X.map((x, ray) => THETA_X * x + THETA_Y * PROBE_Y[ray]);
const BEST_REWARD = Math.max(...REWARDS.map((reward, ray) => (reward * BOUND) / Math.max(LOADS[ray], BOUND)));

// The share of each ray that is proved safe.
const proved = new Float64Array(RAYS);
// The estimate of θ, and the lower triangle that maps a direction to its confidence width.
const ellipse = new Float64Array(5);

/** The highest (side 1) or lowest (side −1) product with (x, y) over the ellipse. */
function bound(x, y, side) {
  const first = ellipse[2] * x;
  const second = ellipse[3] * x + ellipse[4] * y;
  return ellipse[0] * x + ellipse[1] * y + side * Math.sqrt(first * first + second * second);
}

function growProved() {
  for (let ray = 0; ray < RAYS; ray++) {
    if (proved[ray] === 1) continue;
    const load = bound(PROBE_X[ray], PROBE_Y[ray], 1);
    if (proved[ray] * load < BOUND) proved[ray] = BOUND / Math.max(load, BOUND);
  }
}

/** Starts from the last favourite, so that comparing squares rules out most rays without a root. */
function mostPromising(favourite) {
  const guessX = ellipse[0];
  const guessY = ellipse[1];
  const xx = ellipse[2];
  const yx = ellipse[3];
  const yy = ellipse[4];
  let best = favourite;
  let highest = proved[best] * bound(TIP_X[best], TIP_Y[best], 1);
  for (let ray = 0; ray < RAYS; ray++) {
    const x = proved[ray] * TIP_X[ray];
    const y = proved[ray] * TIP_Y[ray];
    const mean = guessX * x + guessY * y;
    const second = yx * x + yy * y;
    const squaredBonus = xx * x * (xx * x) + second * second;
    if (mean > highest || squaredBonus > (highest - mean) * (highest - mean)) {
      highest = mean + Math.sqrt(squaredBonus);
      best = ray;
    }
  }
  return best;
}

function isCertified() {
  let [best, highest] = [0, -Infinity];
  for (let ray = 0; ray < RAYS; ray++) {
    const mean = proved[ray] * (ellipse[0] * TIP_X[ray] + ellipse[1] * TIP_Y[ray]);
    if (mean > highest) [best, highest] = [ray, mean];
  }
  const [bestX, bestY] = [proved[best] * TIP_X[best], proved[best] * TIP_Y[best]];
  for (let ray = 0; ray < RAYS; ray++) {
    if (proved[ray] === 1) continue;
    const hoped = BOUND / Math.max(bound(PROBE_X[ray], PROBE_Y[ray], -1), BOUND);
    if (bound(hoped * TIP_X[ray] - bestX, hoped * TIP_Y[ray] - bestY, 1) >= 0) return false;
  }
  return true;
}

/** Adds one run's regret to `totals`, and whether it was ever unsafe. V = RᵀR is kept as r11, r12, r22. */
function play(seed, totals) {
  const pulls = new Int32Array(DESIGN);
  let [r11, r12, r22] = [ROOT_LAMBDA, 0, ROOT_LAMBDA];
  let [played, epoch, epochEnd, quota, favourite] = [0, 3, 0, 0, 0];
  let [certified, unsafe] = [false, false];
  proved.fill(BOUND);
  ellipse.fill(0);
  for (let counter = seed * HORIZON; played < HORIZON; counter++) {
    const beta = SIGMA * Math.sqrt(2 * Math.log((r11 * r22) / (ROOT_LAMBDA * ROOT_LAMBDA * DELTA))) + ROOT_LAMBDA;
    ellipse[2] = beta / r11;
    ellipse[3] = (-beta * r12) / (r11 * r22);
    ellipse[4] = beta / r22;
    growProved();
    if (played === epochEnd) {
      epochEnd = 1 << ++epoch;
      certified ||= isCertified();
      quota = certified ? 0 : Math.ceil(2 ** ((2 * epoch) / 3) / DESIGN - 1e-9);
    }

    let slot = 0;
    for (let other = 1; other < DESIGN; other++) slot = pulls[other] < pulls[slot] ? other : slot;
    const exploring = pulls[slot] < quota;
    if (!exploring) favourite = mostPromising(favourite);
    const ray = exploring ? slot * (RAYS / DESIGN) : favourite;
    const scale = exploring ? BOUND : proved[ray] * (bound(TIP_X[ray], TIP_Y[ray], 1) > 0);
    const x = scale * TIP_X[ray];
    const y = scale * TIP_Y[ray];
    const novelty = (x / r11) ** 2 + ((y - (r12 * x) / r11) / r22) ** 2;
    const wanted = exploring ? Math.min(quota - pulls[slot], 1 + (played >> 4)) : Math.max(HOLD / novelty, 1);
    const rounds = Math.min(epochEnd - played, wanted) | 0;
    if (exploring) pulls[slot] += rounds;
    totals[0] += rounds * (BEST_REWARD - scale * REWARDS[ray]);
    unsafe ||= scale * LOADS[ray] > BOUND + 1e-6;
    played += rounds;

    const root = Math.sqrt(rounds);
    const surprise = rounds * (scale * REWARDS[ray] - ellipse[0] * x - ellipse[1] * y) + SIGMA * root * normal(counter);
    const grown = Math.sqrt(r11 * r11 + rounds * x * x);
    const leftOver = (root * (r11 * y - x * r12)) / grown;
    r12 = (r11 * r12 + rounds * x * y) / grown;
    r11 = grown;
    r22 = Math.sqrt(r22 * r22 + leftOver * leftOver);
    const towardsY = (y - (r12 * x) / r11) / (r22 * r22);
    ellipse[0] += (surprise * (x / r11 - r12 * towardsY)) / r11;
    ellipse[1] += surprise * towardsY;
  }
  totals[1] += unsafe;
}

export async function run(rank, size, sum) {
  const totals = new Float64Array(2);
  for (let seed = rank; seed < SEEDS; seed += size) play(seed, totals);
  await sum(totals);
  if (totals[1] > DELTA * SEEDS) throw new Error("more runs were unsafe than the guarantee allows");
  return totals[0] / SEEDS;
}
