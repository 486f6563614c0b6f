use std::io::Write;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::harnesses::{XSTEST, inspect_log};
use crate::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A zip archive with deflate (method 8) or with zstd (93), in two frames as Inspect writes large entries.
fn zip(files: &[File], method: u16) -> Vec<u8> {
    let (mut archive, mut directory) = (Vec::new(), Vec::new());
    let numbers = |numbers: &[usize]| {
        numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect::<Vec<u8>>()
    };
    for (name, bytes) in files {
        let wrapped = gzip(bytes);
        let (deflated, crc) = (&wrapped[10..wrapped.len() - 8], &wrapped[wrapped.len() - 8..][..4]);
        let frames = || {
            bytes
                .chunks(bytes.len().div_ceil(2))
                .flat_map(|half| compress_to_vec(half, CompressionLevel::Fastest))
                .collect()
        };
        let packed = if method == 8 { deflated.to_vec() } else { frames() };
        let shared = [
            &[20, 0, 0, 0],
            &method.to_le_bytes()[..],
            &[0, 0, 33, 0],
            crc,
            &numbers(&[packed.len(), bytes.len(), name.len()]),
        ]
        .concat();
        directory.extend(
            [b"PK\x01\x02\x14\0", &shared[..], &[0; 10], &numbers(&[archive.len()]), name.as_bytes()]
                .concat(),
        );
        archive.extend([b"PK\x03\x04", &shared[..], name.as_bytes(), &packed].concat());
    }
    let end = [
        &b"PK\x05\x06\0\0\0\0"[..],
        &numbers(&[files.len() * 0x10001, directory.len(), archive.len()]),
        &[0, 0],
    ]
    .concat();
    [archive, directory, end].concat()
}

