//! The least input of each kind of fault that has been found.

use safelab_experiment::DataFile;
use safelab_inspect::screen::{Reply, Request};
use safelab_inspect::{Report, View};
use safelab_labs::catalogue;
use safelab_lesson::{Lesson, Marks};
use serde_json::{Value, json};

use crate::links::HOMEWORK;
use crate::pack::{gzip, npy, safetensors, tar, zip};
use crate::uploads::{array, npz, read};
use crate::{file, inspector, own_file};

#[track_caller]
fn assert_refused(lab: &str, files: &[DataFile], cause: &str) {
    let error = read(lab, files).unwrap_err();
    assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
}

fn inspect(name: &str, bytes: impl AsRef<[u8]>) -> Result<Report, String> {
    inspector::open(&[file(name, bytes)]).report(&View::default()).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_problem(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let problems = inspector::open(&[file(name, bytes)]).problems().join("\n");
    assert!(problems.contains(cause), "{problems}");
}

fn numbered(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

#[test]
fn an_npy_header_cannot_reserve_memory_or_nest() {
    let nested = format!("{{'shape': {}1{}}}\n", "[".repeat(60), "]".repeat(60));
    for bytes in [b"\x93NUMPY\x02\0\xFF\xFF\xFF\xFF".to_vec(), npy(nested.as_bytes())] {
        assert_refused("sama", &[file("a.npy", bytes)], "its npy header cannot be read");
    }
}

#[test]
fn short_rows_are_not_padded_without_end() {
    let table = numbered(30_000, |column| format!("c{column},")) + "\n" + &"1,1\n".repeat(30_000);
    assert_refused("sama", &[file("a.csv", table)], "far short of its 30000 columns");
}

#[test]
fn transitions_with_too_many_columns_are_refused_before_they_are_paired() {
    let table = numbered(2000, |column| format!("c{column},")) + "\n" + &"1,".repeat(2000);
    assert_refused("focal", &[file("a.csv", table)], "it has 2000 columns, and the limit is 1024");
    let arrays = npz(vec![array("rewards", [1, 1]), array("observations", [1, 2000])]);
    assert_refused("focal", &arrays, "observations has 2000 columns");
}

#[test]
fn an_empty_tensor_is_no_matrix_however_long_its_other_side() {
    let header = json!({ "w": { "dtype": "F32", "shape": [1u64 << 62, 0], "data_offsets": [0, 0] } });
    let bytes = safetensors(header.to_string().as_bytes());
    assert_refused("sama?layer=w", &[file("a.safetensors", bytes)], "names no matrix");
}

#[test]
fn a_lesson_of_many_steps_still_counts_its_lines() {
    let text = format!("# T\n{}```panel\n```", "##\n".repeat(60_000));
    assert!(Lesson::parse(&text, &catalogue()).unwrap_err().to_string().starts_with("line 60002:"));
}

#[test]
fn a_class_list_of_one_endless_line_is_refused() {
    for link in ["bandit? ", "bandit?&rev="] {
        let error = Marks::read(&HOMEWORK, &link.repeat(200_000), &catalogue()).unwrap_err();
        assert_eq!(error.to_string(), "the class list has over 5000 rows");
    }
}

#[test]
fn a_name_may_have_any_number_of_endings_but_a_path_in_an_archive_is_limited() {
    let (name, row) = (format!("a{}", ".gz".repeat(100_000)), r#"{"id": 1, "score": 1}"#);
    assert_eq!(inspect(&name, row).unwrap().runs[0].name, "a");
    assert_problem("a.tar", tar(&[file(&name, row)]), "a path in it exceeds the limit of 4096 bytes");
}

#[test]
fn a_zip_entry_cannot_be_longer_than_its_archive() {
    let mut bytes = zip(&[file("a.csv", "id,score\n1,1\n")]);
    let entry = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[entry + 23] = 0x0F;
    assert_problem("a.zip", bytes, "cut off inside a.csv");
}

#[test]
fn compressed_members_share_their_archives_limit() {
    let member = gzip(&[br#"{"id": 1}"#, &vec![b' '; 1 << 20][..]].concat());
    let members: Vec<DataFile> = (0..70).map(|index| file(&format!("{index}.json.gz"), &member)).collect();
    assert_problem("a.zip", zip(&members), "expanded size exceeds the limit of 64 MiB");
}

#[test]
fn long_names_over_short_cells_count_as_expansion() {
    let header = numbered(1000, |column| format!("c{column:079},"));
    assert_problem(
        "a.csv",
        header + "\n" + &"1,1\n".repeat(1000),
        "expanded size exceeds the limit of 64 MiB",
    );
}

#[test]
fn a_stated_total_beyond_reason_withholds_the_scores() {
    let tasks: Value = (0..1000).map(|task| json!({ "task_id": task })).collect();
    let files = [
        (
            json!({ "summary": { "total_instances": 1e18 }, "instance_sets": { "passed_ids": ["a"] } }),
            "score",
        ),
        (json!({ "total_instances": 1e18, "resolved_ids": ["a"] }), "resolved"),
        (json!({ "overall": { "runs": 255 }, "by_domain": {}, "tasks": tasks }), "pass@1"),
    ];
    for (record, score) in files {
        let measure =
            inspect("a.json", record.to_string()).unwrap().metrics.pop_first().unwrap().1[score].clone();
        assert_eq!(measure.reason.unwrap(), "more than the limit of 200000 instances have no result");
    }
}

#[test]
fn a_file_cannot_make_a_run_of_every_record() {
    let chats =
        numbered(10_001, |model| format!(r#"{{"model": "{model}", "messages": [{{"role": "user"}}]}}"#));
    assert_problem("a.jsonl", chats, "more than the limit of 10000 runs");
}

#[test]
fn an_inspect_log_cannot_make_a_column_of_every_sample() {
    let sample = |id| {
        let (scores, metadata) =
            (json!({ format!("s{id}"): { "value": 1 } }), json!({ format!("k{id}"): 1 }));
        json!({ "id": id, "epoch": 1, "input": "", "target": "", "scores": scores, "metadata": metadata })
            .to_string()
    };
    let mut session = inspector::open(&[file("a.jsonl", numbered(2000, sample))]);
    let Reply::Text(csv) = session.answer(&View::default(), &Request::Csv) else { panic!() };
    assert!(csv.lines().next().unwrap().split(',').count() < 520);
    let header =
        json!({ "eval": { "task": "t", "model": "m" }, "results": { "scores": vec![json!({}); 2001] } });
    assert_problem("a.json", header.to_string(), "more than the limit of 2000 metrics");
}

#[test]
fn a_parquet_page_cannot_reserve_what_it_does_not_hold() {
    // Where the first page states how many words its dictionary has, and its length without snappy.
    for field in [12..13, 18..23] {
        let mut bytes = own_file("crate/inspect/tests/inspect/table.parquet").bytes;
        bytes.splice(field, [0xFE, 0xFF, 0xFF, 0xFF, 0x07]);
        assert_problem("a.parquet", bytes, "a page is damaged");
    }
}
