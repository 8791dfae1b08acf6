//! Runs the `dtpack` binary as a user would.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use dtpack::Isa;
use serde_json::{Value, json};

const COLUMNS: &str = "vector(4,2,5,f64)";

fn run(arguments: &[&str], input: &str) -> Output {
    // A cross-compiled binary needs the emulator that Cargo runs this test under.
    let prefix = format!("CARGO_TARGET_{}", std::env::consts::ARCH.to_uppercase());
    let runner = std::env::vars().find(|(key, _)| key.starts_with(&prefix) && key.ends_with("_RUNNER"));
    let runner = runner.unwrap_or_default().1;
    let mut words = runner.split_whitespace().chain([env!("CARGO_BIN_EXE_dtpack")]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

fn answer(arguments: &[&str], input: &str) -> String {
    let output = run(arguments, input);
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn complaint(arguments: &[&str], input: &str) -> String {
    let output = run(arguments, input);
    assert!(
        matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
        "{arguments:?}: {output:?}"
    );
    String::from_utf8(output.stderr).unwrap()
}

fn facts(arguments: &[&str]) -> Value {
    serde_json::from_str(&answer(&[&["explain", "--json"], arguments].concat(), "")).unwrap()
}

fn bounds(arguments: &[&str]) -> Value {
    let facts = facts(arguments);
    ["size", "lb", "extent", "true_lb", "true_extent"].map(|key| facts[key].clone()).into_iter().collect()
}

fn file(name: &str, contents: &[u8]) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, contents).unwrap();
    path.display().to_string()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn explain_shows_bounds_plan_and_picture() {
    let text = answer(&["explain", "--abi", "x86_64", COLUMNS], "");
    assert_has(
        &text,
        &["size           64\n", "true extent    136\n", "alignment      8\n", "segments       4\n"],
    );
    assert_has(&text, &["misaligned     none\n", "0  ##...##...##...##\n", "8-byte cells"]);
    let facts = facts(&["--abi", "x86_64", COLUMNS]);
    assert_has(&text, &[facts["pack_kernels"][0].as_str().unwrap(), facts["normal_form"].as_str().unwrap()]);
}

#[test]
fn the_picture_covers_odd_layouts() {
    for (datatype, count, part) in [
        ("resized(-2,6,i16)", "2", "-2  .#..#.\n"),
        ("hindexed([2,1,1],[4,5,0],i8)", "1", "0  #...##\n"),
        ("hvector(2,1,-100000,i8)", "1", "-100000  +..."),
        ("vector(1000,1,2,i8)", "1", "the first 32 segments only"),
        ("contig(0,i8)", "1", "no data"),
    ] {
        assert_has(&answer(&["explain", "--count", count, datatype], ""), &[part]);
    }
}

#[test]
fn the_answers_follow_the_machine_and_the_rules() {
    let nest = "blkhindx(1,[0,40],hvector(2,1,20,long double))";
    assert_eq!(bounds(&["--abi", "I686", nest]), json!([48, 0, 72, 0, 72]));
    assert_eq!(facts(&["--abi", "i686", nest])["misaligned"], Value::Null);
    assert_eq!(bounds(&["--abi", "x86_64", nest]), json!([64, 0, 80, 0, 76]));
    assert_eq!(bounds(&["--abi", "x86_64", "--bounds", "yaksa", nest]), json!([64, 0, 76, 0, 76]));

    let text = answer(&["explain", "--abi", "s390x", "hvector(2,1,20,ld)"], "");
    assert_has(&text, &["the ld at offset 20 is aligned to 4 bytes, but needs 8"]);
    assert_eq!(facts(&["resized(0,6,i32)"])["misaligned"], Value::Null);
    assert_eq!(facts(&["--count", "2", "resized(0,6,i32)"])["misaligned"]["offset"], 6);
}

#[test]
fn a_huge_type_is_explained() {
    let doublings = (0..40).map(|i| format!("t{}=struct([1,1],[0,{}],[t{i},t{i}]);", i + 1, (3i64 << i) + i));
    let doubled = format!("t0=i8;{}", String::from_iter(doublings));
    for (datatype, size) in [(&*doubled, 1i64 << 40), ("vector(1000000000000,1,3,f64)", 8_000_000_000_000)] {
        assert_eq!(facts(&["--abi", "x86_64", datatype])["size"], size);
        assert!(answer(&["explain", "--abi", "x86_64", datatype], "").len() < 4000);
    }
}

#[test]
fn the_type_comes_from_an_argument_a_file_or_standard_input() {
    let loose = "\u{feff}# Two columns\r\nVector( 4, 2, 5,\r\n\tMPI_DOUBLE, )\r\n";
    let (path, expected) = (file("columns.txt", loose.as_bytes()), answer(&["explain", COLUMNS], ""));
    assert_eq!(answer(&["explain", "vector(4,", "2,", "5,", "double)"], ""), expected);
    assert_eq!(answer(&["explain", &path], ""), expected);
    assert_eq!(answer(&["explain", "--file", &path], ""), expected);
    assert_eq!(answer(&["explain", "-"], loose), expected);
    assert_eq!(answer(&["explain"], loose), expected);
}

#[test]
fn a_mistake_is_pointed_at() {
    let path = file("mistake.txt", b"contig(2,\r\n\tvector(4,2,5,dubble))");
    let pointer = "\n   vector(4,2,5,dubble))\n                ^\n";
    assert_has(&complaint(&["explain", &path], ""), &["mistake.txt: line 2, column 15: `dubble`", pointer]);
    let deep = complaint(&["explain"], &"contig(1,".repeat(100_000));
    assert!(deep.contains("nested more than 2048 deep") && deep.len() < 300, "{deep}");
}

#[test]
fn other_bad_input_is_refused_with_its_cause() {
    let binary = file("binary", b"\xff\xfei\x008\x00");
    for (arguments, cause) in [
        (&["explain"][..], "expected a type"),
        (&["explain", "absent.txt"], "cannot read absent.txt"),
        (&["explain", &binary], "UTF-8"),
        (&["explain", "--abi", "vax", "i8"], "i686"),
        (&["explain", "--count", "-1", "i8"], "invalid value '-1'"),
        (&["bench", "contig(0,i8)"], "no data"),
        (&["bench", "--max-memory", "10", "hvector(2,1,100000000,i8)"], "needs 191 MiB"),
    ] {
        assert_has(&complaint(arguments, ""), &[cause]);
    }
}

#[test]
fn bench_times_and_verifies_each_level() {
    for datatype in [COLUMNS, "resized(6,-9,contig(4,i8))", "hindexed([2,1],[1000000001,1000000003],i32)"] {
        let text = answer(&["bench", "--millis", "1", "--count", "50", datatype], "");
        assert_has(&text, &["\nmemcpy ", "\nplain loop ", "\nverified"]);
        Isa::available().for_each(|level| assert_has(&text, &[&format!("\n{} ", level.name())]));
    }
}

#[test]
fn bench_gives_json_with_a_reduction_and_lives() {
    let bench = |more: &[&str]| -> Value {
        serde_json::from_str(&answer(&[&["bench", "--json", "--millis", "1"], more].concat(), "")).unwrap()
    };
    let last_row = |report: &Value| report["rows"].as_array().unwrap().last().unwrap().clone();
    let report = bench(&[COLUMNS]);
    assert_eq!((&report["packed_size"], &last_row(&report)["name"]), (&64.into(), &"sum".into()));
    assert!(last_row(&report)["unpack_seconds"].as_f64() > Some(0.0));
    assert!(report["lives"][2]["packs"] == 32 && report["lives"][2]["seconds"].as_f64() > Some(0.0));
    assert_eq!(last_row(&bench(&["--reduce", " Max_Loc", "MPI_2REAL"]))["name"], "maxloc");
    assert_has(&complaint(&["bench", "--reduce", "bitor", COLUMNS], ""), &["does not apply to f64"]);
}

#[test]
fn explain_says_when_blocks_overlap() {
    assert_has(
        &answer(&["explain", "vector(3,2,1,i32)"], ""),
        &["byte 4 is named twice", "illegal in a receive"],
    );
    assert_eq!(facts(&["--count", "2", "resized(0,2,i32)"])["overlap"]["offset"], 2);
    assert_has(&answer(&["explain", COLUMNS], ""), &["overlap        none\n"]);
}

#[test]
fn bench_reports_progress() {
    let (output, total) =
        (run(&["bench", "--millis", "1", "--progress", COLUMNS], ""), 8 + 2 * Isa::available().count());
    let progress = String::from_utf8(output.stderr).unwrap();
    assert_has(&progress, &[&format!("[1/{total}] memcpy\n"), &format!("[{total}/{total}] ")]);
}
