//! `link`, `get-link` and `share`.

use crate::mock::*;
use crate::support::*;

#[test]
fn a_published_link_reads_back_and_checks() {
    for generation in GENERATIONS {
        let mock = Mock::start(generation, SAYS_CORRECT);
        let dir = Dir::with(&[("a.ll", &pair("", "mul i8 %x, 2", "add i8 %x, %x"))]);
        let published = dir.json(&format!("link a.ll --disable-undef-input --web {}", mock.url));
        let url = format!("{}/z/-link0", mock.url);
        assert_eq!([&published["url"], &published["verdict"]], [&url, "correct"]);
        assert_eq!(mock.state().requests.last().unwrap().0, "/ce/api/shortlinkinfo/-link0");

        let fetched = dir.run(&format!("-web {} get-link -verify -json {url}", mock.url)).json();
        assert_eq!(
            [&fetched["source"], &fetched["options"], &fetched["verdict"]],
            [&dir.read("a.ll"), "--disable-undef-input", "correct"]
        );
        let by_id = dir.run(&format!("get-link --web {} -link0", mock.url));
        assert_eq!(by_id.stdout, format!("; flags: --disable-undef-input\n{}", dir.read("a.ll")));
    }
}

#[test]
fn two_files_are_published_as_one_pair() {
    let mock = Mock::start(Generation::New, SAYS_CORRECT);
    let both = |body| function("f", body) + &function("g", "add i8 %x, 7");
    let dir = Dir::with(&[("a.ll", &both("mul i8 %x, 2")), ("b.ll", &both("shl i8 %x, 1"))]);
    assert_has(first_error(&dir.json(&format!("link a.ll b.ll --web {}", mock.url))), &["@f, @g"]);
    assert!(mock.state().requests.is_empty());
    let run = dir.run(&format!("link a.ll b.ll --func f --web {}", mock.url));
    assert_eq!(run.stdout.lines().last(), Some(&*format!("{}/z/-link0", mock.url)));
    assert_eq!(
        mock.state().links[0]["sessions"][0]["source"],
        correct("").replace("}\nd", "}\n\nd")
    );
}

#[test]
fn malformed_input_is_not_published_and_a_wrong_link_is_reported() {
    let mock = Mock::start(Generation::Old, SAYS_CORRECT);
    let dir = Dir::with(&[("a.ll", &correct("")), ("bad.ll", "define oops")]);
    assert_eq!(dir.json(&format!("link bad.ll --web {}", mock.url))["verdict"], "error");
    assert!(mock.state().requests.is_empty());
    mock.state().corrupts_links = true;
    assert_has(
        first_error(&dir.json(&format!("link a.ll --web {}", mock.url))),
        &["does not hold what was sent"],
    );
}

#[test]
fn a_link_without_a_pair_runs_its_passes() {
    let (mock, dir) = (Mock::start(Generation::Old, SAYS_CORRECT), Dir::with(&[]));
    let get = |flags| {
        let url = mock.store(&function("f", "mul i8 %x, 2"), flags);
        dir.json(&format!("get-link --verify --opt opt-22 --web {} {url}", mock.url))
    };
    let fetched = get("-passes=instcombine");
    assert_eq!(
        [&fetched["passes"], &fetched["functions"][0]["target"]["function"], &fetched["verdict"]],
        ["instcombine", "f", "correct"]
    );
    assert_has(text(&get("")["functions"][0]["target"]["file"]), &["after O2"]);
    assert_has(first_error(&get("-passes=dot-cfg")), &["may read or write files"]);
    assert_has(first_error(&get("-tgt-is-asm")), &["lacks: -tgt-is-asm"]);
}

#[test]
fn a_link_cannot_choose_the_server() {
    let (ours, other) =
        (Mock::start(Generation::New, SAYS_CORRECT), Mock::start(Generation::New, SAYS_CORRECT));
    let get = |link: &str| Dir::with(&[]).json(&format!("get-link --web {} {link}", ours.url));
    assert_has(first_error(&get(&other.store("", ""))), &["--web"]);
    assert!(other.state().requests.is_empty());
    assert_has(first_error(&get("abcdef")), &["There is no link"]);
}

#[test]
fn a_share_link_holds_everything_and_needs_no_server() {
    let dir = Dir::with(&[
        ("home/a.ll", &function("f", "mul i8 %x, 2")),
        ("b.ll", &function("f", "add i8 %x, %x")),
    ]);
    let url = dir
        .run("share home/a.ll b.ll --disable-undef-input --page http://localhost:1234/tool/")
        .stdout;
    assert!(url.starts_with("http://localhost:1234/tool/#s1="), "{url}");
    let fetched = dir.json(&format!("get-link --verify {url}"));
    assert_eq!(
        [&fetched["source"], &fetched["target"]],
        [&dir.read("home/a.ll"), &dir.read("b.ll")]
    );
    assert_eq!(
        [&fetched["verdict"], &fetched["functions"][0]["source"]["file"]],
        ["correct", "a.ll"]
    );
    assert_has(
        first_error(&dir.json(&format!("get-link {}", &url[..url.len() - 9]))),
        &["damaged"],
    );
}
