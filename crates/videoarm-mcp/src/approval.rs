//! Puts all of the server's reach into the open web behind one tool, for Codex.
//!
//! Codex asks the user before each call of a tool that is marked `openWorldHint`, and `codex exec`
//! cancels such a call. A tool that takes any URL has to be marked so, even when it is given a local
//! file. So for Codex the tools take only URLs that have passed `video_allow_url`, and that tool
//! alone needs approval.

use std::collections::HashSet;
use std::sync::Mutex;

use rmcp::RoleServer;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use rmcp::service::RequestContext;
use serde_json::json;
use videoarm_core::Source;
use videoarm_core::system::{Code, Context, Error, Result, lock, secrets};

pub(crate) const TOOL_NAME: &str = "video_allow_url";

/// Whether this client's URLs have to be approved first.
pub(crate) fn is_needed(request: &RequestContext<RoleServer>) -> bool {
    (request.client_info()).is_some_and(|client| client.name.to_lowercase().contains("codex"))
}

pub(crate) fn tool() -> model::Tool {
    let schema =
        json!({"type": "object", "properties": {"url": {"type": "string"}}, "required": ["url"]});
    let about =
        "Lets the other tools fetch this URL. Call it once for each URL; a file needs none.";
    let hints = ToolAnnotations::new().destructive(false).open_world(true);
    model::Tool::new(TOOL_NAME, about, model::object(schema)).with_annotations(hints)
}

/// The URLs that were approved since the server started.
#[derive(Default)]
pub(crate) struct ApprovedUrls(Mutex<HashSet<String>>);

impl ApprovedUrls {
    /// Runs the tool, and gives its reply.
    pub(crate) fn add(&self, ctx: &Context, arguments: &JsonObject) -> Result<String> {
        let given = arguments.get("url").and_then(|url| url.as_str());
        let source = given.map(|given| Source::parse(&secrets::reveal(ctx, given)?));
        match source.transpose()? {
            Some(source @ Source::Url(_)) => {
                lock(&self.0).insert(source.as_given());
                Ok(format!("allowed: {}", source.name()))
            }
            _ => Err(Error::usage(
                "url has to be an http(s) URL",
                "A file needs no approval.",
            )),
        }
    }

    pub(crate) fn check(&self, url: &str) -> Result<()> {
        if lock(&self.0).contains(url) {
            return Ok(());
        }
        Err(Error::new(
            Code::NotAllowed,
            "this URL has not been allowed yet",
            format!("Call {TOOL_NAME} with it as url, then repeat this call."),
        ))
    }
}
