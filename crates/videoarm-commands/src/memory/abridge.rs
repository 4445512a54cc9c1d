//! Cuts a JSON tree of any shape down to a size, for a reply. The file keeps the whole.

use serde_json::Value;

use crate::paging::Form;
use videoarm_core::text::shorten;

/// Shortens strings, lists and objects until the value fits. True where anything was cut.
pub(crate) fn abridge(form: Form, value: &mut Value, max_chars: usize) -> bool {
    let mut allowance = max_chars;
    let was_too_long = form.json_size(value) > max_chars;
    while form.json_size(value) > max_chars {
        allowance = allowance * 3 / 4;
        cut(value, allowance);
        if allowance < 8 {
            *value = Value::Null;
            break;
        }
    }
    was_too_long
}

fn cut(value: &mut Value, allowance: usize) {
    match value {
        Value::String(text) => *text = shorten(text, allowance),
        Value::Array(items) => {
            items.truncate(allowance / 50 + 2);
            items.iter_mut().for_each(|item| cut(item, allowance));
        }
        Value::Object(fields) => {
            let mut kept = 0;
            fields.retain(|key, _| {
                kept += 1;
                kept <= allowance / 10 + 2 && key.len() <= allowance
            });
            fields.values_mut().for_each(|field| cut(field, allowance));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_long_entry_keeps_its_keys_and_the_start_of_its_text() {
        let mut entry = json!({"id": "f-0001", "text": "ab".repeat(9000), "list": vec![7; 9000]});
        assert!(abridge(Form::Json, &mut entry, 1000));
        assert!(Form::Json.json_size(&entry) <= 1000);
        assert_eq!(entry["id"], "f-0001");
        assert!(
            entry["text"]
                .as_str()
                .unwrap()
                .starts_with(&"ab".repeat(300))
        );
        assert!(!abridge(Form::Json, &mut entry, 1000));
    }
}
