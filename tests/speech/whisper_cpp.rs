//! whisper.cpp's real server as the endpoint. `VIDEOARM_TEST_WHISPER_SERVER` names the program.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::json;
use videoarm_testkit::skip;

use super::each;
use crate::support::server::Server;
use crate::support::{Sandbox, public_media, quoted};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _has_ended_already = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn german_is_not_translated() {
    let Some(program) = std::env::var_os("VIDEOARM_TEST_WHISPER_SERVER") else {
        return skip("VIDEOARM_TEST_WHISPER_SERVER names no whisper-server");
    };
    let Some(german) = public_media("speech/de_leopard.wav") else {
        return;
    };
    let sandbox = Sandbox::default();
    let model = sandbox.json("videoarm-setup model base --json")["path"].clone();
    let address = (TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr())).unwrap();
    let mut server = Command::new(program);
    server
        .args(["--model", model.as_str().unwrap(), "--host", "127.0.0.1"])
        .args(["--port", &address.port().to_string(), "--threads", "1"])
        // These only save time: 8 s of sound in place of 30, and no second detection.
        .args(["--audio-ctx", "400", "--no-language-probabilities"])
        .arg("--no-flash-attn")
        // Away from its usual path, only its header tells what it is.
        .args(["--inference-path", "/v1/audio/transcriptions"])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut server = Running(server.spawn().unwrap());
    while TcpStream::connect(address).is_err() {
        assert_eq!(server.0.try_wait().unwrap(), None, "the server has ended");
        std::thread::sleep(Duration::from_millis(50));
    }

    let sandbox = sandbox.with("WHISPER_BASE_URL", format!("http://{address}/v1"));
    let reply = sandbox.json(&format!("videoarm-audio --budget 0 {}", quoted(&german)));
    assert_eq!(
        json!([reply["backend"], each(&reply, "language")[0]]),
        json!(["api", "de"])
    );
    assert!(reply["transcript"].to_string().contains("Raum"), "{reply}");
}

#[test]
fn behind_a_proxy_it_is_known_by_its_path_and_asked_not_to_translate() {
    let sandbox = Sandbox::default();
    super::speak(&sandbox, "talk", 3.0, &[(0.5, "Good morning to you")]);
    let proxy = Server::start(|mut request| {
        let mut form = Vec::new();
        request.as_reader().read_to_end(&mut form).unwrap();
        let detects = String::from_utf8_lossy(&form).contains("\"language\"\r\n\r\nauto");
        let text = if detects {
            "Guten Morgen"
        } else {
            "Good morning"
        };
        let segment = json!({"start": 0.0, "end": 1.0, "text": text});
        let reply = json!({"text": text, "segments": [segment]});
        let _ = request.respond(tiny_http::Response::from_string(reply.to_string()));
    });
    let sandbox = sandbox.with("WHISPER_BASE_URL", proxy.url("inference"));
    let reply = sandbox.json("videoarm-audio talk.wav");
    assert_eq!(reply["transcript"], "Guten Morgen");
}