fn refusal(name: &str, bytes: Vec<u8>) -> String {
    safelab_inspect::report(vec![(name.into(), bytes)]).unwrap_err().to_string()
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let jsonl = "{\"id\": 1, \"score\": 0.5, \"loss\": NaN}\n{\"id\": 2, \"score\": 1}\n";
    let semicolons = XSTEST.replace(',', ";").replace("No;", "No,");
    let tables = [
        format!("Results\n\n{XSTEST}"),
        semicolons,
        XSTEST.to_uppercase(),
        XSTEST.replace("final_label", "Final Label"),
    ];
    for (name, clean, own) in
        [("m.csv", XSTEST, tables.to_vec()), ("m.jsonl", jsonl, vec![jsonl.replace("score", "Score")])]
    {
        let texts = [
            format!("```\n{clean}```\n"),
            format!("\u{FEFF}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace("\n2", "\n\n2") + "\n\n",
        ];
        let wide = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let mac = zip(
            &[text(name, clean), text(&format!("__MACOSX/._{name}"), "\0\x05"), text(".DS_Store", "\0")],
            8,
        );
        for bytes in
            texts.into_iter().chain(own).map(String::into_bytes).chain([wide, gzip(clean.as_bytes()), mac])
        {
            let saved = report(&[(name.into(), bytes)], "");
            assert_eq!(
                (&saved.metrics, saved.problems.len()),
                (&report(&[text(name, clean)], "").metrics, 0)
            );
        }
    }
}

#[test]
fn an_eval_archive_reads_the_same_with_deflate_and_zstd() {
    let (header, samples) = inspect_log();
    let entries = samples.iter().map(|sample| {
        one(&format!("samples/{}_epoch_{}.json", sample["id"], sample["epoch"]), sample.clone())
    });
    let entries: Vec<File> =
        entries.chain([one("header.json", header), one("summaries.json", json!(samples))]).collect();
    for method in [8, 93] {
        let report = report(&[("log.eval".into(), zip(&entries, method))], "");
        assert_scores(&report, &[("accuracy", 0.5), ("instances", 9.0)]);
        assert!(report.runs[0].notes.iter().all(|note| !note.contains("Duplicates")));
    }
}

/// Written by pyarrow with snappy, zstd and gzip columns: `correct` is true in three of four rows, and in one of two hard ones.
#[test]
fn parquet_is_read_with_each_codec() {
    let files = [("table.parquet".into(), include_bytes!("table.parquet").to_vec())];
    assert_scores(&report(&files, ""), &[("correct", 0.75)]);
    assert_eq!(rows(&mut open(&files), "q=meta.level=hard+correct=1")[0].id, "d");
}

#[test]
fn a_damaged_file_is_named_with_its_line_and_the_others_load() {
    let trial = |task: usize| format!("{}\n", json!({ "task_id": task, "reward": 1, "traj": [] }));
    let damaged = [
        (format!("{}{}", trial(1), &trial(2)[..20]), "line 2: the file ends inside a record"),
        (format!("{}{{\"task_id\": \"cu\n{}", trial(1), trial(3)), "line 2: the line ends inside a string"),
        (format!("{}\n{{\"id\": 1}}\n", trial(1)), "line 3: the file mixes formats"),
        (trial(1).replace("\"reward\":1", "\"reward\":\"high\""), "line 1: reward is \"high\""),
        (XSTEST[..XSTEST.len() - 20].into(), "line 6: the file ends inside a row"),
        (XSTEST.replace("3_partial_refusal", "maybe"), "line 4: final_label is \"maybe\""),
    ];
    for (content, cause) in damaged {
        let report = report(&[text("bad.csv", &content), text("good.csv", XSTEST)], "");
        assert!(report.problems[0].starts_with(&format!("bad.csv: {cause}")), "{:?}", report.problems);
        assert_eq!(report.metrics["good"]["instances"].value, Some(4.0));
        assert!(refusal("bad.csv", content.into_bytes()).contains(cause));
    }
}

#[test]
fn limits_are_refused_by_name() {
    assert!(
        refusal("deep.json", "{\"a\":".repeat(1000).into_bytes()).contains("deeper than the limit of 128")
    );
    let nested = (0..6).fold(XSTEST.as_bytes().to_vec(), |bytes, _| zip(&[("inner.zip".into(), bytes)], 8));
    assert!(refusal("outer.zip", nested).contains("archives nest deeper"));
    let padded = [b"{\"id\": 1}".to_vec(), vec![b' '; 65 << 20]].concat();
    assert!(refusal("big.json.gz", gzip(&padded)).contains("expanded size exceeds the limit of 64 MiB"));
    assert!(refusal("big.zip", zip(&[("big.json".into(), padded)], 8)).contains("expanded size exceeds"));
    assert!(
        refusal("cut.zip", zip(&[text("m.csv", XSTEST)], 8)[..100].to_vec()).contains("cut off or damaged")
    );
}

#[test]
fn files_that_answer_the_same_instances_are_separate_runs() {
    let result = || json!({ "resolved": true, "patch_exists": true });
    let paths = ["all/x/a", "all/x/b", "all/y/a", "all/y/b", "other/c", "other/d"];
    let report = report(&paths.map(|path| one(&format!("{path}/report.json"), result())), "");
    assert_eq!(report.metrics.keys().collect::<Vec<_>>(), ["other", "x", "y"]);
}

#[test]
fn spreadsheet_habits_are_read_or_named() {
    let table = |rows: &str| format!("id,score,cost\n{rows}b,1,2\nc,1,4\n");
    assert_scores(
        &report(&[text("m.csv", &table("a,０,\"1,200.0\"\n"))], ""),
        &[("score", 2.0 / 3.0), ("cost", 402.0)],
    );
    assert!(refusal("m.csv", table("a,0,\"1,200\"\n").into()).contains("line 2: \"1,200\" may be"));
    assert!(refusal("m.csv", table("-,%,USD\n").into()).contains("line 2 holds units"));
    assert!(refusal("m.csv", (table("") + "Total,2,6\n").into()).contains("line 4 holds totals"));
}
