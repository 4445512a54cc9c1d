//! The keys of every reply and the kinds of their values, from one session that uses them all.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::server::Server;
use crate::support::{Sandbox, quoted};

/// Run in order. What stands before `:` names the reply in the record.
const SESSION: &str = "
download: videoarm-download SITE/page.html
download: videoarm-download SITE/v.mkv --output-dir saved
info: videoarm-info v.mkv
init: videoarm-memory init --video v.mkv --question Old
init: videoarm-memory init --video SITE/v.mkv?key=secret --question Other --memory url.json
show: videoarm-memory show --memory url.json
init: videoarm-memory init --video v.mkv --question Why --option A --replace
extract-frames: videoarm-extract-frames v.mkv --times 0,3 --crop 0,0,100%,100% --ocr --review
audio: videoarm-audio v.mkv --subtitle-track 0
audio: videoarm-audio v.mkv --subtitles v.vtt --output said.txt
audio: videoarm-audio v.mkv --source whisper
audio: videoarm-audio v.mkv --subtitles long.srt --memory other.json
scenes: videoarm-scenes v.mkv
find: videoarm-find v.mkv quota --in speech,screen,chapters --source subtitles
extract-frames: videoarm-extract-frames small.mp4 --num-frames 300 --memory other.json
extract-frames: videoarm-extract-frames small.mp4 --num-frames 1
show: videoarm-memory show
show: videoarm-memory show --memory other.json
review: videoarm-review replay
review: videoarm-review ack --batch-id b-0001 --viewed-indices 0
review: videoarm-review plan --visual selected --indices 0,1
review: videoarm-review finish
review: videoarm-review new
review: videoarm-review next --indices 1 --review-id w-0001
review: videoarm-review stop --reason cleanup --review-id w-0001
add scene: videoarm-memory add scene --evidence ev-1 --caption 'A quota' --tag t --reason look
add audio: videoarm-memory add audio --evidence ev-2 --text 'the quota'
add analysis: videoarm-memory add analysis --evidence ev-1 --question Q --answer A --confidence 0.9
note: videoarm-memory note --type risk --text quota --tag t --evidence ev-1
add scene: videoarm-memory add scene --frame-interval 0,1 --caption Slip
retract: videoarm-memory retract f-0004
answer: videoarm-memory answer --answer A --confidence 0.9 --evidence ev-1,ev-99
show: videoarm-memory show
show: videoarm-memory show --skip 1
recall: videoarm-recall --limit 20
report: videoarm-report
setup skill: videoarm-setup skill --project . --json
setup model: videoarm-setup model tiny --json
setup completions: videoarm-setup completions bash --json
setup completions: videoarm-setup completions zsh --output-dir zsh --json
clean: videoarm-clean --dry-run --json
error: videoarm-info missing.mp4
";

const CAPTIONS: &str = "WEBVTT\n\n00:00.500 --> 00:02.000\n<v Ann>the quota is full\n";
const CHAPTERS: &str = ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=4\ntitle=Quota\n";
const PAGE: &str =
    "<title>Talk</title><video src=v.mkv><track kind=subtitles srclang=en src=v.vtt></video>";

fn make_inputs(sandbox: &Sandbox) {
    let cue = format!("00:00:01,000 --> 00:00:02,000\n{}\n\n", "word ".repeat(99));
    let cues: String = (1..60)
        .map(|n| format!("{n}\n{}", cue.replace("word", &format!("w{n}"))))
        .collect();
    let files = [
        ("v.vtt", CAPTIONS),
        ("chapters.txt", CHAPTERS),
        ("page.html", PAGE),
        ("long.srt", &cues),
    ];
    for (name, text) in files {
        fs::write(sandbox.path(name), text).unwrap();
    }
    const HDR: &str = "setparams=color_trc=smpte2084";
    let screens = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/sample");
    let [before, after] = ["network.png", "error.png"].map(|name| quoted(&screens.join(name)));
    sandbox.ffmpeg(&format!(
        "-loop 1 -r 5 -t 2 -i {before} -loop 1 -r 5 -t 2 -i {after} -f lavfi -t 4 -i anullsrc \
         -i v.vtt -i chapters.txt -filter_complex [0][1]concat,format=yuv420p,{HDR}[v] -map [v] \
         -map 2 -map 3 -map_chapters 4 -c:a aac -preset ultrafast \
         -metadata:s language=eng -metadata:s title=Track v.mkv"
    ));
    sandbox.ffmpeg("-f lavfi -i testsrc2=s=64x48:r=100:d=3 -preset ultrafast small.mp4");
}

pub fn facts() -> BTreeSet<String> {
    let sandbox = Sandbox::default().with("no_proxy", "*");
    let (memory, settings) = (sandbox.path("task.json"), sandbox.path("settings"));
    let sandbox = (sandbox.with("VIDEOARM_MEMORY", memory)).with("XDG_CONFIG_HOME", settings);
    make_inputs(&sandbox);
    let site = Server::of_folder(sandbox.path(""));

    let mut facts = BTreeSet::new();
    for (name, line) in SESSION.lines().filter_map(|line| line.split_once(": ")) {
        let line = line.replace("SITE/", &site.url(""));
        let reply = match name {
            "error" => serde_json::json!({"error": sandbox.error(&line, "not_found")}),
            _ => sandbox.json(&line),
        };
        add_keys(&format!("key {name} "), &reply, &mut facts);
    }

    // Coverage lists only so many ranges.
    for tenth in 0..22 {
        let [start, end] = [0.0, 0.05].map(|past| f64::from(tenth) / 10.0 + past);
        sandbox.json(&format!(
            "videoarm-audio v.mkv --start {start} --end {end} --memory parts.json"
        ));
    }
    let parts = sandbox.json("videoarm-memory show --memory parts.json");
    add_keys("key show .coverage", &parts["coverage"], &mut facts);

    // A failing check has a hint.
    let doctor = sandbox
        .with("VIDEOARM_TESSERACT", "missing")
        .json("videoarm-doctor --json");
    add_keys("key doctor ", &doctor, &mut facts);
    let checks = doctor["checks"].as_array().unwrap().iter();
    facts.extend(checks.map(|check| format!("check {}", check["name"].as_str().unwrap())));
    facts
}

/// Null is no kind of its own: a key may gain a value, and must not lose one.
fn add_keys(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            (items.iter()).for_each(|item| add_keys(&format!("{path}[]"), item, facts));
            "list"
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                facts.insert(format!("{path}.{key}"));
                add_keys(&format!("{path}.{key}"), field, facts);
            }
            "object"
        }
    };
    facts.insert(format!("{} is {kind}", path.trim_end()));
}
