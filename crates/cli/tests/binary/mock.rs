//! A loopback stand-in for each generation of Alive2's site. It does not verify: a test tells it what Alive2 says.

use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub const SAYS_CORRECT: &str = "Transformation seems to be correct!";
pub const SAYS_INCORRECT: &str =
    "Transformation doesn't verify!\n\nERROR: Value mismatch\n\nExample:\ni8 %x = #x05 (5)";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generation {
    Old,
    New,
}

pub const GENERATIONS: [Generation; 2] = [Generation::Old, Generation::New];

/// What to do with a request instead of serving it.
pub enum Fault {
    Drop,
    Status(u16),
    /// Alive2 ends with this status, and the server discards its report.
    Exit(i32),
    TimeOut,
}

#[derive(Default)]
pub struct State {
    /// The end of Alive2's report.
    pub says: String,
    pub faults: VecDeque<Fault>,
    /// The path and body of each request.
    pub requests: Vec<(String, String)>,
    pub arrivals: Vec<Instant>,
    pub links: Vec<Value>,
    /// Stores something other than it is sent.
    pub corrupts_links: bool,
    /// The passes remove this function, so Alive2 prints only its summary.
    pub removed: Option<&'static str>,
    at_once: usize,
    pub most_at_once: usize,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start(generation: Generation, says: &str) -> Self {
        Self::listen(generation, says, None)
    }

    /// With TLS, and the certificate that a client must trust.
    pub fn start_secure(says: &str) -> (Self, String) {
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = rustls::pki_types::PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider);
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![own.cert.der().clone()], key.into()).unwrap();
        (Self::listen(Generation::New, says, Some(Arc::new(config))), own.cert.pem())
    }

    fn listen(generation: Generation, says: &str, tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { says: says.into(), ..State::default() }));
        let mock = Self {
            url: format!("{scheme}://{}/ce", listener.local_addr().unwrap()),
            state: state.clone(),
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (state, tls) = (state.clone(), tls.clone());
                std::thread::spawn(move || {
                    match tls.map(|tls| rustls::ServerConnection::new(tls).unwrap()) {
                        Some(tls) => {
                            serve(rustls::StreamOwned::new(tls, stream), generation, &state)
                        }
                        None => serve(stream, generation, &state),
                    }
                });
            }
        });
        mock
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Stores a link as the site's own page would, and returns its URL.
    pub fn store(&self, source: &str, flags: &str) -> String {
        let compilers = json!([{"id": "llc", "options": "-O3"}, {"id": "alive", "options": flags, "filters": {}, "libs": []}]);
        let mut state = self.state();
        state.links.push(json!({"sessions": [{"id": 1, "language": "llvm", "source": source, "compilers": compilers}]}));
        format!("{}/z/-link{}", self.url, state.links.len() - 1)
    }
}

fn serve(mut stream: impl Read + Write, generation: Generation, state: &Mutex<State>) {
    let Some((path, wants_json, body)) = read_request(&mut stream) else { return };
    {
        let mut state = state.lock().unwrap();
        state.requests.push((path.clone(), body.clone()));
        state.arrivals.push(Instant::now());
        state.at_once += 1;
        state.most_at_once = state.most_at_once.max(state.at_once);
    }
    // Long enough for requests that are sent together to overlap.
    std::thread::sleep(Duration::from_millis(20));
    let mut state = state.lock().unwrap();
    state.at_once -= 1;
    let (status, reply) = match state.faults.pop_front() {
        Some(Fault::Drop) => return,
        Some(Fault::Status(status)) => (status, "<html>No</html>".into()),
        Some(Fault::Exit(code)) => (200, compiled(generation, code, "<Compilation failed>", "")),
        None if state.removed.is_some_and(|name| path.ends_with(&format!("--func={name}"))) => (
            200,
            compiled(generation, 0, "Summary:\n  0 correct transformations\n  0 Alive2 errors", ""),
        ),
        Some(Fault::TimeOut) => (
            200,
            compiled(
                generation,
                -1,
                "Alive2 timed out while processing your query.",
                "Killed - processing time exceeded",
            ),
        ),
        None if !wants_json => (200, "plain text".into()),
        None => route(&mut state, generation, &path, &body)
            .map_or((404, "<html>Not found</html>".into()), |reply| (200, reply)),
    };
    write!(
        stream,
        "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{reply}",
        reply.len()
    )
    .unwrap();
}

fn route(state: &mut State, generation: Generation, path: &str, body: &str) -> Option<String> {
    let shortener =
        if generation == Generation::Old { "/ce/shortener" } else { "/ce/api/shortener" };
    if path.starts_with("/ce/api/compiler/alive/compile?options=") {
        let report = format!(
            "\n{}\ndefine i8 @src() {{\n}}\n=>\ndefine i8 @tgt() {{\n}}\n{}\n",
            "-".repeat(40),
            state.says
        );
        Some(compiled(generation, 0, &report, ""))
    } else if path == shortener {
        let mut link: Value = serde_json::from_str(body).ok()?;
        link["sessions"][0]["compilers"].as_array()?;
        if state.corrupts_links {
            link["sessions"][0]["source"] = "something else".into();
        }
        state.links.push(link);
        // The real host comes from a proxy's headers, and can be wrong.
        Some(
            json!({"url": format!("http://127.0.0.1:0/ce/z/-link{}", state.links.len() - 1)})
                .to_string(),
        )
    } else {
        Some(
            state
                .links
                .get(path.strip_prefix("/ce/api/shortlinkinfo/-link")?.parse::<usize>().ok()?)?
                .to_string(),
        )
    }
}

fn compiled(generation: Generation, code: i32, report: &str, stderr: &str) -> String {
    let source = if generation == Generation::Old {
        json!({"line": null, "file": null})
    } else {
        Value::Null
    };
    let lines = |text: &str| {
        text.lines().map(|line| json!({"text": line, "source": source})).collect::<Vec<_>>()
    };
    let mut reply = json!({"code": code, "asm": lines(report), "stdout": [], "stderr": lines(stderr), "okToCache": true});
    if generation == Generation::New {
        (reply["timedOut"], reply["truncated"]) =
            (stderr.starts_with("Killed").into(), false.into());
    }
    reply.to_string()
}

/// The path with its escapes decoded, whether JSON is accepted, and the body. None if TLS fails.
fn read_request(stream: &mut impl Read) -> Option<(String, bool, String)> {
    let mut bytes = Vec::new();
    loop {
        let mut chunk = [0; 4096];
        let read = stream.read(&mut chunk).ok()?;
        assert!(read > 0, "the client left in the middle of a request");
        bytes.extend(&chunk[..read]);
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut request = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(start) = request.parse(&bytes).unwrap() else { continue };
        let header = |name: &str| {
            request
                .headers
                .iter()
                .find(|header| header.name.eq_ignore_ascii_case(name))
                .map(|header| header.value)
        };
        let length = header("content-length")
            .map_or(0, |value| str::from_utf8(value).unwrap().parse().unwrap());
        if bytes.len() >= start + length {
            let path = percent_encoding::percent_decode_str(request.path.unwrap())
                .decode_utf8_lossy()
                .into_owned();
            return Some((
                path,
                header("accept") == Some(b"application/json"),
                String::from_utf8(bytes[start..].to_vec()).unwrap(),
            ));
        }
    }
}
