//! Compiles the hook through which ggml calls our kernels, against ggml's own headers.

use std::env;
use std::path::PathBuf;

const HOOK: &str = "src/kernels/hook.cpp";

fn main() {
    println!("cargo::rerun-if-changed={HOOK}");
    // With DOCS_RS, whisper-rs-sys compiles no C++ either, so the Rust can be checked for any target.
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    let is_only_checked = env::var_os("DOCS_RS").is_some();
    if is_only_checked || env::var("CARGO_CFG_TARGET_ARCH").as_deref() != Ok("x86_64") {
        return;
    }
    let root = env::var_os("DEP_WHISPER_ROOT").expect("whisper-rs-sys names its build folder");
    let ggml = PathBuf::from(root).join("whisper.cpp/ggml");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .warnings(false)
        .includes(["include", "src", "src/ggml-cpu"].map(|folder| ggml.join(folder)))
        .file(HOOK)
        .compile("videoarm_hook");
}
