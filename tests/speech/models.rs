//! Fetching and converting, with a hub on loopback and a model of Whisper's form but 7 MB in size.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tiny_http::{Request, Response};
use videoarm_core::system::files::sha256;

use super::{assert_warns, speak, write};
use crate::support::Sandbox;
use crate::support::server::{Server, header};

const WEIGHTS: &str = "model.safetensors";
const HEAR: &str = "videoarm-audio talk.wav --model lab/little";

static FILES: LazyLock<HashMap<&str, Vec<u8>>> = LazyLock::new(|| {
    let config = json!({
        "d_model": 64, "encoder_attention_heads": 1, "decoder_attention_heads": 1, "encoder_layers": 1,
        "decoder_layers": 1, "max_source_positions": 1500, "max_target_positions": 448, "num_mel_bins": 80,
        // A fine-tune with tokens of its own.
        "vocab_size": 51_870,
    });
    let vocabulary: HashMap<_, _> = (0..50_258).map(|id| (format!("Ġw{id}"), id)).collect();
    HashMap::from([
        ("config.json", config.to_string().into_bytes()),
        (
            "tokenizer.json",
            json!({"model": {"vocab": vocabulary}})
                .to_string()
                .into_bytes(),
        ),
        (WEIGHTS, safetensors(&tensors())),
    ])
});
static DIGEST: LazyLock<String> = LazyLock::new(|| sha256(&FILES[WEIGHTS]));

fn tensors() -> Vec<(String, Vec<usize>)> {
    let mut layers = vec![
        ("encoder.conv1".to_owned(), vec![64, 80, 3]),
        ("encoder.conv2".to_owned(), vec![64, 64, 3]),
    ];
    for (side, attentions) in [
        ("encoder", &["self_attn"][..]),
        ("decoder", &["self_attn", "encoder_attn"]),
    ] {
        layers.push((format!("{side}.layer_norm"), vec![64]));
        let mut add = |name: &str, sizes: &[usize]| {
            layers.push((format!("{side}.layers.0.{name}"), sizes.to_vec()))
        };
        add("final_layer_norm", &[64]);
        add("fc1", &[256, 64]);
        add("fc2", &[64, 256]);
        for attention in attentions {
            add(&format!("{attention}_layer_norm"), &[64]);
            for part in ["q", "k", "v", "out"] {
                add(&format!("{attention}.{part}_proj"), &[64, 64]);
            }
        }
    }
    let mut tensors = Vec::new();
    for (name, sizes) in layers {
        tensors.extend([
            (format!("{name}.bias"), vec![sizes[0]]),
            (format!("{name}.weight"), sizes),
        ]);
    }
    for (name, rows) in [
        ("encoder.embed_positions", 1500),
        ("decoder.embed_positions", 448),
        ("decoder.embed_tokens", 51_870),
    ] {
        tensors.push((format!("{name}.weight"), vec![rows, 64]));
    }
    tensors
}

fn safetensors(tensors: &[(String, Vec<usize>)]) -> Vec<u8> {
    let (mut header, mut length) = (json!({}), 0);
    for (name, sizes) in tensors {
        let end = length + 2 * sizes.iter().product::<usize>();
        header[format!("model.{name}")] =
            json!({"dtype": "BF16", "shape": sizes, "data_offsets": [length, end]});
        length = end;
    }
    let header = header.to_string().into_bytes();
    [
        &(header.len() as u64).to_le_bytes()[..],
        &header,
        &vec![0x3c; length],
    ]
    .concat()
}

/// How the storage server sends the weights.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Sound,
    Damaged,
    /// A megabyte, then a pause, and so on.
    Slow,
    SlowWithoutRanges,
}

struct Hub {
    server: Server,
    _storage: Server,
    /// Where each request for the weights asked to start.
    offsets: Arc<Mutex<Vec<usize>>>,
}

fn header_of(request: &Request, name: &'static str) -> Option<String> {
    let header = request
        .headers()
        .iter()
        .find(|header| header.field.equiv(name))?;
    Some(header.value.to_string())
}

