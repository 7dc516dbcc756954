//! Messages as lines of standard input and output. The SDK's own transport drops a line that it cannot parse, and refuses a long one.

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorData, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use std::io::{BufRead, Write};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

pub struct Stdio(UnboundedReceiver<ClientJsonRpcMessage>);

impl Stdio {
    pub fn open() -> Self {
        let (sender, messages) = unbounded_channel();
        std::thread::spawn(move || {
            for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
                let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
                match serde_json::from_slice(line) {
                    Ok(message) => drop(sender.send(message)),
                    Err(error) => drop(complaint(line, &error).as_ref().map(write_line)),
                }
            }
        });
        Self(messages)
    }
}

/// None for a blank line, a notification or a reply, none of which may be answered.
fn complaint(line: &[u8], fault: &serde_json::Error) -> Option<Value> {
    let (id, error) = match serde_json::from_slice::<Value>(line) {
        _ if line.is_empty() => return None,
        Err(error) => {
            (Value::Null, ErrorData::parse_error(format!("this line is not JSON: {error}"), None))
        }
        Ok(json) if json["id"].is_null() && json["method"].is_string() => return None,
        Ok(json) if json.get("result").or(json.get("error")).is_some() => return None,
        Ok(json) => {
            let message = format!("this is not a JSON-RPC 2.0 request: {fault}");
            (json["id"].clone(), ErrorData::invalid_request(message, None))
        }
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

fn write_line(message: &impl serde::Serialize) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut out = std::io::stdout().lock();
    out.write_all(&line).and_then(|()| out.flush())
}

impl Transport<RoleServer> for Stdio {
    type Error = std::io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
