use serde_json::{Value, json};
use videoarm_testkit::skip;

use super::recording::Recording;
use super::{list, number, without_programs};
use crate::support::{Sandbox, public_media, quoted};

fn read(sandbox: &Sandbox, flags: &str) -> String {
    let reply = sandbox.json(&format!("videoarm-extract-frames --frames 0 --ocr {flags}"));
    let text = reply["images"][0]["cells"][0]["text"].as_str();
    text.unwrap().to_owned()
}

#[test]
fn code_keeps_its_lines_and_indentation() {
    let code = "def total(orders, rate):\n    amount = 25\n    for order in orders:\n        \
                if order.is_open:\n            amount += order.price\n\n    return amount";
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "1280x720", "0x1e1e1e", 2) else {
        return;
    };
    video.text("Explorer", ["20", "60"], 0..2);
    (video.font, video.size) = ("DejaVu Sans Mono", 16);
    video.text(code, ["300", "60"], 0..2);
    video.save("code.mp4");
    let flags = "code.mp4 --crop 250,0,900,400";
    assert_eq!(read(&sandbox, flags), code);
}

#[test]
fn the_punctuation_of_code_is_exact() {
    let code = "if __name__ == \"__main__\"\n\"env\" = page.get(\".nav\").wait(5_000)\nnpm run build --no-cache";
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x180", "0x1e1e1e", 2) else {
        return;
    };
    (video.font, video.size) = ("DejaVu Sans Mono", 16);
    video.text(code, ["30", "30"], 0..2);
    video.save("code.mp4");
    assert_eq!(read(&sandbox, "code.mp4"), code);
}

#[test]
fn backticks_bars_and_lone_brackets_are_read() {
    let code = "run({\n    `make ${target}`,\n    left || right,\n    new MainWindow(),\n});\n}";
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x240", "0x1e1e1e", 2) else {
        return;
    };
    (video.font, video.size) = ("DejaVu Sans Mono", 16);
    video.text(code, ["30", "30"], 0..2);
    video.save("code.mp4");
    assert_eq!(read(&sandbox, "code.mp4"), code);
}

#[test]
fn a_gutter_and_a_pop_up_are_not_joined_to_the_lines_beside_them() {
    let Some(media) = public_media("real") else {
        return;
    };
    let video = quoted(&media.join("screen_marimo_sql_validate.mp4"));
    let line = format!("videoarm-extract-frames {video} --times 9.7,13 --ocr");
    let reply = Sandbox::default().json(&line);
    let lines = list(&reply["images"][0]["cells"][1], "lines");
    for text in [
        "SELECT",
        "FROM",
        "CURRENT_LOCALTIMESTAMP",
        "PYTHON_SCAN_ALL_FRAMES",
    ] {
        assert!(
            lines.iter().any(|line| line["text"] == text),
            "{text}: {lines:?}"
        );
    }
}

#[test]
fn an_outlined_caption_on_a_clear_sky_is_read_once() {
    let sandbox = Sandbox::default();
    let Some(mut film) = Recording::new(&sandbox, "960x400", "0xc8c8c8", 2) else {
        return;
    };
    (film.colour, film.size) = ("white:borderw=2", 30);
    film.text("Take the north corridor", ["250", "330"], 0..2);
    film.save("sky.mp4");
    assert_eq!(read(&sandbox, "sky.mp4"), "Take the north corridor");
}

#[test]
fn banners_buttons_and_small_type_are_read_on_one_screen() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "1920x1080", "white", 2) else {
        return;
    };
    let texts = [
        ("0x202020", "0x9a9a9a", 14, "Dim words on a dark bar"),
        ("0xc62828", "white", 14, "Payment was declined"),
        ("0xffd54f", "black", 16, "Trial ends in three days"),
        ("0x2e7d32", "white", 40, "All green"),
        ("white", "0x666666", 11, "Last saved four minutes ago"),
    ];
    for (row, (ground, ink, size, text)) in (0..).zip(texts) {
        let top = 100 + 120 * row;
        video.panel(ground, [200, top, 400, size + 16], 0..2);
        (video.colour, video.size) = (ink, size);
        video.text(text, ["210", &(top + 8).to_string()], 0..2);
    }
    video.save("page.mp4");
    let page = read(&sandbox, "page.mp4");
    let lines = page.lines().map(str::trim).filter(|line| !line.is_empty());
    assert_eq!(Vec::from_iter(lines), texts.map(|(.., text)| text));
}

