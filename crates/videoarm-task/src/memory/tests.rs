use std::path::Path;

use proptest::prelude::*;

use super::*;
use videoarm_core::system::Code;

const CLEAN: &str = r#"{
  "video_path": "talk.mp4", "question": "Où est le café?",
  "metadata": {"duration": 610.2, "fps": 25.0, "total_frames": 15255},
  "scene_snapshots": [],
  "frame_analyses": [{"iteration": 3, "frame_interval": [9075, 9400], "confidence": 0.9}],
  "iterations_used": 3
}"#;

fn parse(bytes: &[u8]) -> (Result<Option<Memory>>, Vec<String>) {
    let mut warnings = Vec::new();
    let parsed = Memory::parse(bytes, Path::new("m.json"), &mut |w| warnings.push(w));
    (parsed, warnings)
}

fn opened(bytes: impl AsRef<[u8]>) -> Memory {
    parse(bytes.as_ref()).0.unwrap().unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> Error {
    parse(bytes.as_ref()).0.unwrap_err()
}

#[test]
fn every_way_of_saving_opens_like_the_clean_file() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{CLEAN}");
    let saved: [Vec<u8>; 7] = [
        format!("```json\n{CLEAN}\n```\n").into(),
        marked.clone().into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(CLEAN).0.into(),
    ];
    for bytes in saved {
        assert_eq!(opened(bytes), opened(CLEAN));
    }
    let unmarked: Vec<u8> = utf16(CLEAN, u16::to_le_bytes);
    let refusal = refusal(unmarked).to_string();
    assert!(refusal.contains("without a byte order mark"), "{refusal}");
}

#[test]
fn every_way_of_spelling_opens_like_the_clean_file() {
    let spellings = [
        ("0.9", r#""0.9""#),
        ("0.9", r#"" 0,9""#),
        ("0.9", r#""90%""#),
        ("610.2", r#""10:10.2""#),
        ("25.0", r#""50/2""#),
        ("15255", r#""15255""#),
        (": 3", ": 3.0"),
        ("[9075, 9400]", r#"["9075", "9400"]"#),
        ("[9075, 9400]", r#""9075-9400""#),
        ("[]", "null"),
        ("[]", "[null]"),
        (r#""scene_snapshots": [],"#, ""),
        (
            r#""scene_snapshots": []"#,
            r#""options": null, "current_answer": null"#,
        ),
    ];
    for (clean, spelled) in spellings {
        let file = CLEAN.replace(clean, spelled);
        assert_eq!(opened(file), opened(CLEAN), "{spelled}");
    }
    let without_list = CLEAN.replace("[{", "{").replace("}]", "}");
    assert_eq!(opened(without_list), opened(CLEAN));
}

#[test]
fn a_doubtful_number_is_kept_and_ignored_with_a_warning() {
    for doubtful in ["90", r#""high""#] {
        let (memory, warnings) = parse(CLEAN.replace("0.9", doubtful).as_bytes());
        let memory = memory.unwrap().unwrap();
        let analysis = memory.findings().next().unwrap();
        assert_eq!(analysis.confidence(), None);
        assert_eq!(analysis.get("confidence").to_string(), doubtful);
        assert!(warnings[0].contains("confidence"), "{warnings:?}");
    }
}

#[test]
fn a_broken_file_is_reported_with_its_line() {
    let faults = [
        ("[],", "[]", "line 5"),
        ("[]", "7", "line 4"),
        ("iterations_used", "metadata", "line 6"),
        (r#""talk.mp4""#, "[1]", "line 2"),
    ];
    for (clean, broken, line) in faults {
        let error = refusal(CLEAN.replace(clean, broken));
        assert_eq!(error.code, Code::BadMemory);
        assert!(error.to_string().contains(line), "{error}");
    }
    for other in ["[]", r#"{"name": "package"}"#, &"[".repeat(100_000)] {
        assert_eq!(refusal(other).code, Code::BadMemory);
    }
}

/// Trees made of the keys that the tools know, in any place.
fn trees() -> impl Strategy<Value = Value> {
    let key = "question|metadata|journal|audio_snippets|segments|retracted|id|evidence|text|confidence|frame_interval|start_time|iteration|fps|x";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "(f-|ev-)?[0-9,.:/%-]{0,12}|\\PC{0,4}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(videoarm_testkit::seeded_cases(256))]

    #[test]
    fn what_opens_can_be_added_to_and_opens_the_same_after_saving(quotes in trees(), own in trees()) {
        let file = json!({"question": "q", "audio_snippets": quotes, "own": own});
        if let Ok(Some(mut memory)) = parse(file.to_string().as_bytes()).0 {
            memory.add(Kind::Audio, Object::new());
            prop_assert_eq!(&memory.object()["own"], &file["own"]);
            prop_assert_eq!(opened(memory.to_bytes().unwrap()), memory);
        }
    }

    #[test]
    fn damaged_bytes_open_or_are_called_broken(changes in prop::collection::vec((0..CLEAN.len(), any::<u8>()), 1..4)) {
        let mut bytes = CLEAN.as_bytes().to_vec();
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        match parse(&bytes).0 {
            Ok(memory) => prop_assert!(memory.is_some()),
            Err(error) => prop_assert_eq!(error.code, Code::BadMemory),
        }
    }
}
