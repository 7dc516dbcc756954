//! What alive-tv prints, by itself and inside the replies of its site.
#![no_main]

use lockstep_check::{Definition, FunctionReport, Input, Options, Request, Verdict};
use lockstep_remote::{DEFAULT_SERVER, Server, Submission};
use std::sync::LazyLock;

static SUBMISSIONS: LazyLock<[Submission; 2]> = LazyLock::new(|| {
    let source = Input::new("f.ll", "define i8 @f(i8 %x) { ret i8 %x }");
    let f = Definition { function: "f".into(), ..Definition::default() };
    let report = FunctionReport { source: f.clone(), target: Some(f), ..FunctionReport::default() };
    [false, true].map(|bidirectional| {
        let options = Options { bidirectional, ..Options::default() };
        let (source, target) = (source.clone(), Some(source.clone()));
        let request = Request { source, target, options, ..Request::default() };
        Submission::new(&request, &report).expect("a valid request")
    })
});

libfuzzer_sys::fuzz_target!(|output: &str| {
    let server = Server::parse(DEFAULT_SERVER).expect("an address");
    for submission in &*SUBMISSIONS {
        let answer = submission.read_output("alive-tv", output);
        assert!(answer.verdict != Verdict::Correct || output.contains("seems to be correct!"));
        for answer in submission.read_reply(&server, 200, output).into_iter().chain([answer]) {
            submission.merge(&mut FunctionReport::default(), answer);
        }
    }
});
