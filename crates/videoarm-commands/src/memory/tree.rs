//! A reply that is the memory or one entry of it, and so may hold keys of the agent's own.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use videoarm_task::memory::Object;

use crate::completion::Completion;

/// The memory, or one entry of it.
#[derive(Debug)]
pub struct Tree {
    pub(crate) fields: Object,
    pub(crate) completion: Completion,
}

/// The reply's own keys win over any of the same name in the file.
impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut fields = self.fields.clone();
        fields.extend(into_object(json!(self.completion)));
        fields.serialize(to)
    }
}

pub(super) fn into_object(value: Value) -> Object {
    match value {
        Value::Object(object) => object,
        _ => Object::new(),
    }
}
