//! The MCP server: over stdio with the official SDK's client, and over HTTP with plain requests.

use crate::mock::*;
use crate::support::*;
use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

struct Session {
    client: RunningService<RoleClient, ()>,
    _server: tokio::process::Child,
}

impl Session {
    async fn start(dir: &Dir, arguments: &str) -> Self {
        let mut command = tokio::process::Command::from(dir.command(arguments));
        let mut server = command
            .env("HOME", dir.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let client =
            ().serve((server.stdout.take().unwrap(), server.stdin.take().unwrap())).await.unwrap();
        Self { client, _server: server }
    }

    async fn call(&self, tool: &'static str, arguments: Value) -> CallToolResult {
        let request =
            CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        self.client.call_tool(request).await.unwrap()
    }

    async fn result(&self, tool: &'static str, arguments: Value) -> Value {
        let result = self.call(tool, arguments).await;
        result.structured_content.unwrap_or_else(|| panic!("{:?}", result.content))
    }
}

#[tokio::test]
async fn lists_the_three_tools_even_with_no_command() {
    let session = Session::start(&Dir::with(&[]), "-opt opt-22").await;
    let tools = session.client.list_all_tools().await.unwrap();
    let hints: Vec<_> = tools.iter().map(|tool| (&*tool.name, json!(tool.annotations))).collect();
    let read_only = json!({"readOnlyHint": true, "openWorldHint": true});
    let publishes = json!({"readOnlyHint": false, "destructiveHint": false, "idempotentHint": true, "openWorldHint": true});
    assert_eq!(
        hints,
        [("verify", read_only.clone()), ("create_link", publishes), ("get_link", read_only)]
    );
    assert!(tools.iter().all(|tool| tool.output_schema.is_some() && tool.title.is_some()));
    let inputs = &tools[0].input_schema["properties"];
    assert!(
        inputs
            .as_object()
            .unwrap()
            .values()
            .all(|it| it["type"].is_string() && it["description"].is_string()),
        "{inputs}"
    );
    assert_eq!(inputs["backend"]["enum"], json!(["local", "auto", "web", "alive-tv"]));
    let result = session.result("verify", json!({"src": incorrect("")})).await;
    let schema = tools[0].output_schema.as_ref().unwrap();
    let function = &schema["properties"]["functions"]["items"];
    for (schema, value) in [(&json!(schema), &result), (function, &result["functions"][0])] {
        assert!(
            value.as_object().unwrap().keys().all(|name| schema["properties"].get(name).is_some())
        );
        assert!(
            schema["required"]
                .as_array()
                .unwrap()
                .iter()
                .all(|name| value.get(text(name)).is_some())
        );
    }
}

#[tokio::test]
async fn verifies_text_files_and_passes() {
    let dir = Dir::with(&[("a.ll", &function("f", "mul i8 %x, 2"))]);
    let session = Session::start(&dir, "mcp").await;

    let result =
        session.result("verify", json!({"src": incorrect(""), "tgt": "", "smt_timeout": 5})).await;
    assert_eq!(
        [&result["verdict"], &result["backend"], &result["functions"][0]["function"]],
        ["incorrect", "local", "src"]
    );
    assert_has(text(&result["functions"][0]["detail"]), &["%x = 127", "add nsw i8 %x, 1"]);
    let short =
        session.result("verify", json!({"src": incorrect(""), "max_detail_lines": 2})).await;
    assert_eq!(text(&short["functions"][0]["detail"]).lines().count(), 3);

    let doubled = json!({"src_file": "a.ll", "tgt": function("f", "add i8 %x, %x"), "disable_undef_input": true});
    assert_eq!(session.result("verify", doubled).await["verdict"], "correct");
    let result = session.result("verify", json!({"src_file": "a.ll", "passes": "instcombine", "opt": "opt-22", "include_tgt": true})).await;
    assert_eq!([&result["verdict"], &result["tgt_source"]], ["correct", "opt"]);
    assert_has(text(&result["tgt"]), &["shl i8 %x, 1"]);
    assert_eq!(
        session.result("verify", json!({"src": "define oops"})).await["errors"][0]["line"],
        1
    );
}

#[tokio::test]
async fn verifies_c_as_text_and_as_files() {
    let twice = |body| format!("unsigned twice(unsigned x) {{ return {body}; }}");
    let dir = Dir::with(&[("a.c", &twice("x + x")), ("b.c", &twice("x == 77 ? 0 : 2 * x"))]);
    let session = Session::start(&dir, "mcp").await;
    let call = json!({"language": "c", "src": twice("x + x"), "tgt": twice("x << 1")});
    let function = &session.result("verify", call).await["functions"][0];
    assert_eq!([&function["verdict"], &function["relation"]], ["correct", "equivalence"]);

    let result = session.result("verify", json!({"src_file": "a.c", "tgt_file": "b.c"})).await;
    assert_eq!(result["verdict"], "incorrect");
    assert_has(text(&result["functions"][0]["detail"]), &["x = 77"]);
}

#[tokio::test]
async fn a_mistaken_call_is_a_tool_error_that_says_why() {
    let dir = Dir::with(&[]);
    let session = Session::start(&dir, "mcp").await;
    let mistakes = [
        (json!({}), "give `src`"),
        (json!({"src": "x", "src_file": "a.ll"}), "not both"),
        (json!({"src": "x", "tgt": "y", "passes": "gvn"}), "not both"),
        (json!({"src_file": "-"}), "no file"),
        (json!({"src": "x", "unroll": 2}), "no input named `unroll`"),
        (json!({"src": "x", "backend": "cloud"}), "cloud"),
    ];
    for (arguments, message) in mistakes {
        let result = session.call("verify", arguments).await;
        assert_eq!(result.is_error, Some(true));
        assert_has(&json!(result.content).to_string(), &[message]);
    }
}

#[tokio::test]
async fn links_and_the_web_backend() {
    for generation in GENERATIONS {
        let (mock, dir) = (Mock::start(generation, SAYS_CORRECT), Dir::with(&[]));
        let session = Session::start(&dir, &format!("mcp --web {}", mock.url)).await;
        let published = session.result("create_link", json!({"src": correct("")})).await;
        let fetched =
            session.result("get_link", json!({"link": published["url"], "verify": true})).await;
        assert_eq!(
            [&fetched["source"], &fetched["verdict"], &published["verdict"]],
            [&correct(""), "correct", "correct"]
        );
        let remote =
            session.result("verify", json!({"src": unsupported(""), "backend": "auto"})).await;
        assert_eq!([&remote["verdict"], &remote["functions"][0]["solver"]], ["correct", "alive2"]);
    }
}

#[tokio::test]
async fn zero_means_the_default_and_paths_may_start_at_home() {
    let dir = Dir::with(&[("deep/a.ll", &incorrect(""))]);
    let session = Session::start(&dir, "mcp").await;
    let call = json!({"src_file": "~/deep/a.ll", "smt_timeout": 0, "max_detail_lines": 0});
    assert_has(
        text(&session.result("verify", call).await["functions"][0]["detail"]),
        &["%x = 127"],
    );
}

/// What a server over stdio sends for these lines, until it has given so many replies.
fn exchange(dir: &Dir, arguments: &str, lines: &[String], replies: usize) -> Vec<Value> {
    let mut command = dir.command(arguments);
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let greeting =
        json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": client});
    let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let mut stdin = server.stdin.take().unwrap();
    writeln!(stdin, "{greeting}\n{ready}\n{}", lines.join("\n")).unwrap();
    let (mut output, mut sent) =
        (BufReader::new(server.stdout.take().unwrap()).lines(), Vec::<Value>::new());
    while sent.iter().filter(|message| message.get("id").is_some()).count() < replies {
        let message: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        sent.extend((message["id"] != "hello").then_some(message));
    }
    drop(stdin);
    server.wait().unwrap();
    sent
}

fn call_of_verify(id: usize, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "verify", "arguments": arguments}})
}

