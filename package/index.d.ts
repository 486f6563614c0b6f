/** A `File`, or a name with its bytes. */
export type Input = File | { name: string; bytes: Uint8Array };

/** A mean with its 95% interval. An undefined metric has a null value and a reason. */
export interface Metric {
  value: number | null;
  low: number | null;
  high: number | null;
  n: number;
  reason: string | null;
  /** The value on each seed. */
  seeds: number[];
}

export interface Claim {
  id: string;
  text: string;
  verdict: "holds" | "fails" | "inconclusive" | "not-applicable";
  evidence: string;
}

export interface Scores {
  /** By method, or by run for the inspector, and then by metric. */
  metrics: Record<string, Record<string, Metric>>;
  claims: Claim[];
}

export interface Report extends Scores {
  lab: string;
  /** The link to share: every setting, and a record of this result. */
  link: string;
  backend: "cpu" | "gpu";
  /** Why the backend is not the one that was tried first. */
  fallback: string | null;
  /** A hash of every per-seed result. A GPU run has none. */
  digest: string | null;
  /** How this run compares with the one that the link was copied from. */
  replay: { status: "identical" | "agrees" | "differs"; reason: string } | null;
  figures: unknown[];
}

export interface Lab {
  id: string;
  title: string;
  question: string;
  revision: number;
  presets: string[];
  methods: string[];
  settings: { key: string; label: string; help: string; default: string }[];
  metrics: { id: string; name: string; help: string; better: "lower" | "higher" | "neither" }[];
}

export interface Options {
  /** Data, for a lab that takes it. */
  files?: Iterable<Input>;
  signal?: AbortSignal;
  /** Called with the share of the work that is done. */
  onProgress?: (share: number) => void;
}

/** Every lab, with its presets, methods, settings and metrics. */
export function list(): Promise<Lab[]>;

/** Runs a full URL, or just `"bandit?c=0.6"`, on workers. Rejects with a message that names any bad input. */
export function run(link: string, options?: Options): Promise<Report>;

/** Recognises benchmark files by their content, and recomputes their scores on the calling thread. */
export function inspect(files: Iterable<Input>): Promise<Scores>;
