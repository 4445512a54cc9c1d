//! A stand-in for an endpoint. It is quick, and hears each burst of sound as a word at its time.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::Response;

use super::speak;
use crate::support::Sandbox;
use crate::support::server::{Server, header};

pub const KEY: &str = "sk-test-0123456789";

/// A request's form fields, and its audio's `seconds` and `hash`.
pub type Form = HashMap<String, String>;

pub struct Endpoint {
    server: Server,
    forms: Arc<Mutex<Vec<Form>>>,
}

impl Endpoint {
    /// Follows OpenAI's documentation. `refuse` may answer a numbered request with an error.
    pub fn start(
        refuse: impl Fn(usize, &Form) -> Option<(u16, String)> + Send + Sync + 'static,
    ) -> Self {
        let forms = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&forms);
        let server = Server::start(move |mut request| {
            let value = |name| {
                let mut headers = request.headers().iter();
                headers
                    .find(|header| header.field.equiv(name))
                    .unwrap()
                    .value
                    .to_string()
            };
            assert_eq!(
                (request.method().as_str(), request.url()),
                ("POST", "/v1/audio/transcriptions")
            );
            assert_eq!(value("Authorization"), format!("Bearer {KEY}"));
            let boundary = value("Content-Type").replace("multipart/form-data; boundary=", "--");
            let mut body = Vec::new();
            request.as_reader().read_to_end(&mut body).unwrap();
            assert!(body.len() < 25_000_000);
            let (form, samples) = read_form(&body, &boundary);
            let number = {
                let mut forms = seen.lock().unwrap();
                forms.push(form.clone());
                forms.len()
            };
            let (status, reply) = match refuse(number, &form) {
                Some((status, message)) => (status, json!({"error": {"message": message}})),
                None if form["response_format"] == "json" => (200, json!({"text": "word"})),
                None if form["response_format"] == "diarized_json" => {
                    let mut segments = bursts(&samples);
                    for (segment, name) in segments.iter_mut().zip(["A", "B"].iter().cycle()) {
                        segment["speaker"] = json!(name);
                    }
                    (200, json!({"text": "", "segments": segments}))
                }
                None => (
                    200,
                    json!({"text": "", "language": "english", "segments": bursts(&samples)}),
                ),
            };
            let response = Response::from_string(reply.to_string()).with_status_code(status);
            let _client_left = request.respond(response.with_header(header("Retry-After", "0")));
        });
        Self { server, forms }
    }

    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::default().with("WHISPER_API_KEY", KEY);
        sandbox.with("WHISPER_BASE_URL", self.server.url("v1/"))
    }

    pub fn forms(&self) -> Vec<Form> {
        self.forms.lock().unwrap().clone()
    }
}

fn read_form(body: &[u8], boundary: &str) -> (Form, Vec<i16>) {
    let wav = body.windows(4).position(|bytes| bytes == b"RIFF").unwrap();
    let length = u32::from_le_bytes(body[wav + 40..][..4].try_into().unwrap()) as usize;
    let (data, ending) = body[wav + 44..].split_at(length);
    assert_eq!(ending, format!("\r\n{boundary}--\r\n").as_bytes());
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(data);
    let mut form = Form::from([
        ("seconds".to_owned(), (length / 32_000).to_string()),
        ("hash".to_owned(), hash.to_string()),
    ]);
    for part in std::str::from_utf8(&body[..wav])
        .unwrap()
        .split(boundary)
        .skip(1)
    {
        let (head, value) = part.split_once("\r\n\r\n").unwrap();
        form.insert(
            head.split('"').nth(1).unwrap().to_owned(),
            value.trim_end().to_owned(),
        );
    }
    (
        form,
        data.as_chunks()
            .0
            .iter()
            .map(|&bytes| i16::from_le_bytes(bytes))
            .collect(),
    )
}

/// One segment for each sound that follows half a second of silence.
fn bursts(samples: &[i16]) -> Vec<Value> {
    let loud: Vec<_> = (0..samples.len())
        .filter(|&at| samples[at].unsigned_abs() > 1500)
        .collect();
    let segment = |burst: &[usize]| json!({"start": burst[0] as f64 / 16e3, "end": burst[burst.len() - 1] as f64 / 16e3, "text": " word"});
    loud.chunk_by(|a, b| b - a < 8000).map(segment).collect()
}

/// `talk.wav`, with a word every four seconds from 1 s on. Gives their times.
pub fn talk(sandbox: &Sandbox, seconds: u32) -> Vec<f64> {
    speak(sandbox, "word", 4.0, &[(1.0, "other")]);
    sandbox.ffmpeg(&format!(
        "-stream_loop -1 -i word.wav -t {seconds} talk.wav"
    ));
    (1..seconds).step_by(4).map(f64::from).collect()
}