#[test]
fn every_bad_line_gets_a_reply_and_a_long_one_is_served() {
    let long = format!("; {}\n{}", "x".repeat(17 << 20), correct(""));
    let lines = [
        "{not json".into(),
        String::new(),
        json!({"id": 7, "method": 5}).to_string(),
        call_of_verify(8, json!({"src": long})).to_string(),
    ];
    let sent = exchange(&Dir::with(&[]), "mcp", &lines, 3);
    assert_eq!([&sent[0]["id"], &sent[0]["error"]["code"]], [&Value::Null, &json!(-32700)]);
    assert_eq!([&sent[1]["id"], &sent[1]["error"]["code"]], [7, -32600]);
    assert_eq!(sent[2]["result"]["structuredContent"]["verdict"], "correct");
}

#[test]
fn progress_grows_and_names_each_function() {
    let mut call = call_of_verify(1, json!({"src": correct("1") + &incorrect("2")}));
    call["params"]["_meta"] = json!({"progressToken": "t"});
    let sent = exchange(&Dir::with(&[]), "mcp --jobs 1", &[call.to_string()], 1);
    let notices: Vec<_> = sent.iter().filter_map(|message| message.get("params")).collect();
    assert!(notices.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));
    let last = notices.last().unwrap();
    assert_eq!([last["progress"].as_f64(), last["total"].as_f64()], [Some(2.0); 2]);
    assert_has(text(&last["message"]), &["@src2: Incorrect"]);
}

