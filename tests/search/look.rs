//! `videoarm-look`: the kind, the timeline, the images, and an answer in two commands.

use serde_json::{Value, json};

use crate::support::{Sandbox, public_media, quoted};

const CAPTIONS: &str = "1\n00:00:01,000 --> 00:00:03,000\nNow I press save\n\n\
                        2\n00:00:09,000 --> 00:00:11,000\nThe budget is forty euros\n";

/// A filter that shows a line from one second to another.
fn line(text: &str, size: u32, y: u32, from: f64, to: f64) -> String {
    format!(
        "drawtext=text='{text}':font='DejaVu Sans':fontsize={size}:x=60:y={y}:\
         enable='gte(t,{from})*lt(t,{to})'"
    )
}

/// `clip.mp4` of 12 s, with captions. `None` records a skip.
fn showing(lines: &[String]) -> Option<Sandbox> {
    let sandbox = Sandbox::default();
    if !sandbox.can_draw_text() {
        return None;
    }
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=white:s=1280x720:r=10:d=12 -vf \"{}\" -pix_fmt yuv420p -g 20 clip.mp4",
        lines.join(",")
    ));
    std::fs::write(sandbox.path("clip.srt"), CAPTIONS).unwrap();
    let beside = sandbox.path("task.json");
    Some(sandbox.with("VIDEOARM_MEMORY", beside))
}

fn bug() -> Option<Sandbox> {
    showing(&[
        line("Account settings", 18, 40, 0.0, 12.0),
        line("Display name and password", 18, 90, 0.0, 12.0),
        line("Error 507 disk quota exceeded", 18, 600, 6.0, 6.2),
    ])
}

fn view_with<'a>(reply: &'a Value, words: &str) -> &'a Value {
    let mut views = reply["views"].as_array().unwrap().iter();
    let view = views.find(|view| view["text"].as_str().unwrap().contains(words));
    view.unwrap_or_else(|| panic!("no view has {words}: {reply}"))
}

fn frames_of(image: &Value) -> Vec<&Value> {
    let cells = image["cells"].as_array().unwrap();
    cells.iter().map(|cell| &cell["frame"]).collect()
}

#[test]
fn a_brief_error_is_read_shown_and_answered_in_two_commands() {
    let Some(sandbox) = bug() else { return };
    let look = sandbox.json("videoarm-look clip.mp4 --question 'What goes wrong?'");
    assert_eq!(
        (&look["kind"], &look["complete"]),
        (&json!("screen"), &json!(true))
    );
    let error = view_with(&look, "quota exceeded");
    assert_eq!(
        (&error["start_time"], &error["end_time"]),
        (&json!(6.0), &json!(6.2))
    );
    assert!(!error["text"].as_str().unwrap().contains("Account"));
    assert!(frames_of(&look["images"][0]).contains(&&error["frame"]));
    let close_up = &look["images"][1];
    assert_eq!(frames_of(close_up), [&error["frame"]]);
    assert!(close_up["crop"]["y"].as_u64().unwrap() > 200, "{close_up}");
    assert_eq!(look["segments"][0]["text"], "Now I press save");
    assert_eq!(look["pending_batch"]["indices"], json!([0, 1]));

    let offered = look["next_action"].as_str().unwrap();
    let unfilled = sandbox.json(offered);
    assert!(
        unfilled["warnings"].to_string().contains("stands for"),
        "{unfilled}"
    );
    let answer = r#"'After "I press save", "disk quota exceeded" shows at 0:06'"#;
    let answered = sandbox.json(&offered.replace("ANSWER", answer));
    assert_eq!(answered["evidence_valid"], true, "{answered}");
    let memory = quoted(look["memory_path"].as_str().unwrap().as_ref());
    let shown = sandbox.json(&format!("videoarm-memory show --memory {memory}"));
    assert_eq!(shown["question"], "What goes wrong?");
    assert_eq!(shown["coverage"][0]["transcribed"]["seconds"], 12.0);

    let text = sandbox.text("videoarm clip.mp4");
    assert!(
        text.starts_with("screen, 0:12 long") && text.len() < 800,
        "{text}"
    );
    assert!(text.contains("\n0:06-0:06.2 Error 507"), "{text}");
}

