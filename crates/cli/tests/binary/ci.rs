//! Directories, shards and report files.

use crate::support::*;
use serde_json::Value;

fn two_trees() -> Dir {
    let (before, after) = (function("f", "mul i8 %x, 2"), function("f", "shl i8 %x, 1"));
    let (wrong, odd_name) = (function("f", "shl i8 %x, 2"), "\"<a&b\\01>\"");
    Dir::with(&[
        ("old/a.ll", &before),
        ("new/a.ll", &after),
        ("old/deep/b c.ll", &before),
        ("new/deep/b c.ll", &wrong),
        ("old/odd.ll", &function(odd_name, "call i8 asm \"\", \"=r\"()")),
        ("new/odd.ll", &function(odd_name, "add i8 %x, 0")),
        ("old/removed.ll", &before),
        ("new/added.ll", &after),
        ("old/notes.txt", "not IR"),
    ])
}

#[test]
fn directories_compare_file_by_file() {
    let report = two_trees().json("verify old new");
    assert_eq!(verdicts(&report), ["f correct", "f incorrect", "<a&b\u{1}> unknown"]);
    assert_eq!(report["functions"][1]["target"]["file"], "new/deep/b c.ll");
    assert_eq!(
        [&report["errors"][0]["file"], &report["warnings"][0]["file"]],
        ["new/removed.ll", "new/added.ll"]
    );
}

#[test]
fn shards_cover_everything_once() {
    let module: String = (1..=5).map(|number| correct(&number.to_string())).collect();
    let dir = Dir::with(&[
        ("all.ll", &module),
        ("tree/a.ll", &correct("1")),
        ("tree/b.ll", &(correct("2") + &correct("3"))),
    ]);
    for (input, functions) in [("all.ll", 5), ("tree", 3)] {
        let shards = (1..=3).map(|shard| dir.json(&format!("verify {input} --shard {shard}/3")));
        let mut all: Vec<String> = shards
            .inspect(|report| assert_eq!(report["verdict"], "correct"))
            .flat_map(|report| verdicts(&report))
            .collect();
        all.sort();
        assert_eq!(
            all,
            (1..=functions).map(|number| format!("src{number} correct")).collect::<Vec<_>>()
        );
    }
}

#[test]
fn junit_is_well_formed_and_counts_every_case() {
    let dir = two_trees();
    dir.run("verify old new --junit report.xml");
    let xml = dir.read("report.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let totals = ["tests", "failures", "errors"]
        .map(|name| document.root_element().attribute(name).unwrap());
    assert_eq!(totals, ["4", "1", "2"]);
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases: Vec<_> = cases
        .map(|case| {
            (case.attribute("name").unwrap(), case.first_element_child().unwrap().tag_name().name())
        })
        .collect();
    assert_eq!(
        cases,
        [("f", "system-out"), ("f", "failure"), ("<a&b\\01>", "error"), ("error 1", "error")]
    );
    assert_has(
        document.descendants().find(|node| node.has_tag_name("failure")).unwrap().text().unwrap(),
        &["i8 %x = "],
    );
}

#[test]
fn sarif_points_at_real_files() {
    let dir = two_trees();
    dir.run("verify old new --sarif report.sarif");
    let sarif: Value = serde_json::from_str(&dir.read("report.sarif")).unwrap();
    let describe = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        format!(
            "{} {} {}",
            text(&result["ruleId"]),
            text(&result["level"]),
            text(&place["artifactLocation"]["uri"])
        )
    };
    let results: Vec<_> =
        sarif["runs"][0]["results"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!(sarif["version"], "2.1.0");
    assert_eq!(
        results,
        [
            "incorrect error new/deep/b%20c.ll",
            "unknown warning old/odd.ll",
            "error error old/removed.ll"
        ]
    );
}

#[test]
fn a_report_that_cannot_be_written_fails_the_run() {
    let report =
        Dir::with(&[("a.ll", &correct(""))]).json("verify a.ll --junit no/such/directory.xml");
    assert_has(first_error(&report), &["cannot write"]);
}

#[test]
fn exit_on_error_leaves_the_rest() {
    let dir = Dir::with(&[("a.ll", &(incorrect("1") + TOO_HARD))]);
    let report = dir.json("verify a.ll --exit-on-error --jobs 1 --timeout 600");
    assert_eq!([&report["verdict"], &report["functions"][1]["reason"]], ["incorrect", "cancelled"]);
}

#[test]
fn sarif_has_what_github_requires() {
    let name = "\"{0}\"";
    let dir = Dir::with(&[
        ("old/a.ll", &function(name, "add i8 %x, 1")),
        ("new/a.ll", &function(name, "add nsw i8 %x, 1")),
        ("old/b.ll", &function("f", "add i8 %größe, 1")),
        ("new/b.ll", &function("f", "add i8 %x, 1")),
        ("empty/.keep", ""),
    ]);
    let run = |arguments: &str| {
        dir.run(&format!("verify {arguments} --sarif report.sarif"));
        serde_json::from_str::<Value>(&dir.read("report.sarif")).unwrap()["runs"][0].take()
    };
    let region = |result: &Value| {
        let region = &result["locations"][0]["physicalLocation"]["region"];
        ["startLine", "startColumn", "endLine", "endColumn"]
            .map(|name| region[name].as_u64().unwrap())
    };
    let sarif = run("old new");
    for rule in sarif["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string());
    }
    assert!(text(&sarif["results"][0]["message"]["text"]).starts_with("@{{0}}: Incorrect"));
    assert_eq!(
        [region(&sarif["results"][0]), region(&sarif["results"][1])],
        [[2, 3, 2, 24], [2, 15, 2, 21]]
    );
    let nothing = &run("empty")["results"][0];
    assert_has(text(&nothing["message"]["text"]), &["no .ll or .bc file"]);
    assert_eq!(region(nothing), [1; 4]);
}

#[test]
fn the_documented_workflow_may_upload_from_a_private_repository() {
    let permissions = ["actions: read", "contents: read", "security-events: write"];
    assert_has(include_str!("../../../../docs/ci.md"), &permissions);
}

#[test]
fn a_rule_that_is_not_proved_for_every_width_is_bounded_and_qualified() {
    let dir =
        Dir::with(&[("a.opt", "%a = urem i8 %x, %y\n%r = urem %a, %y\n=>\n%r = urem %x, %y")]);
    let report = dir.json("verify a.opt --sarif report.sarif");
    assert!(report["functions"][0]["widths"].is_array(), "{report}");
    assert_eq!([&report["counts"]["bounded"], &report["counts"]["proved"]], [1, 0]);
    assert_has(&dir.read("report.sarif"), &["\"ruleId\": \"qualified\""]);
}
