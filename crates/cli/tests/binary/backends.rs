//! Alive2 as a backend: its site, through mocks of both generations, and a local alive-tv.

use crate::mock::*;
use crate::support::*;

#[test]
fn nothing_is_sent_by_default() {
    let mock = Mock::start(Generation::New, SAYS_CORRECT);
    let report =
        Dir::with(&[("a.ll", &unsupported(""))]).json(&format!("verify a.ll --web {}", mock.url));
    assert_eq!(report["verdict"], "unknown");
    assert!(mock.state().requests.is_empty());
}

#[test]
fn auto_sends_only_what_is_unknown() {
    for generation in GENERATIONS {
        let mock = Mock::start(generation, SAYS_INCORRECT);
        let dir = Dir::with(&[("a.ll", &(correct("1") + "; a secret\n" + &unsupported("2")))]);
        let mut command = dir.command("verify a.ll --json --disable-undef-input");
        let report =
            finish(command.env("LOCKSTEP_WEB", &mock.url).env("LOCKSTEP_BACKEND", "auto"), "")
                .json();
        assert_eq!(verdicts(&report), ["src1 correct", "src2 incorrect"]);
        let function = &report["functions"][1];
        assert_eq!([&function["solver"], &function["reason"]], ["alive2", "value-mismatch"]);
        assert_eq!(function["remote"]["counterexample"], "Example:\ni8 %x = #x05 (5)");
        let expected = (
            "/ce/api/compiler/alive/compile?options=--disable-undef-input".into(),
            unsupported("").replace("}\nd", "}\n\nd"),
        );
        assert_eq!(mock.state().requests, [expected]);
    }
}

#[test]
fn web_sends_one_pair_a_request_and_two_a_second() {
    for generation in GENERATIONS {
        let mock = Mock::start(generation, SAYS_CORRECT);
        let module: String = (1..=4).map(|number| correct(&number.to_string())).collect();
        let dir = Dir::with(&[("tree/a.ll", &module), ("tree/b.ll", &module)]);
        let start = std::time::Instant::now();
        let run = dir.run(&format!("verify tree --jobs 8 --backend web --web {}", mock.url));
        assert_eq!(run.status, 0);
        assert_has(&run.stdout, &["Correct, says Alive2", "8 correct transformations"]);
        let state = mock.state();
        assert!(state.requests.len() == 8 && state.most_at_once <= 2);
        let mut waits =
            state.arrivals.iter().map(|arrival| (*arrival - start).as_millis()).zip(0..);
        assert!(waits.all(|(millis, earlier)| millis >= 500 * earlier));
        assert!(state.requests.iter().all(|(_, module)| module.matches("define").count() == 2));
    }
}

#[test]
fn what_is_sent_of_two_real_modules_is_one_that_llvm_accepts() {
    let mock = Mock::start(Generation::New, SAYS_CORRECT);
    let dir = Dir::with(&[("private-name.c", include_str!("ordinary.c"))]);
    dir.tool(
        "clang-22",
        "-g -O1 -Xclang -disable-llvm-passes -S -emit-llvm private-name.c -o before.ll",
    );
    dir.tool(
        "opt-22",
        "-passes=sroa,instcombine<no-verify-fixpoint>,simplifycfg -S before.ll -o after.ll",
    );
    let report = dir.json(&format!("verify before.ll after.ll --backend web --web {}", mock.url));
    let requests = std::mem::take(&mut mock.state().requests);
    assert_eq!(requests.len(), verdicts(&report).len(), "{report}");
    for (_, module) in requests {
        assert!(!module.contains("private-name"), "{module}");
        dir.write("sent.ll", module);
        dir.tool("llvm-as-22", "sent.ll -o sent.bc");
    }
}

#[test]
fn faults_that_may_pass_are_retried_twice_and_others_never() {
    let dir = Dir::with(&[("a.ll", &correct(""))]);
    let cases = [
        (Generation::Old, vec![Fault::Drop, Fault::Status(502)], "correct", 3),
        (Generation::New, vec![Fault::Status(429)], "correct", 2),
        (
            Generation::New,
            vec![Fault::Status(503), Fault::Status(504), Fault::Status(429)],
            "error",
            3,
        ),
        (Generation::New, vec![Fault::Status(413)], "error", 1),
        (Generation::Old, vec![Fault::Status(500)], "error", 1),
        (Generation::Old, vec![Fault::Status(200)], "error", 1),
    ];
    std::thread::scope(|scope| {
        for (generation, faults, verdict, requests) in cases {
            let dir = &dir;
            scope.spawn(move || {
                let mock = Mock::start(generation, SAYS_CORRECT);
                mock.state().faults = faults.into();
                let report = dir.json(&format!("verify a.ll --backend web --web {}", mock.url));
                assert_eq!(
                    (text(&report["verdict"]), mock.state().requests.len()),
                    (verdict, requests),
                    "{report}"
                );
            });
        }
    });
}

#[test]
fn a_discarded_report_is_unknown_with_its_reason() {
    let dir = Dir::with(&[("a.ll", &correct(""))]);
    for generation in GENERATIONS {
        for (fault, reason) in [(Fault::TimeOut, "timeout"), (Fault::Exit(1), "unsupported")] {
            let mock = Mock::start(generation, SAYS_CORRECT);
            mock.state().faults.push_back(fault);
            let report = dir.json(&format!("verify a.ll --backend web --web {}", mock.url));
            assert_eq!(
                [&report["verdict"], &report["functions"][0]["reason"]],
                ["unknown", reason]
            );
        }
    }
}

