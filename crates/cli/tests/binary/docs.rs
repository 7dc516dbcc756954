//! `lockstep verify-docs`.

use crate::support::*;

#[test]
fn checks_each_snippet_against_what_its_author_expects() {
    let needs_a_flag = pair("", "mul i8 %x, 2", "add i8 %x, %x");
    let chapter = format!(
        "# Flags\n\n```llvm,lockstep,expect-incorrect\n{}```\n\n```llvm\nnot a snippet\n```\n",
        incorrect("")
    );
    let page = format!(
        "<p>Hello</p>\n<lockstep-check flags=\"-disable-undef-input\"><pre>{needs_a_flag}</pre></lockstep-check>"
    );
    let dir = Dir::with(&[("book/chapter.md", &chapter), ("book/deep/page.html", &page)]);
    let run = dir.run("verify-docs book");
    assert_eq!(run.status, 0, "{run:?}");
    assert_has(
        &run.stdout,
        &["book/chapter.md:3: Incorrect", "book/deep/page.html:2: Correct", "2 as expected, 0 not"],
    );

    dir.write(
        "book/wrong.rst",
        format!(
            ".. code-block:: llvm\n   :class: lockstep\n\n   {}",
            incorrect("").replace('\n', "\n   ")
        ),
    );
    let run = dir.run("verify-docs book");
    assert_eq!(run.status, 1);
    assert_has(
        &run.stdout,
        &["FAILED  book/wrong.rst:1: expected correct, but: Incorrect", "%x = 127"],
    );
    let passed: Vec<_> = dir.json("verify-docs book")["snippets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["passed"] == true)
        .collect();
    assert_eq!(passed, [true, true, false]);
}

#[test]
fn wrong_markup_and_an_empty_book_are_errors() {
    let dir = Dir::with(&[
        ("typo.html", "<lockstep-check expect=wrong>x</lockstep-check>"),
        ("plain/a.md", "Only prose."),
    ]);
    let run = dir.run("verify-docs typo.html");
    assert_eq!(run.status, 2);
    assert_has(&run.stdout, &["`wrong` is not"]);
    assert_has(first_error(&dir.json("verify-docs plain")), &["no <lockstep-check>"]);
}
