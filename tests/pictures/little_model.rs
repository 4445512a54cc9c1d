//! A model of SigLIP's form with random weights, 100 kB in size. It sees nothing, and runs at once.

use serde_json::json;

use crate::support::Sandbox;

const WIDTH: usize = 16;
pub const WEIGHTS: &str = "model.safetensors";

/// Each file's name and content.
pub fn files() -> [(&'static str, Vec<u8>); 3] {
    let tower = json!({
        "hidden_size": WIDTH, "intermediate_size": 2 * WIDTH, "num_hidden_layers": 2,
        "num_attention_heads": 2, "vocab_size": 4, "max_position_embeddings": 8,
        "image_size": 32, "patch_size": 8,
    });
    let config = json!({"model_type": "siglip", "text_config": tower, "vision_config": tower});
    let tokenizer = json!({
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0, "a": 1, "red": 2, "car": 3}},
    });
    [
        ("config.json", config.to_string().into_bytes()),
        ("tokenizer.json", tokenizer.to_string().into_bytes()),
        (WEIGHTS, safetensors(&tensors())),
    ]
}

/// A sandbox whose picture model is this one, in the folder `little`.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    let folder = sandbox.path("little");
    std::fs::create_dir(&folder).unwrap();
    for (name, content) in files() {
        std::fs::write(folder.join(name), content).unwrap();
    }
    sandbox.with("VIDEOARM_PICTURE_MODEL", folder)
}

fn tensors() -> Vec<(String, Vec<usize>)> {
    let mut tensors = Vec::new();
    let mut layer = |name: String, sizes: &[usize]| {
        tensors.push((format!("{name}bias"), vec![sizes[0]]));
        tensors.push((format!("{name}weight"), sizes.to_vec()));
    };
    let mut blocks = vec!["vision_model.head".to_owned()];
    for tower in ["vision_model", "text_model"] {
        blocks.extend([0, 1].map(|number| format!("{tower}.encoder.layers.{number}")));
    }
    for block in blocks {
        for norm in ["layer_norm1", "layer_norm2", "layernorm"] {
            layer(format!("{block}.{norm}."), &[WIDTH]);
        }
        for part in ["q", "k", "v", "out"] {
            layer(format!("{block}.self_attn.{part}_proj."), &[WIDTH, WIDTH]);
        }
        layer(format!("{block}.mlp.fc1."), &[2 * WIDTH, WIDTH]);
        layer(format!("{block}.mlp.fc2."), &[WIDTH, 2 * WIDTH]);
    }
    for (name, sizes) in [
        (
            "vision_model.embeddings.patch_embedding.",
            &[WIDTH, 3, 8, 8][..],
        ),
        ("vision_model.embeddings.position_embedding.", &[16, WIDTH]),
        ("vision_model.post_layernorm.", &[WIDTH]),
        ("vision_model.head.attention.in_proj_", &[3 * WIDTH, WIDTH]),
        ("vision_model.head.attention.out_proj.", &[WIDTH, WIDTH]),
        ("text_model.embeddings.token_embedding.", &[4, WIDTH]),
        ("text_model.embeddings.position_embedding.", &[8, WIDTH]),
        ("text_model.final_layer_norm.", &[WIDTH]),
        ("text_model.head.", &[WIDTH, WIDTH]),
    ] {
        layer(name.to_owned(), sizes);
    }
    tensors.push(("vision_model.head.probe".to_owned(), vec![1, 1, WIDTH]));
    tensors.extend(["logit_scale", "logit_bias"].map(|name| (name.to_owned(), vec![1])));
    tensors
}

fn safetensors(tensors: &[(String, Vec<usize>)]) -> Vec<u8> {
    let (mut header, mut data) = (json!({}), Vec::new());
    let mut random = fastrand::Rng::with_seed(1);
    for (name, sizes) in tensors {
        let start = data.len();
        for _ in 0..sizes.iter().product() {
            data.extend((2.0 * random.f32() - 1.0).to_le_bytes());
        }
        header[name] = json!({"dtype": "F32", "shape": sizes, "data_offsets": [start, data.len()]});
    }
    let header = header.to_string().into_bytes();
    [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()
}