#[test]
fn a_failing_site_leaves_an_auto_check_unknown() {
    let mock = Mock::start(Generation::New, SAYS_CORRECT);
    mock.state().faults.push_back(Fault::Status(500));
    let report = Dir::with(&[("a.ll", &unsupported(""))])
        .json(&format!("verify a.ll --backend auto --web {}", mock.url));
    assert_eq!([&report["verdict"], &report["functions"][0]["reason"]], ["unknown", "unsupported"]);
    assert_has(text(&report["functions"][0]["warnings"][0]), &["status 500"]);
}

#[test]
fn upstream_runs_the_passes_on_the_site() {
    for generation in GENERATIONS {
        let mock = Mock::start(generation, SAYS_INCORRECT);
        let dir = Dir::with(&[("a.ll", &function("f", "mul i8 %x, 2"))]);
        let report = dir
            .json(&format!("-opt upstream -web {} verify -passes loop-mssa(licm) a.ll", mock.url));
        assert_eq!(verdicts(&report), ["f incorrect"]);
        assert!(
            mock.state().requests[0].0.ends_with("?options=--passes='loop-mssa(licm)' --func=f")
        );
        mock.state().faults.push_back(Fault::Exit(255));
        assert_has(
            first_error(
                &dir.json(&format!("-opt upstream -web {} verify -passes typo a.ll", mock.url)),
            ),
            &["passes"],
        );
    }
}

#[test]
fn a_local_alive_tv_is_asked_about_what_is_unknown() {
    let dir = Dir::with(&[("a.ll", &(correct("1") + &unsupported("2")))]);
    dir.script("alive-tv", &format!("echo \"$@\" >> calls; for last; do :; done; cat \"$last\" > sent.ll; echo '{SAYS_CORRECT}'"));
    let report = dir.json("verify a.ll --alive-tv ./alive-tv --src-unroll 2 --timeout 7");
    assert_eq!([&report["verdict"], &report["functions"][1]["solver"]], ["correct", "alive2"]);
    assert!(
        dir.read("calls").starts_with("--src-unroll=2 --smt-to=7000 ")
            && dir.read("calls").lines().count() == 1
    );
    assert_has(&dir.read("sent.ll"), &["@src(", "fptoui"]);

    dir.script("alive-tv", &format!("echo '{SAYS_CORRECT}'; exit 134"));
    assert_eq!(dir.json("verify a.ll --alive-tv ./alive-tv")["verdict"], "unknown");
    dir.script("alive-tv", "exec sleep 60");
    assert_eq!(
        dir.json("verify a.ll --backend alive-tv --alive-tv ./alive-tv --timeout 0.05")["functions"]
            [0]["reason"],
        "timeout"
    );
    assert_has(first_error(&dir.json("verify a.ll --backend alive-tv")), &["--alive-tv"]);
}

#[test]
fn a_backend_that_was_chosen_to_stay_here_refuses_upstream_passes() {
    let mock = Mock::start(Generation::New, SAYS_CORRECT);
    let dir = Dir::with(&[("a.ll", &function("f", "mul i8 %x, 2"))]);
    for command in ["verify", "link"] {
        let arguments =
            format!("{command} a.ll --json --passes gvn --opt upstream --web {}", mock.url);
        let by_flag = dir.run(&format!("{arguments} --backend local"));
        let by_variable = finish(dir.command(&arguments).env("LOCKSTEP_BACKEND", "local"), "");
        for run in [by_flag, by_variable] {
            assert_has(first_error(&run.json()), &["keeps everything on this machine"]);
        }
    }
    assert!(mock.state().requests.is_empty());
}

#[test]
fn a_function_that_upstream_passes_remove_is_no_error() {
    let helper = function("helper", "add i8 %x, 1");
    let caller = function("f", "call i8 @helper(i8 %x)");
    let check = |module: &str, flags: &str| {
        let mock = Mock::start(Generation::New, SAYS_CORRECT);
        mock.state().removed = Some("helper");
        let arguments =
            format!("verify a.ll --passes O2 --opt upstream --web {} {flags}", mock.url);
        Dir::with(&[("a.ll", module)]).json(&arguments)
    };
    let internal = helper.replace("define", "define internal") + &caller;
    let report = check(&internal, "");
    assert_eq!(
        (verdicts(&report), text(&report["verdict"])),
        (vec!["f correct".into()], "correct")
    );
    assert_has(text(&report["warnings"][0]["message"]), &["removed @helper"]);
    assert_eq!(verdicts(&check(&internal, "--func helper")), ["helper unknown"]);
    let external = check(&(helper + &caller), "");
    assert_eq!(
        [&external["verdict"], &external["functions"][0]["reason"]],
        ["unknown", "missing-target"]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn tls_trusts_the_systems_certificates_and_no_others() {
    let (mock, certificate) = Mock::start_secure(SAYS_CORRECT);
    let dir = Dir::with(&[("a.ll", &correct("")), ("roots.pem", &certificate)]);
    let arguments = format!("verify a.ll --json --backend web --web {}", mock.url);
    assert_eq!(dir.run(&arguments).json()["verdict"], "error");
    assert!(mock.state().requests.is_empty());
    let trusting = finish(dir.command(&arguments).env("SSL_CERT_FILE", "roots.pem"), "");
    assert_eq!(trusting.json()["verdict"], "correct");
}
