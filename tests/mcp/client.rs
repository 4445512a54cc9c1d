//! A bare JSON-RPC client, which can also say what a well-made one never would.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::Sandbox;

pub const CURRENT: &str = "2026-07-28";
/// The last revision with `initialize`.
pub const EARLIER: &str = "2025-11-25";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    pub server: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    revision: &'static str,
    name: &'static str,
    last_id: u64,
    responses: BTreeMap<u64, Value>,
    pub notifications: Vec<Value>,
    /// The result of `initialize` or `server/discover`.
    pub greeting: Value,
    /// The answer to `roots/list`; null for a client without roots.
    pub roots: Value,
}

/// A tool's result.
pub struct Reply(pub Value);

impl Client {
    pub fn start(sandbox: &Sandbox, flags: &str) -> Self {
        Self::start_as(sandbox, flags, EARLIER, Value::Null)
    }

    pub fn start_as(sandbox: &Sandbox, flags: &str, revision: &'static str, roots: Value) -> Self {
        Self::start_named(sandbox, flags, revision, roots, "test")
    }

    pub fn start_named(
        sandbox: &Sandbox,
        flags: &str,
        revision: &'static str,
        roots: Value,
        name: &'static str,
    ) -> Self {
        let mut command = sandbox.command(&format!("videoarm-mcp {flags}"));
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let stdout = BufReader::new(server.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || stdout.lines().try_for_each(|l| sender.send(l.unwrap())));
        let mut client = Self {
            stdin: server.stdin.take(),
            server,
            lines,
            revision,
            name,
            last_id: 0,
            responses: BTreeMap::new(),
            notifications: Vec::new(),
            greeting: Value::Null,
            roots,
        };
        client.greeting = client.greet()["result"].take();
        client
    }

    fn greet(&mut self) -> Value {
        if self.revision == CURRENT {
            return self.request("server/discover", json!({}));
        }
        let params = json!({
            "protocolVersion": self.revision,
            "capabilities": self.capabilities(),
            "clientInfo": {"name": self.name, "version": "1"},
        });
        let response = self.request("initialize", params);
        self.notify("notifications/initialized", json!({}));
        response
    }

    fn capabilities(&self) -> Value {
        match self.roots.is_null() {
            true => json!({}),
            false => json!({"roots": {}}),
        }
    }

    pub fn write_line(&mut self, line: impl std::fmt::Display) {
        let line = format!("{line}\n");
        let stdin = self.stdin.as_mut().unwrap();
        stdin.write_all(line.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Gives the request's id, which is also its progress token.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        params["_meta"] = json!({"progressToken": id});
        if self.revision == CURRENT {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = CURRENT.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] =
                json!({"name": self.name, "version": "1"});
        }
        self.write_line(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        id
    }

    /// Takes in the next line, which has to be protocol.
    pub fn receive(&mut self) {
        let line = self.lines.recv_timeout(PATIENCE).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line}"));
        assert_eq!(message["jsonrpc"], "2.0", "{line}");
        match (message["method"].as_str(), message["id"].as_u64()) {
            (Some("roots/list"), _) => {
                let id = &message["id"];
                let answer = match self.roots.get("error") {
                    Some(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
                    None => json!({"jsonrpc": "2.0", "id": id, "result": self.roots}),
                };
                self.write_line(answer);
            }
            (None, Some(id)) => drop(self.responses.insert(id, message)),
            _ => self.notifications.push(message),
        }
    }

    pub fn response(&mut self, id: u64) -> Value {
        while !self.responses.contains_key(&id) {
            self.receive();
        }
        self.responses.remove(&id).unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    #[cfg(target_os = "linux")]
    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// Of a call that must succeed.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub fn reply(&mut self, id: u64) -> Reply {
        let response = self.response(id);
        assert_eq!(response["result"]["isError"], false, "{response}");
        Reply(response["result"].clone())
    }

    fn result(&mut self, tool: &str, arguments: &Value) -> Reply {
        let mut params = json!({"name": tool, "arguments": arguments});
        let mut result = self.request("tools/call", params.clone())["result"].take();
        if let Some(asked) = result["inputRequests"].as_object() {
            let (key, request) = asked.iter().next().unwrap();
            assert_eq!(request["method"], "roots/list");
            params["inputResponses"] = json!({key: self.roots});
            result = self.request("tools/call", params)["result"].take();
        }
        Reply(result)
    }

    /// A call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let reply = self.result(tool, &arguments);
        assert_eq!(reply.0["isError"], false, "{tool} {arguments}: {}", reply.0);
        assert_eq!(reply.0.get("structuredContent"), None);
        reply
    }

    /// The text of a call that must fail with `code`.
    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value, code: &str) -> String {
        let reply = self.result(tool, &arguments);
        assert_eq!(reply.0["isError"], true, "{tool} {arguments}: {}", reply.0);
        let text = reply.text();
        assert!(
            text.starts_with(&format!("error ({code}): ")),
            "{arguments}: {text}"
        );
        assert!(text.contains("\nhint: "), "{text}");
        text.to_owned()
    }

    /// Makes the call that `reply` offers after `label`.
    #[track_caller]
    pub fn follow(&mut self, reply: &Reply, label: &str) -> Reply {
        let (tool, arguments) = reply.after(label).split_once(' ').unwrap();
        self.call(tool, serde_json::from_str(arguments).unwrap())
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _already_gone = self.server.kill();
        self.server.wait().unwrap();
    }
}

impl Reply {
    pub fn text(&self) -> &str {
        self.0["content"][0]["text"].as_str().unwrap()
    }

    /// The rest of the line after `label: `.
    #[track_caller]
    pub fn after(&self, label: &str) -> &str {
        let found = self.text().split_once(&format!("{label}: "));
        let (_, rest) = found.unwrap_or_else(|| panic!("no {label} in {}", self.text()));
        rest.lines().next().unwrap()
    }

    /// Each with the line before it.
    pub fn images(&self) -> Vec<(String, Vec<u8>)> {
        let blocks = &self.0["content"].as_array().unwrap()[1..];
        let image = |pair: &[Value]| {
            let data = pair[1]["data"].as_str().unwrap();
            let bytes = base64::prelude::BASE64_STANDARD.decode(data).unwrap();
            let format = image::guess_format(&bytes).unwrap();
            assert_eq!(pair[1]["mimeType"], format.to_mime_type());
            (pair[0]["text"].as_str().unwrap().to_owned(), bytes)
        };
        blocks.chunks(2).map(image).collect()
    }
}