impl Hub {
    /// Like the real one, it states the weights' hash and redirects to storage elsewhere.
    fn start(manner: Manner) -> Self {
        let offsets = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&offsets);
        let storage = Server::start(move |request| {
            assert_eq!(header_of(&request, "Authorization"), None);
            let range =
                header_of(&request, "Range").filter(|_| manner != Manner::SlowWithoutRanges);
            let from = range.map_or(0, |range| {
                range["bytes=".len()..range.len() - 1].parse().unwrap()
            });
            seen.lock().unwrap().push(from);
            let _client_left = send_weights(request, from, manner);
        });
        let location = storage.url("blob");
        let server = Server::start(move |request| {
            let may_read =
                header_of(&request, "Authorization").as_deref() == Some("Bearer hf_token");
            let name = request.url().strip_prefix("/lab/little/resolve/main/");
            let empty = |status: u16| Response::from_data([]).with_status_code(status);
            let response = match name {
                _ if !may_read => empty(401),
                Some(WEIGHTS) => empty(302)
                    .with_header(header("Location", &location))
                    .with_header(header("X-Linked-ETag", &format!("\"{}\"", *DIGEST))),
                Some(name) if FILES.contains_key(name) => Response::from_data(FILES[name].clone()),
                _ => empty(404),
            };
            let _client_left = request.respond(response);
        });
        Self {
            server,
            _storage: storage,
            offsets,
        }
    }

    fn sandbox(&self) -> Sandbox {
        sandbox()
            .with("HF_ENDPOINT", self.server.url(""))
            .with("HF_TOKEN", "hf_token")
    }

    fn offsets(&self) -> Vec<usize> {
        self.offsets.lock().unwrap().clone()
    }
}

fn send_weights(request: Request, from: usize, manner: Manner) -> std::io::Result<()> {
    let mut weights = FILES[WEIGHTS].clone();
    weights[1 << 20] ^= u8::from(manner == Manner::Damaged);
    let (total, mut writer) = (weights.len(), request.into_writer());
    let status = match from {
        0 => "200 OK".to_owned(),
        _ if from == total => {
            return write!(writer, "HTTP/1.1 416 No\r\nContent-Length: 0\r\n\r\n")
                .and(writer.flush());
        }
        _ => format!(
            "206 Partial Content\r\nContent-Range: bytes {from}-{}/{total}",
            total - 1
        ),
    };
    write!(
        writer,
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n",
        total - from
    )?;
    for piece in weights[from..].chunks(1 << 20) {
        writer.write_all(piece).and(writer.flush())?;
        if matches!(manner, Manner::Slow | Manner::SlowWithoutRanges) {
            std::thread::sleep(Duration::from_millis(300));
        }
    }
    Ok(())
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    speak(&sandbox, "talk", 2.0, &[(0.0, "Good morning everyone.")]);
    let models = sandbox.path("models");
    sandbox.with("VIDEOARM_MODEL_DIR", models)
}

fn converted(sandbox: &Sandbox) -> PathBuf {
    sandbox.path("models/lab--little/model.ggml")
}

fn assert_heard(reply: &Value) {
    assert_eq!(
        json!([reply["backend"], reply["complete"]]),
        json!(["whisper", true]),
        "{reply}"
    );
}

#[test]
fn first_runs_at_once_share_one_download_and_a_damaged_copy_is_replaced() {
    let hub = Hub::start(Manner::Sound);
    let sandbox = &hub.sandbox();
    std::thread::scope(|scope| {
        for prompt in ["a", "b", "c"] {
            scope.spawn(move || assert_heard(&sandbox.json(&format!("{HEAR} --prompt {prompt}"))));
        }
    });
    assert_eq!(hub.offsets(), [0]);

    let sound = std::fs::read(converted(sandbox)).unwrap();
    let mut damaged = sound.clone();
    damaged[sound.len() / 2] ^= 1;
    std::fs::write(converted(sandbox), damaged).unwrap();
    assert_warns(&sandbox.json(HEAR), "was damaged");
    assert!(std::fs::read(converted(sandbox)).unwrap() == sound);
}

#[test]
fn a_download_goes_on_where_the_budget_stopped_it() {
    for manner in [Manner::Slow, Manner::SlowWithoutRanges] {
        let hub = Hub::start(manner);
        let sandbox = hub.sandbox();
        sandbox.json("videoarm-info talk.wav");
        let replies = sandbox.follow(&format!("{HEAR} --budget 0.001"));
        assert_eq!(replies[0]["incomplete_reason"], "budget");
        assert_heard(replies.last().unwrap());
        let offsets = hub.offsets();
        assert!(
            offsets.len() > 1 && (manner != Manner::Slow || offsets.is_sorted_by(|a, b| a < b)),
            "{offsets:?}"
        );
    }
}