#[cfg(target_os = "linux")]
#[test]
fn calls_at_once_share_the_jobs() {
    let dir = Dir::with(&[("ids", "")]);
    dir.script("counted-z3", "echo $$ >> ids; for id in $(cat ids); do [ -d /proc/$id ] && echo; done | wc -l >> counts; sleep 0.3; exec z3 \"$@\"");
    let call = |id| {
        call_of_verify(
            id,
            json!({"src": pair("", "udiv i8 %x, 129", "lshr i8 %x, 7"), "solver": "z3"}),
        )
    };
    let calls: Vec<_> = (1..=8).map(|id| call(id).to_string()).collect();
    let sent = exchange(&dir, "mcp --jobs 1 --z3 ./counted-z3", &calls, 8);
    assert!(
        sent.iter().all(|reply| reply["result"]["structuredContent"]["verdict"] == "incorrect")
    );
    // One may still be ending as the next starts.
    let most = dir.read("counts").lines().map(|count| count.trim().parse::<u32>().unwrap()).max();
    assert!(matches!(most, Some(1 | 2)), "{most:?}");
}

struct HttpServer {
    process: Child,
    url: String,
}

impl HttpServer {
    fn start(dir: &Dir, arguments: &str) -> Self {
        let mut process = dir.command(arguments).stderr(Stdio::piped()).spawn().unwrap();
        let greeting =
            BufReader::new(process.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url: greeting.rsplit(' ').next().unwrap().into() }
    }

    /// The status and body of a call that no `initialize` came before.
    fn verify(&self, header: (&str, &str), arguments: Value) -> (u16, String) {
        self.post(header, call_of_verify(1, arguments))
    }