#[test]
fn a_line_that_shares_no_word_with_the_question_is_found_by_its_meaning() {
    let shown = [
        "Profile picture updated",
        "Your parcel arrives on Tuesday",
        "Newsletter turned off",
    ];
    let lines = (0..).zip(shown).map(|(n, text)| {
        let from = 2.0 + f64::from(n) * 0.5;
        line(text, 18, 200 + 200 * n, from, from + 0.5)
    });
    let heading = line("Account settings", 18, 40, 0.0, 12.0);
    let Some(sandbox) = showing(&Vec::from_iter(lines.chain([heading]))) else {
        return;
    };
    let look =
        sandbox.json("videoarm-look clip.mp4 --question 'Which day is the package delivered?'");
    assert_eq!(
        frames_of(&look["images"][1]),
        [&view_with(&look, "parcel")["frame"]]
    );
    let found = sandbox.json("videoarm-find clip.mp4 'package delivery' --in screen");
    assert_eq!(found["related"][0]["text"], shown[1]);
}

#[test]
fn a_look_gathers_only_what_it_is_told_that_the_question_is_about() {
    let Some(sandbox) = bug() else { return };
    let look = |about: &str| {
        let reply = sandbox.json(&format!(
            "videoarm-look clip.mp4 --question 'What about the quota?' --about {about} \
             --memory {about}.json"
        ));
        let searched = reply["searched"].as_array().unwrap().iter();
        let sources = Vec::from_iter(searched.map(|one| one["source"].clone()));
        (reply, json!(sources))
    };
    let (said, sources) = look("speech");
    assert_eq!(said["segments"][1]["text"], "The budget is forty euros");
    assert_eq!(
        (&said["views"], &said["images"], sources),
        (&json!([]), &json!([]), json!(["speech"]))
    );
    let answer = said["next_action"].as_str().unwrap();
    let answered = sandbox.json(&answer.replace("ANSWER", "'It is \"forty euros\"'"));
    assert_eq!(answered["evidence_valid"], true, "{answered}");

    let (shown, sources) = look("text");
    view_with(&shown, "quota exceeded");
    assert_eq!(
        (&shown["segments"], sources),
        (&json!([]), json!(["screen"]))
    );
    assert_eq!(look("text,speech").1, json!(["speech", "screen"]));

    // With no words to give, it shows what there is.
    std::fs::remove_file(sandbox.path("clip.srt")).unwrap();
    let silent = sandbox.json("videoarm-look clip.mp4 --about speech");
    assert!(!frames_of(&silent["images"][0]).is_empty(), "{silent}");
}

#[test]
fn a_talk_s_slides_are_not_read_for_a_question_of_speech() {
    let sandbox = Sandbox::default();
    if !sandbox.can_draw_text() {
        return;
    }
    // A camera, and then a slide.
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=white:s=640x360:r=1:d=120 \
         -vf \"noise=alls=60:enable='lt(t,80)',{}\" -pix_fmt yuv420p clip.mp4",
        line("Roadmap", 48, 80, 80.0, 120.0)
    ));
    std::fs::write(sandbox.path("clip.srt"), CAPTIONS).unwrap();
    let output = sandbox.run("videoarm look clip.mp4 --about speech --verbose");
    assert!(output.stdout.starts_with(b"slides"), "{output:?}");
    // One pass over a few frames tells the kind.
    let log = String::from_utf8_lossy(&output.stderr);
    assert_eq!(log.matches("rawvideo").count(), 1, "{log}");
}

#[test]
fn each_of_the_best_lines_has_a_close_up_of_its_own_and_figures_are_text() {
    let Some(sandbox) = showing(&[
        line("Account settings", 18, 340, 0.0, 12.0),
        line("Invoice 4471 was sent", 18, 30, 2.0, 2.5),
        line("Invoice 9034 is overdue", 18, 670, 6.0, 6.5),
        line("7+5=12", 18, 200, 9.0, 12.0),
    ]) else {
        return;
    };
    let look = sandbox.json("videoarm-look clip.mp4 --question 'Which invoices?' --about text");
    view_with(&look, "7+5=12");
    let close_ups = &look["images"][1];
    let frames = ["4471", "9034"].map(|number| &view_with(&look, number)["frame"]);
    assert_eq!(frames_of(close_ups), frames);
    let tops = [0, 1].map(|cell| close_ups["cells"][cell]["crop"]["y"].as_u64().unwrap());
    assert!(tops[0] == 0 && tops[1] > 200, "{close_ups}");
    let path = quoted(close_ups["path"].as_str().unwrap().as_ref());
    let read = sandbox.text(&format!("tesseract {path} -"));
    assert!(read.contains("4471") && read.contains("9034"), "{read}");
}