#[test]
fn a_download_that_fails_leaves_no_model() {
    let hub = Hub::start(Manner::Damaged);
    let sandbox = hub.sandbox();
    sandbox.error(HEAR, "bad_model");
    sandbox.error(
        "videoarm-audio talk.wav --model lab/absent",
        "model_not_found",
    );
    let sandbox = sandbox.with("HF_TOKEN", "");
    assert!(
        sandbox.error(HEAR, "model_not_found")["hint"]
            .to_string()
            .contains("HF_TOKEN")
    );

    let broken = Server::start(|request| drop(request.respond(Response::empty(502))));
    let sandbox = sandbox.with("HF_ENDPOINT", broken.url(""));
    sandbox.error(HEAR, "network");
    assert!(!converted(&sandbox).exists());
}

#[test]
fn the_hubs_own_token_file_cache_and_offline_switch_are_honoured() {
    let hub = Hub::start(Manner::Sound);
    let setup = "videoarm-setup model lab/little";
    let sandbox = hub
        .sandbox()
        .with("HF_TOKEN", "")
        .with("HF_HUB_OFFLINE", "YES");
    let cached = sandbox.path("hub-home/hub/models--lab--little");
    for folder in ["refs", "blobs", "snapshots/abc"] {
        std::fs::create_dir_all(cached.join(folder)).unwrap();
    }
    write(&sandbox, "hub-home/token", "hf_token\n");
    let error = sandbox.error(setup, "model_not_found");
    assert!(
        error["message"].to_string().contains("HF_HUB_OFFLINE"),
        "{error}"
    );

    std::fs::write(cached.join("refs/main"), "abc").unwrap();
    for (name, bytes) in FILES.iter() {
        std::fs::write(cached.join("snapshots/abc").join(name), bytes).unwrap();
    }
    sandbox.text(setup);
    sandbox.text("videoarm-clean --models");
    let weights = cached.join("snapshots/abc").join(WEIGHTS);
    assert!(std::fs::read(&weights).unwrap() == FILES[WEIGHTS] && hub.offsets().is_empty());

    // Damaged or absent there, the weights come from the hub.
    std::fs::remove_file(&weights).unwrap();
    std::fs::write(cached.join("blobs").join(&*DIGEST), "damaged").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(format!("../../blobs/{}", *DIGEST), &weights).unwrap();
    sandbox.with("HF_HUB_OFFLINE", "0").text(setup);
    assert_eq!(hub.offsets(), [0]);
}

