// Random numbers and the normal quantile. V8 is fastest on doubles, so the peers compute in them.

export function uniform(counter) {
  const spread = Math.imul(counter, 0x9e3779b9);
  const once = Math.imul(spread ^ (spread >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return ((twice ^ (twice >>> 15)) >>> 9) * 2 ** -23 + 2 ** -24;
}

function inverseFarTail(tail) {
  const x = -Math.log(4 * tail * (1 - tail));
  const highest = ((9.712148e-8 * x + 4.4732376e-5) * x + 0.0014865939) * x + 0.015297741;
  const above = ((highest * x + 0.10671473) * x + 0.49783486) * x + 1.253315;
  const below = ((((2.2903187e-6 * x + 0.0002383808) * x + 0.003560752) * x + 0.03660374) * x + 0.13543124) * x + 1;
  return ((1 - 2 * tail) * above) / below;
}

/** The z above which a standard normal has this much mass. The middle, from Wichura's AS 241, needs no logarithm. */
export function inverseTail(tail) {
  const centred = 0.5 - tail;
  const x = 0.180625 - centred * centred;
  if (x < 0) return inverseFarTail(tail);
  const above = ((59.109375 * x + 159.29114) * x + 50.434273) * x + 3.3871326;
  return (centred * above) / (((67.18756 * x + 78.75776) * x + 17.895168) * x + 1);
}

export function normal(counter) {
  return inverseTail(uniform(counter));
}
