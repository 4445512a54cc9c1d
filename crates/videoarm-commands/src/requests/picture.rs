//! The argument that says which model finds pictures.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use videoarm_core::pictures::ModelName;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct PictureModelArg {
    /// A SigLIP repository on Hugging Face, or a folder [default: $VIDEOARM_PICTURE_MODEL, else
    /// one that knows English]
    #[arg(long, value_name = "REPO|PATH")]
    #[serde(serialize_with = "model_name")]
    pub(crate) picture_model: Option<String>,
}

/// A model on disk gets its absolute path.
fn model_name<S: Serializer>(given: &Option<String>, to: S) -> Result<S::Ok, S::Error> {
    match given.as_deref().map(ModelName::parse) {
        Some(Ok(ModelName::Folder(path))) => to.collect_str(&path.display()),
        _ => given.serialize(to),
    }
}
