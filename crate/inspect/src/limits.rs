//! What the inspector refuses. Each limit is well above real logs; `docs/inspect.md` lists them.

pub const FILE_BYTES: u64 = 8 << 30;
/// For whatever must be in memory at once: one JSON record, a CSV or Parquet file, an archive inside another.
pub const WHOLE_BYTES: u64 = 256 << 20;
pub const JSON_DEPTH: usize = 128;
pub const JSON_VALUES: usize = 1 << 24;
pub const ARCHIVE_DEPTH: usize = 4;
pub const ARCHIVE_ENTRIES: usize = 1_000_000;
pub const RECORDS: usize = 2_000_000;
pub const TABLE_COLUMNS: usize = 64;
pub const PATH_BYTES: usize = 4096;
/// For all runs together: the instances that a stated total adds, with no record behind them.
pub const MISSING_ROWS: usize = 200_000;
const RUNS: usize = 10_000;

/// Refuses one more run of a benchmark that has this many.
pub fn check_runs(count: usize) -> Result<(), String> {
    if count < RUNS { Ok(()) } else { Err(format!("the files hold more than the limit of {RUNS} runs")) }
}

/// How large compressed data may become.
pub fn expansion(packed_bytes: u64) -> u64 {
    packed_bytes.saturating_mul(300).clamp(64 << 20, FILE_BYTES)
}

pub fn exceeded(what: &str, limit_bytes: u64) -> String {
    format!("{what} exceeds the limit of {} MiB", limit_bytes >> 20)
}