#[test]
fn the_brief_captions_of_footage_are_read_where_text_is_asked_for() {
    let sandbox = Sandbox::default();
    if !sandbox.can_draw_text() {
        return;
    }
    let captions = [
        line("Keep your back straight", 30, 40, 3.0, 4.0),
        line("Studio software", 30, 40, 7.0, 8.0),
        line("Gimp", 30, 90, 7.0, 8.0),
    ];
    let captions = captions.map(|one| one + ":box=1:boxborderw=8").join(",");
    sandbox.ffmpeg(&format!(
        "-f lavfi -i mandelbrot=s=640x360:r=10 -vf \"noise=alls=30,{captions}\" -t 12 clip.mp4"
    ));
    let look = sandbox.json("videoarm-look clip.mp4 --about text --budget 0");
    assert_eq!(look["kind"], "footage");
    view_with(&look, "Keep your back straight");
    view_with(&look, "Studio software | Gimp");
}

#[test]
fn slides_have_headings_and_the_one_asked_for_gets_a_picture() {
    let slides = [
        ("Welcome", "About us"),
        ("Roadmap", "Launch in March"),
        ("Summary", "Thank you"),
    ];
    let lines = (0..).zip(slides).flat_map(|(n, (heading, bullet))| {
        let from = f64::from(n) * 4.0;
        [
            line(heading, 64, 80, from, from + 4.0),
            line(bullet, 36, 300, from, from + 4.0),
        ]
    });
    let Some(sandbox) = showing(&Vec::from_iter(lines)) else {
        return;
    };
    let look = sandbox.json("videoarm-look clip.mp4 --question 'When is the launch?'");
    assert_eq!(look["kind"], "slides");
    assert_eq!(view_with(&look, "Welcome")["text"], "Welcome");
    let asked = view_with(&look, "Roadmap | Launch in March");
    assert_eq!(asked["start_time"], 4.0);
    assert_eq!(frames_of(&look["images"][1]), [&asked["frame"]]);
}

#[test]
fn a_second_look_goes_on_with_its_task() {
    let Some(sandbox) = bug() else { return };
    let look = "videoarm-look clip.mp4 --memory mine.json --max-images 1 --question";
    let last = sandbox
        .follow(&format!("{look} Why --budget 0.01"))
        .pop()
        .unwrap();
    view_with(&last, "quota exceeded");
    let closer = sandbox.json(&format!("{look} Why --start 5 --end 7"));
    assert_eq!(closer["memory_path"], last["memory_path"]);
    assert_eq!(
        closer["pending_batch"]["indices"],
        json!([closer["images"][0]["index"]])
    );
    assert_eq!(closer["segments"], json!([]));
    let review = sandbox.json("videoarm-review --memory mine.json");
    assert_eq!(review["acknowledged_indices"], json!([]));
    let other = sandbox.json(&format!("{look} Other"));
    assert_eq!(other["memory_path"], last["memory_path"]);
    sandbox.error(&format!("{look} ' '"), "usage");
}

#[test]
fn with_no_tesseract_and_no_model_it_says_what_is_missing() {
    let Some(sandbox) = bug() else { return };
    sandbox.text("espeak-ng -w said.wav 'Now I press the button to save the settings'");
    sandbox.ffmpeg("-i clip.mp4 -i said.wav -c:v copy spoken.mp4");
    let hub = crate::support::server::Server::of_folder(sandbox.path("empty"));
    let (missing, models) = (sandbox.path("missing"), sandbox.path("models"));
    let sandbox = (sandbox.with("VIDEOARM_TESSERACT", missing))
        .with("VIDEOARM_MODEL_DIR", models)
        .with("HF_HUB_CACHE", "none")
        .with("HF_ENDPOINT", hub.url(""));
    let look = sandbox.json("videoarm-look spoken.mp4");
    let warnings = look["warnings"].to_string();
    assert!(
        warnings.contains("tesseract") && warnings.contains("not transcribed"),
        "{look}"
    );
    assert_eq!(look["kind"], "screen");
    assert_eq!(
        (&look["searched"][0]["complete"], &look["next"]),
        (&json!(false), &json!(null))
    );
    assert!(
        frames_of(&look["images"][0])
            .iter()
            .any(|&frame| frame == 60 || frame == 61)
    );
}