#[test]
fn a_pause_that_the_hub_asks_for_is_kept_and_an_expired_login_bars_nothing() {
    let reopens = Mutex::new(None);
    let hub = Server::start(move |request| {
        let empty = |status: u16| Response::from_data([]).with_status_code(status);
        let wait = |name, value| empty(429).with_header(header(name, value));
        let reopens =
            *(reopens.lock().unwrap()).get_or_insert(Instant::now() + Duration::from_secs(2));
        let response = match request.url().split_once("/resolve/main/").unwrap() {
            ("/lab/dated", _) => wait("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"),
            ("/lab/limited", _) => wait("RateLimit", r#""resolvers";r=0;t=200"#),
            _ if Instant::now() < reopens => wait("Retry-After", "2"),
            _ if header_of(&request, "Authorization").is_some() => empty(401),
            (_, name) => FILES
                .get(name)
                .map_or(empty(404), |bytes| Response::from_data(bytes.clone())),
        };
        let _client_left = request.respond(response);
    });
    let sandbox = sandbox()
        .with("HF_ENDPOINT", hub.url(""))
        .with("HF_TOKEN", "");
    write(&sandbox, "token", "expired");
    let sandbox = sandbox.with("HF_TOKEN_PATH", "token");
    sandbox.text("videoarm-setup model lab/little");
    for (line, said) in [
        ("videoarm-setup model lab/dated", "asks for a pause"),
        (
            "videoarm-audio talk.wav --model lab/limited",
            "a pause of 200s",
        ),
    ] {
        let error = sandbox.error(line, "network");
        assert!(error["message"].to_string().contains(said), "{error}");
    }
}

#[test]
fn relative_redirects_are_followed_and_keep_the_token_on_the_hub() {
    let mirror = Server::start(|request| {
        let url = request.url().to_owned();
        let (folder, name) = url.split('?').next().unwrap().rsplit_once('/').unwrap();
        let empty = |status: u16| Response::from_data([]).with_status_code(status);
        let go_to = |location: String| empty(307).with_header(header("Location", &location));
        let response = match folder {
            _ if header_of(&request, "Authorization").is_none() => empty(401),
            _ if !FILES.contains_key(name) => empty(404),
            "/hub/lab/little/resolve/main" => go_to(format!("../../raw/{name}")),
            "/hub/lab/little/raw" => go_to(format!("blobs/{name}")),
            "/hub/lab/little/raw/blobs" if !url.contains('?') => go_to("?signed".into()),
            "/hub/lab/little/raw/blobs" => go_to(format!(
                "//{}/a/{name}",
                header_of(&request, "Host").unwrap()
            )),
            "/a" => go_to(format!("/b/{name}")),
            "/b" => Response::from_data(FILES[name].clone()),
            "/hub/lab/circle/resolve/main" => go_to(name.into()),
            _ => empty(404),
        };
        let _client_left = request.respond(response);
    });
    let sandbox = Sandbox::default();
    let models = sandbox.path("models");
    let sandbox = (sandbox.with("VIDEOARM_MODEL_DIR", models))
        .with("HF_ENDPOINT", mirror.url("hub/"))
        .with("HF_TOKEN", "hf_token");
    sandbox.text("videoarm-setup model lab/little");
    assert!(converted(&sandbox).exists());
    let error = sandbox.error("videoarm-setup model lab/circle", "network");
    assert!(
        error["message"].to_string().contains("redirects more than"),
        "{error}"
    );
}

#[test]
fn the_hub_is_reached_through_a_proxy_where_one_is_set() {
    let hub = Hub::start(Manner::Sound);
    let asked = Arc::new(Mutex::new(String::new()));
    let seen = Arc::clone(&asked);
    let proxy = Server::start(move |request| {
        *seen.lock().unwrap() = request.url().to_owned();
        let _client_left = request.respond(Response::empty(502));
    });
    let sandbox = hub.sandbox().with("NO_PROXY", "").with("no_proxy", "");
    sandbox
        .with("ALL_PROXY", proxy.url(""))
        .error(HEAR, "network");
    let asked = asked.lock().unwrap();
    assert!(
        !asked.is_empty()
            && hub
                .server
                .url("lab/little/resolve/main/config.json")
                .contains(asked.as_str()),
        "{asked}"
    );
}

#[test]
fn kills_at_any_moment_of_a_first_run_leave_the_same_model_in_the_end() {
    let hub = Hub::start(Manner::Sound);
    let sandbox = hub.sandbox();
    let started = std::time::Instant::now();
    sandbox.json(HEAR);
    let (whole_run, expected) = (
        started.elapsed(),
        std::fs::read(converted(&sandbox)).unwrap(),
    );
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..3 {
        std::fs::remove_dir_all(sandbox.path("models")).unwrap();
        let line = format!("{HEAR} --prompt {round}");
        for _ in 0..6 {
            let mut child = sandbox
                .command(&line)
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(whole_run.mul_f64(random.f64() * 0.4));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        assert_heard(&sandbox.json(&line));
        assert!(std::fs::read(converted(&sandbox)).unwrap() == expected);
    }
}

#[test]
fn a_folder_in_shards_and_a_ggml_file_work_without_the_hub() {
    let sandbox = sandbox();
    std::fs::create_dir(sandbox.path("mine")).unwrap();
    for name in ["config.json", "tokenizer.json"] {
        write(&sandbox, &format!("mine/{name}"), &FILES[name]);
    }
    let line = "videoarm-audio talk.wav --model mine";
    sandbox.error(line, "bad_model");
    let tensors = tensors();
    write(
        &sandbox,
        "mine/model.safetensors.index.json",
        r#"{"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}"#,
    );
    write(&sandbox, "mine/1.safetensors", safetensors(&tensors[..9]));
    write(&sandbox, "mine/2.safetensors", safetensors(&tensors[10..]));
    assert!(
        sandbox.error(line, "bad_model")["message"]
            .to_string()
            .contains("it lacks")
    );
    write(
        &sandbox,
        "mine/2.safetensors",
        &safetensors(&tensors[9..])[..100_000],
    );
    assert!(
        sandbox.error(line, "bad_model")["message"]
            .to_string()
            .contains("cut off")
    );
    write(&sandbox, "mine/2.safetensors", safetensors(&tensors[9..]));
    assert_heard(&sandbox.json(line));

    let mut entries = std::fs::read_dir(sandbox.path("models")).unwrap();
    let ggml = entries
        .find_map(|entry| std::fs::read(entry.unwrap().path().join("model.ggml")).ok())
        .unwrap();
    write(&sandbox, "whole.bin", &ggml);
    assert_heard(&sandbox.json("videoarm-audio talk.wav --model whole.bin"));
    write(&sandbox, "cut.bin", &ggml[..ggml.len() - 1]);
    for name in ["cut.bin", "talk.wav"] {
        sandbox.error(
            &format!("videoarm-audio talk.wav --model {name}"),
            "bad_model",
        );
    }
}
