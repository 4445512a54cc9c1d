//! Asks the client which folders it has opened, in the way of its protocol revision.
//!
//! It is asked on every call, since the current revision has no notice of a change.

// Revision 2026-07-28 deprecates roots, and hosts still send them.
#![expect(deprecated)]

use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult,
    ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde::Deserialize;
use url::Url;

const KEY: &str = "roots";
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) enum ClientRoots {
    /// The real paths of those that exist. Empty also for a client that has none or fails to answer.
    Named(Vec<PathBuf>),
    /// Give this as the result, and the client repeats the call with its roots.
    Ask(InputRequiredResult),
}

pub(crate) async fn of(
    call: &CallToolRequestParams,
    request: &RequestContext<RoleServer>,
) -> ClientRoots {
    let capabilities = request.client_capabilities();
    if capabilities.is_none_or(|capabilities| capabilities.roots.is_none()) {
        return ClientRoots::Named(Vec::new());
    }
    // Revisions are dates.
    let is_current = |one: ProtocolVersion| one.as_str() >= ProtocolVersion::V_2026_07_28.as_str();
    let listed = if request.protocol_version().is_some_and(is_current) {
        let Some(responses) = &call.input_responses else {
            let ask = InputRequest::ListRoots(ListRootsRequest::default());
            let requests = [(KEY.to_owned(), ask)].into();
            return ClientRoots::Ask(InputRequiredResult::from_input_requests(requests));
        };
        (responses.get(KEY)).and_then(|answer| ListRootsResult::deserialize(answer).ok())
    } else {
        let answer = tokio::time::timeout(PATIENCE, request.peer.list_roots()).await;
        answer.ok().and_then(Result::ok)
    };
    let roots = listed.into_iter().flat_map(|listed| listed.roots);
    ClientRoots::Named(roots.filter_map(|root| real_path(&root.uri)).collect())
}

/// A root may also be one file. Cursor sends a bare path, on Windows as in `/c:/work`.
fn real_path(uri: &str) -> Option<PathBuf> {
    let from_url = |text: &str| {
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "file")?;
        url.to_file_path().ok()
    };
    let bare = Some(PathBuf::from(uri)).filter(|path| path.is_absolute());
    // Some hosts put a path after `file://` without escaping it.
    let unescaped = uri
        .strip_prefix("file://")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let rooted = from_url(&format!("file://{uri}")).filter(|_| uri.starts_with('/'));
    let mut readings = [bare, unescaped, from_url(uri), rooted]
        .into_iter()
        .flatten();
    readings.find_map(|path| dunce::canonicalize(path).ok())
}