#[test]
fn while_its_models_download_it_gives_the_frames_and_says_so_once() {
    struct Trickle;
    impl std::io::Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            std::thread::sleep(std::time::Duration::from_millis(100));
            let count = buffer.len().min(2048);
            buffer[..count].fill(b' ');
            Ok(count)
        }
    }
    let Some(sandbox) = bug() else { return };
    sandbox.text("espeak-ng -w said.wav 'Now I press the button to save the settings'");
    sandbox.ffmpeg("-i clip.mp4 -i said.wav -c:v copy spoken.mp4");
    let hub = crate::support::server::Server::start(|request| {
        let response =
            tiny_http::Response::new(200.into(), Vec::new(), Trickle, Some(900_000), None);
        let _client_left = request.respond(response);
    });
    let models = sandbox.path("models");
    let sandbox = (sandbox.with("VIDEOARM_MODEL_DIR", models))
        .with("HF_HUB_CACHE", "none")
        .with("HF_ENDPOINT", hub.url(""));
    let look = sandbox.json(
        "videoarm-look spoken.mp4 --question 'What goes wrong?' --memory task.json --budget 20",
    );
    assert!(!frames_of(&look["images"][0]).is_empty(), "{look}");
    let [warning] = &look["warnings"].as_array().unwrap()[..] else {
        panic!("{look}")
    };
    assert!(
        warning
            .as_str()
            .unwrap()
            .starts_with("still fetching models (PP-OCR, "),
        "{look}"
    );
    assert_eq!(look["incomplete_reason"], "budget");
    let searched = look["searched"].as_array().unwrap();
    assert!(
        searched[..2].iter().all(|one| one["complete"] == false),
        "{look}"
    );
}

#[test]
fn a_long_recording_of_sound_gives_the_passages_asked_for_in_one_page() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i anullsrc=r=8000:cl=mono -t 1200 -c:a flac talk.flac");
    let cue = |second: u32| {
        let words = if second == 777 {
            "the exam is on Friday"
        } else {
            "и так далее, \\\"и далее\\\""
        };
        let at = format!("00:{:02}:{:02}", second / 60, second % 60);
        format!("{second}\n{at},000 --> {at},900\n{words} {second}\n\n")
    };
    std::fs::write(
        sandbox.path("talk.srt"),
        (1..1200).map(cue).collect::<String>(),
    )
    .unwrap();
    let line = "videoarm-look talk.flac --question 'When is the exam?' --memory task.json";
    let text = sandbox.text(&format!("{line} --format text"));
    assert!(
        text.len() < 10_000 && text.contains("segments not listed"),
        "{text}"
    );
    let look = sandbox.json(line);
    assert_eq!(
        (&look["kind"], &look["images"]),
        (&json!("audio"), &json!([]))
    );
    assert!(look["segments"].to_string().contains("on Friday") && look.to_string().len() < 20_000);
    let answer = look["next_action"]
        .as_str()
        .unwrap()
        .replace("ANSWER", "Friday");
    assert_eq!(sandbox.json(&answer)["evidence_valid"], true);
    let heard = &sandbox.json("videoarm-memory show --memory task.json")["coverage"][0];
    assert!(
        heard["transcribed"]["seconds"].as_f64().unwrap() < 200.0,
        "{heard}"
    );
}

#[test]
fn real_files_are_told_apart() {
    let Some(media) = public_media("") else {
        return;
    };
    let sandbox = Sandbox::default();
    for (file, kind) in [
        ("real/live_bottles.mp4", "footage"),
        ("real/screen_bug_phone_modals.mp4", "screen"),
        ("video/w3c_keyboard.mp4", "footage"),
    ] {
        let line = format!(
            "videoarm-look {} --end 12 --budget 0",
            quoted(&media.join(file))
        );
        let look = sandbox.json(&line);
        assert_eq!(look["kind"], kind, "{file}");
        image::open(look["image_paths"][0].as_str().unwrap()).unwrap();
    }
}

#[test]
fn a_typed_command_is_given_whole_and_a_touched_label_is_not_garbled() {
    let Some(media) = public_media("real") else {
        return;
    };
    let sandbox = Sandbox::default();
    let lines_with = |file: &str, letters: &str| {
        let video = quoted(&media.join(file));
        let look = sandbox.json(&format!("videoarm-look {video} --end 7 --budget 0"));
        let views = look["views"].as_array().unwrap().iter();
        let lines = views.flat_map(|view| view["text"].as_str().unwrap().split(" | "));
        Vec::from_iter(
            lines
                .filter(|line| line.contains(letters))
                .map(str::to_owned),
        )
    };
    assert_eq!(
        lines_with("screen_terminal_install_cypress.mp4", "$ npm"),
        ["$ npm install -g cypress-cli"]
    );
    assert_eq!(
        lines_with("screen_bug_phone_modals.mp4", "l 1"),
        ["Open Modal 1", "This is Modal 1", "Close Modal 1"]
    );
}
