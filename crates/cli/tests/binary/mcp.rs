//! The MCP server: over stdio with the official SDK's client, and over HTTP with plain requests.

use crate::mock::*;
use crate::support::*;
use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

struct Session {
    client: RunningService<RoleClient, ()>,
    _server: tokio::process::Child,
}

impl Session {
    async fn start(dir: &Dir, arguments: &str) -> Self {
        let mut command = tokio::process::Command::from(dir.command(arguments));
        let mut server = command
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
    assert!(tools.iter().all(|tool| tool.output_schema.is_some()));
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
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "verify", "arguments": arguments}});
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
