// What the broad benchmark times. Each case has three sizes: the usual one, ten times that, and an odd one.

/**
 * A lab runs its default methods for one seed. `target` is the most seconds that should take in the page.
 * The two strings are the settings for ten times the work, and settings that nothing was tuned for.
 */
const LABS = {
  bandit: [undefined, "seeds=10", "preset=two-ray-hard&methods=epoch,oplb&horizon=777777&seeds=19"],
  lqr: [undefined, "pairs=2560", "preset=pitch&pairs=77&iterations=61&seeds=3"],
  flow: [undefined, "particles=81920", "preset=split-ring&steps=3&particles=50001&seeds=3"],
  ssm: [15, "updates=40000", "preset=point-mass&updates=777&steps=7&seeds=3"],
  focal: [22.5, "warm_up=25000&updates=15000", "preset=point-mass&warm_up=555&updates=333&candidates=7&seeds=3"],
  "fa-sal": [15, "seeds=10", "preset=theory&rounds=213&seeds=3"],
  "fair-macpo": [15, "iterations=1000", "preset=graded&iterations=37&episodes=71&seeds=3"],
  riskshield: [7.5, "length=1000&train_steps=10000", "length=333&window=21&train_steps=411&tasks=57&seeds=3"],
  protege: [10, "sft_steps=4000&iterations=1000", "preset=noisy&budget=31&memory=9&iterations=37&seeds=3"],
  sage: [15, "seeds=10", "examples=777&retries=2&steps=211&pretraining=333&seeds=3"],
  safecut: [2.5, "epochs=300", "preset=weak-peer&k=47&epochs=7&seeds=3"],
  "ssl-bias": [1, "steps=30000", "preset=sticker&dimensions=5&steps=1111&seeds=3"],
  sama: [7.5, "steps=15000&race_steps=3000", "preset=scramble&n1=4&m2=16&race_steps=171&seeds=3"],
  safepro: [10, "expert_steps=4000&fusion_steps=1500&iterations=800", "batch=77&width=51&iterations=23&seeds=3"],
};

/** The link that reads each of the files that `files.py` writes. A lab's does as little else as it can. */
const READERS = {
  "chats.jsonl": "inspect",
  "chats.jsonl.gz": "inspect",
  "scores.csv": "inspect",
  "scores.parquet": "inspect",
  "agentdojo.zip": "inspect",
  "points.csv": "flow?preset=canvas&drawing=&methods=unedited&particles=16",
  "risks.csv": "riskshield?methods=none&train_steps=0&tasks=1",
  "transitions.npz": "focal?methods=cloning&warm_up=1&updates=1&draws=2",
  "features.npz": "safecut?methods=unadapted",
  "update.safetensors": "sama?methods=sama&steps=1&race_steps=1",
};

const SWEEPS = {
  bandit: ["c=0.2..0.7:10", "c=0.2..0.7:100", "sigma=0.07..0.33:13"],
  lqr: ["v_max=1..3:3", "v_max=1..3:30", "u_max=3.3..7.7:7"],
};

/** The page's button, and the command's option, for each export. The package has only the report. */
const EXPORTS = {
  SVG: [/as SVG/, "--svg"],
  PNG: [/as PNG/],
  CSV: ["Per-seed CSV", "--csv"],
  JSON: ["JSON", "--json"],
  saved: ["Save experiment", "--save"],
};
const EXPORTED = ["flow?seeds=4", "flow?seeds=40", "flow?preset=spiral&steps=13&seeds=7"];

export const SIZES = ["usual", "tenfold", "odd"];

function withDefaults(link) {
  const [lab, query] = link.split("?");
  return `${lab}?${/\bseeds=/.test(query) ? "" : "seeds=1&"}backend=cpu&${query}`;
}

export const CASES = [
  ...Object.entries(LABS).map(([name, [target, ...settings]]) => ({
    kind: "run",
    name,
    target,
    jobs: ["", ...settings].map((query) => ({ link: withDefaults(`${name}?${query}`) })),
  })),
  ...Object.entries(READERS).map(([name, link]) => ({
    kind: "read",
    name,
    jobs: SIZES.map((size) => ({ link: link === "inspect" ? link : withDefaults(link), file: `${size}/${name}` })),
  })),
  ...Object.entries(SWEEPS).map(([name, ranges]) => ({
    kind: "sweep",
    name,
    jobs: ranges.map((over) => ({ link: withDefaults(`${name}?seeds=2`), over })),
  })),
  ...Object.entries(EXPORTS).map(([name, [button, option]]) => ({
    kind: "export",
    name,
    jobs: EXPORTED.map((link) => ({ link: withDefaults(link), button, option })),
  })),
];
