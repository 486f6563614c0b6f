//! Benchmark inspection.