#[test]
fn a_caption_on_a_busy_picture_is_read() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "160x90", "0x484848", 2) else {
        return;
    };
    video.filter("noise=c0s=45,scale=640:360:flags=neighbor");
    (video.colour, video.size) = ("white", 26);
    video.text("Meet me at the station", ["150", "300"], 0..2);
    video.save("film.mp4");
    assert!(read(&sandbox, "film.mp4").contains("Meet me at the station"));
}

#[test]
fn an_outlined_caption_on_a_bright_sky_and_a_dithered_terminal_are_read() {
    let sandbox = Sandbox::default();
    let Some(mut film) = Recording::new(&sandbox, "160x90", "0xc8c8c8", 2) else {
        return;
    };
    film.filter("noise=c0s=30,scale=640:360");
    (film.colour, film.size) = ("white:borderw=2", 26);
    film.text("Take the north corridor", ["150", "300"], 0..2);
    film.save("sky.mp4");
    let found = sandbox.json("videoarm-find sky.mp4 'take the north corridor'");
    assert_eq!(found["hits"][0]["score"], 1.0, "{found}");

    let Some(mut terminal) = Recording::new(&sandbox, "480x270", "black", 2) else {
        return;
    };
    terminal.filter("geq=lum='16+28*eq(mod(X+2*mod(Y,4),4),0)':cb=128:cr=128");
    (terminal.font, terminal.size) = ("DejaVu Sans Mono", 13);
    terminal.text("$ npm install left-pad\nadded 1 package", ["8", "8"], 0..2);
    terminal.save("gif.mp4");
    assert!(read(&sandbox, "gif.mp4").contains("npm install left-pad"));
}

#[test]
fn text_in_another_script_gets_a_warning_with_its_time_and_a_hit_is_its_whole_line() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "1280x180", "white", 60) else {
        return;
    };
    let long = "Error: the column named speed must appear in the clause that groups the rows, or \
                else be part of an aggregate function such as the sum";
    video.text(long, ["10", "20"], 0..60);
    video.size = 24;
    video.text("Ошибка подключения к серверу", ["40", "90"], 40..60);
    video.save("mixed.mp4");
    let found = sandbox.json("videoarm-find mixed.mp4 error --in screen");
    assert_eq!(found["hits"][0]["text"], long);
    let warnings = |flags: &str| {
        let line = format!("videoarm-find mixed.mp4 connection --in screen {flags}");
        sandbox.json(&line)["warnings"].to_string()
    };
    assert!(warnings("").contains("text at 0:04-0:06 could not be read"));
    assert_eq!(warnings("--end 3"), "[]");
}

#[test]
fn chinese_and_japanese_on_screen_are_found_with_no_flag_and_no_tesseract() {
    let sandbox = Sandbox::default().with("VIDEOARM_TESSERACT", "absent");
    let Some(mut video) = Recording::new(&sandbox, "640x360", "white", 40) else {
        return;
    };
    (video.font, video.size) = ("Droid Sans Fallback", 20);
    video.text("サーバーへの接続に失敗しました", ["40", "60"], 10..20);
    video.text("无法连接到数据库，请稍后重试", ["40", "200"], 30..40);
    video.save("asian.mp4");
    let first_hit = |sandbox: &Sandbox, query: &str| {
        let reply = sandbox.json(&format!("videoarm-find asian.mp4 {query} --in screen"));
        list(&reply, "hits")[0]["start_time"].clone()
    };
    assert_eq!(first_hit(&sandbox, "接続に失敗"), 1.0);
    assert_eq!(first_hit(&sandbox, "数据库"), 3.0);
    assert_eq!(first_hit(&without_programs(sandbox), "稍后重试"), 3.0);
}

