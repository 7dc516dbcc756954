//! The MCP server, over standard input and output or over HTTP.

mod cancellation;
mod http;
mod inputs;
mod progress;
mod schema;
mod stdio;
mod tools;

use crate::args;
use crate::check::Checker;
use crate::{Result, failure};
use axum::http::request::Parts;
use cancellation::Cancelled;
use lockstep_check::Verdict;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use tools::{Client, Tools};

const INSTRUCTIONS: &str = "Lockstep checks that an LLVM IR transformation is correct, on this machine. \
    `correct` with a `bound` holds only up to that many loop iterations, so do not call it proved; \
    `unknown` is no evidence either way. Ask the user before sending their code to Alive2's public site.";

pub fn serve(checker: Checker, arguments: &args::Server) -> Result<Verdict> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failure)?;
    let served = runtime.block_on(async {
        match &arguments.http {
            Some(address) => http::serve(Tools { checker, client: Client::Http }, address, &arguments.allow_origin).await,
            None => {
                eprintln!("lockstep: serving MCP on standard input and output; see `lockstep --help` for the other commands");
                let service = Tools { checker, client: Client::Stdio }.serve(stdio::Stdio::open()).await;
                service.map_err(failure)?.waiting().await.map(drop).map_err(failure)
            }
        }
    });
    runtime.shutdown_background();
    served.map(|()| Verdict::Correct)
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("lockstep", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(schema::tools(self.client)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let Some(tool) =
            schema::tools(Client::Stdio).into_iter().find(|tool| tool.name == request.name)
        else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool named {}", request.name),
                None,
            ));
        };
        let mut tools = self.clone();
        let from_http = context.extensions.get().and_then(|http: &Parts| http.extensions.get());
        let Cancelled(cancelled) = from_http.cloned().unwrap_or_default();
        tools.checker.cancelled = cancelled.clone();
        let _cancel = CancelOnDrop(cancelled);
        let (sender, events) = tokio::sync::mpsc::unbounded_channel();
        let work = tokio::task::spawn_blocking(move || {
            tools.call(&tool, request.arguments.unwrap_or_default(), sender)
        });
        let work = async {
            if let Some(token) = context.meta.get_progress_token() {
                progress::report(events, &context.peer, token).await;
            }
            work.await
        };
        let result = match context.ct.run_until_cancelled(work).await {
            Some(Ok(Ok(value))) => CallToolResult::structured(value),
            Some(Ok(Err(failure))) => {
                CallToolResult::error(vec![ContentBlock::text(failure.to_string())])
            }
            Some(Err(panic)) => return Err(ErrorData::internal_error(panic.to_string(), None)),
            None => CallToolResult::error(vec![ContentBlock::text("cancelled")]),
        };
        Ok(result.into())
    }
}

/// Stops the solvers when a call ends in any way, as when its client cancels it or goes.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