    fn post(&self, header: (&str, &str), call: Value) -> (u16, String) {
        let request =
            ureq::post(&self.url).config().proxy(None).http_status_as_error(false).build();
        let request = request
            .header("Accept", "application/json, text/event-stream")
            .header(header.0, header.1);
        let mut response = request.content_type("application/json").send(call.to_string()).unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn http_is_stateless_on_loopback_and_checks_the_origin() {
    let dir = Dir::with(&[]);
    let server = HttpServer::start(&dir, "mcp --http :0 --allow-origin https://friend.example:443");
    assert!(server.url.starts_with("http://127.0.0.1:"), "{}", server.url);
    for origin in ["http://localhost:3000", "https://friend.example"] {
        let (status, body) = server.verify(("Origin", origin), json!({"src": correct("")}));
        assert_eq!(status, 200);
        assert_eq!(
            serde_json::from_str::<Value>(&body).unwrap()["result"]["structuredContent"]["verdict"],
            "correct"
        );
    }
    for header in
        [("Origin", "https://stranger.example"), ("Origin", "null"), ("Host", "stranger.example")]
    {
        assert_eq!(server.verify(header, json!({"src": correct("")})).0, 403, "{header:?}");
    }
}

#[test]
fn http_clients_name_no_files_and_no_programs() {
    let dir = Dir::with(&[("a.ll", &correct(""))]);
    dir.script("marker", "touch ran");
    let server = HttpServer::start(&dir, "-opt opt-22 -http 0");
    let answer = |arguments| server.verify(("User-Agent", "test"), arguments).1;
    assert_has(&answer(json!({"src_file": "a.ll"})), &["reads no files", "\"isError\":true"]);
    assert_has(&answer(json!({"src": correct(""), "tgt_file": "a.ll"})), &["reads no files"]);
    assert_has(&answer(json!({"language": "c", "src": "#include \"a.ll\""})), &["only LLVM IR"]);
    assert_has(
        &answer(json!({"src": correct(""), "passes": "gvn", "opt": "./marker"})),
        &["cannot choose programs"],
    );
    assert_has(
        &answer(json!({"src": correct(""), "passes": "dot-cfg"})),
        &["may read or write files"],
    );
    assert_has(
        &answer(json!({"src": correct(""), "passes": "instcombine"})),
        &["\"verdict\":\"correct\""],
    );
    assert!(!dir.path("ran").exists());
}

#[test]
fn a_browser_gets_through_only_from_an_allowed_origin() {
    let server = HttpServer::start(
        &Dir::with(&[]),
        "mcp --http :0 --allow-origin https://friend.example:443",
    );
    let agent =
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    for (origin, allowed) in [
        ("https://friend.example", true),
        ("http://localhost:3000", true),
        ("https://stranger.example", false),
    ] {
        let preflight = agent
            .options(&server.url)
            .header("Origin", origin)
            .header("Access-Control-Request-Method", "POST");
        let preflight =
            preflight.header("Access-Control-Request-Headers", "content-type").call().unwrap();
        assert!(preflight.status().is_success());
        assert_eq!(preflight.headers()["access-control-allow-headers"], "content-type");
        let call = agent
            .post(&server.url)
            .header("Origin", origin)
            .header("Accept", "application/json, text/event-stream");
        let call = call
            .content_type("application/json")
            .send(call_of_verify(1, json!({"src": correct("")})).to_string());
        for response in [preflight, call.unwrap()] {
            let granted = response.headers().get("access-control-allow-origin");
            assert_eq!(granted.map(|it| it.to_str().unwrap()), allowed.then_some(origin));
        }
    }
}

#[test]
fn a_cancellation_over_http_stops_that_clients_call() {
    let dir = Dir::with(&[]);
    dir.script("noted-z3", "touch started; exec z3 \"$@\"");
    let server = HttpServer::start(&dir, "mcp --http :0 --z3 ./noted-z3");
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    std::thread::scope(|scope| {
        let call = json!({"src": TOO_HARD, "solver": "z3", "smt_timeout": 60});
        let call = scope.spawn(|| server.verify(("User-Agent", "mine"), call).1);
        wait_until("the call is at work", || dir.path("started").exists());
        assert_eq!(server.post(("User-Agent", "another"), cancel.clone()).0, 202);
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert!(!call.is_finished());
        assert_eq!(server.post(("User-Agent", "mine"), cancel).0, 202);
        assert_has(&call.join().unwrap(), &["\"reason\":\"cancelled\""]);
    });
}
