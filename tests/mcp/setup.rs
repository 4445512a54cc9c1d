//! What `videoarm-setup mcp` prints, and what the plugin carries, starts this server.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::sandbox;

#[test]
fn every_host_is_given_this_server_and_the_roots() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("my films")).unwrap();
    let server = fs::canonicalize(env!("CARGO_BIN_EXE_videoarm-mcp")).unwrap();
    let root = fs::canonicalize(sandbox.path("my films")).unwrap();
    let is_at =
        |word: &Value, path: &Path| fs::canonicalize(word.as_str().unwrap()).unwrap() == path;

    let reply = sandbox.json("videoarm-setup mcp --root 'my films' --json");
    let hosts = reply["hosts"].as_array().unwrap();
    let names = Vec::from_iter(hosts.iter().map(|host| host["name"].as_str().unwrap()));
    assert_eq!(
        names,
        [
            "Claude Code",
            "Claude Desktop",
            "Codex",
            "Cursor",
            "Gemini CLI"
        ]
    );
    let text = sandbox.text("videoarm-setup mcp --root 'my films'");
    for host in hosts {
        let entry = &host["config"]["mcpServers"]["videoarm"];
        let words = match host["command"].as_str() {
            Some(line) => {
                assert!(text.contains(line), "{text}");
                let words = shlex::split(line).unwrap().into_iter().map(Value::from);
                Vec::from_iter(words.filter(|word| word != "--"))
            }
            None => {
                assert!(text.contains(host["file"].as_str().unwrap()), "{text}");
                assert!(entry["env"]["PATH"].is_string(), "{host}");
                [
                    &[entry["command"].clone()],
                    &entry["args"].as_array().unwrap()[..],
                ]
                .concat()
            }
        };
        let [.., program, flag, folder] = &words[..] else {
            panic!("{host}");
        };
        assert!(
            is_at(program, &server) && flag == "--root" && is_at(folder, &root),
            "{host}"
        );
    }
    sandbox.error("videoarm-setup mcp --root none", "not_found");
}

#[test]
fn every_host_is_given_the_proxies_and_our_variables_and_no_secret_is_printed() {
    let sandbox = (sandbox().with("https_proxy", "http://127.0.0.1:1"))
        .with("http_proxy", "me:s3cret@127.0.0.1:1")
        .with("WHISPER_API_KEY", "s3cret")
        .with("VIDEOARM_CACHE_DIR", "my cache")
        .with("VIDEOARM_MEMORY", "task.json");
    let reply = sandbox.json("videoarm-setup mcp --json");
    for host in reply["hosts"].as_array().unwrap() {
        let text = host.to_string();
        for part in ["http://127.0.0.1:1", "http_proxy", "WHISPER_API_KEY"] {
            assert!(text.contains(part), "{text}");
        }
        assert!(
            text.contains(&format!("{}my cache", std::path::MAIN_SEPARATOR)),
            "{text}"
        );
        assert!(
            !text.contains("s3cret") && !text.contains("VIDEOARM_MEMORY"),
            "{text}"
        );
    }
}

#[test]
fn the_plugin_starts_the_server() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(".claude-plugin/marketplace.json");
    let marketplace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let servers = &marketplace["plugins"][0]["mcpServers"];
    assert_eq!(*servers, json!({"videoarm": {"command": "videoarm-mcp"}}));
}