#[test]
fn symbols_count_and_lines_that_differ_in_one_are_apart() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "480x120", "white", 80) else {
        return;
    };
    let lines = [
        ("C#", "Bindings for C#"),
        ("C++", "Bindings for C++"),
        ("count == 0", "if (count == 0)"),
        ("count != 0", "if (count != 0)"),
        ("version 1.25", "version 1.25"),
        ("version 12.5", "version 12.5"),
        ("balance: 15.00", "balance: 15.00"),
        ("balance: -15.00", "balance: -15.00"),
    ];
    video.size = 24;
    for (second, (_, line)) in (0..).zip(lines) {
        video.text(line, ["20", "40"], 10 * second..10 * second + 10);
    }
    video.save("lines.mp4");
    for (second, (query, line)) in (0..).zip(lines) {
        let reply = sandbox.json(&format!("videoarm-find lines.mp4 '{query}' --in screen"));
        let of = |hit: &Value| {
            json!([
                hit["text"],
                hit["match"],
                hit["start_time"],
                hit["end_time"]
            ])
        };
        let expected = json!([line, "exact", f64::from(second), f64::from(second + 1)]);
        assert_eq!(of(&reply["hits"][0]), expected);
        assert_eq!(reply["hits"][1]["match"], "near", "{reply}");
    }
}

#[test]
fn lines_have_their_boxes_in_the_frame_and_what_is_no_text_is_not_printed() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x360", "white", 2) else {
        return;
    };
    video.filter("null[page];mandelbrot=s=300x200[picture];[page][picture]overlay=20:20");
    video.size = 20;
    video.text("Total due", ["400", "300"], 0..2);
    video.save("page.mp4");
    for crop in ["", "--crop 350,250,280,100"] {
        let reply = sandbox.json(&format!(
            "videoarm-extract-frames page.mp4 --frames 0 --ocr {crop}"
        ));
        let [line] = list(&reply["images"][0]["cells"][0], "lines") else {
            panic!("{reply}");
        };
        assert!(
            line["text"] == "Total due" && number(line, "confidence") > 0.9,
            "{line}"
        );
        let corner = ["x", "y"].map(|key| number(&line["box"], key));
        assert!(
            (corner[0] - 400.0).abs() < 4.0 && (corner[1] - 298.0).abs() < 6.0,
            "{line}"
        );
    }
}

#[test]
fn a_file_that_scrolls_in_an_editor_is_stitched_without_its_gutter() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x300", "0x1e1e1e", 70) else {
        return;
    };
    let function = |n: usize| {
        let body = [
            format!("def step_{n}(items):"),
            "    for item in items:".to_owned(),
            format!("        total += item * {}", n + 11),
        ];
        body.into_iter()
            .chain(["    return total".to_owned(), String::new()])
    };
    let file = Vec::from_iter((1..7).flat_map(function));
    (video.font, video.size) = ("DejaVu Sans Mono", 16);
    for (row, line) in file.iter().enumerate() {
        // The row's baseline stays put, whichever letters it has.
        let top = format!("{}-max_glyph_a-clip(n-10,0,45)*9", 56 + 22 * row);
        video.text(&format!("{:>2}  {line}", row + 1), ["150", &top], 0..70);
    }
    video.panel("0x333333", [0, 0, 640, 36], 0..70);
    video.text("File Edit Selection View", ["150", "10"], 0..70);
    video.text("steps.py", ["10", "100"], 0..70);
    video.save("editor.mp4");
    let reply = sandbox.json("videoarm-extract-frames editor.mp4 --ocr --stitch --start 0 --end 7");
    assert_eq!(reply["stitched"], file.join("\n").trim_end());
    sandbox.error(
        "videoarm-extract-frames editor.mp4 --stitch --times 1",
        "usage",
    );
}

#[test]
fn a_script_that_the_model_lacks_is_read_by_tesseract_on_the_model_s_lines() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x180", "0x1e1e1e", 2) else {
        return;
    };
    if !sandbox.text("tesseract --list-langs").contains("rus") {
        return skip("tesseract has no Russian");
    }
    video.size = 22;
    video.text(
        "Сервер не отвечает\nerror: ECONNREFUSED",
        ["30", "30"],
        0..2,
    );
    video.save("mixed.mp4");
    assert_eq!(
        read(&sandbox, "mixed.mp4 --ocr-language rus"),
        "Сервер не отвечает\nerror: ECONNREFUSED"
    );
    let found = sandbox.json("videoarm-find mixed.mp4 'не отвечает'");
    assert_eq!(found["hits"][0]["match"], "exact");
}
