//! Takes bindgen's place in the build script of whisper-rs-sys, which is pinned.
//!
//! That package ships ready-made bindings, but uses them only if a variable says so, and
//! `cargo install --git` sets none. They were also made on Linux, and do not compile with MSVC.
//! This crate has just the calls that the script makes, and answers with those bindings.

use std::convert::Infallible;
use std::path::Path;
use std::{env, fs, io};

/// Takes bindgen's options, none of which matters to bindings that are already made.
#[derive(Default)]
pub struct Builder(());

macro_rules! ignored_options {
    ($($name:ident)*) => {$(
        /// Has no effect.
        pub fn $name<T>(self, _option: T) -> Self {
            self
        }
    )*};
}

impl Builder {
    ignored_options!(clang_arg header parse_callbacks rust_edition rust_target);

    /// Reads the bindings of the package that is being built, and fits them to the target.
    pub fn generate(self) -> io::Result<Bindings> {
        let text = fs::read_to_string("src/bindings.rs")?;
        if env::var("CARGO_CFG_TARGET_ENV").as_deref() != Ok("msvc") {
            return Ok(Bindings(text));
        }
        optimise_under_msvc();
        Ok(Bindings(for_msvc(&text)))
    }
}

/// With MSVC an enum is signed, and `long` has 32 bits. Only the C library's own types hold a
/// `long`, and nothing uses them, so only their layout checks must go. Those of ggml and whisper stay.
fn for_msvc(bindings: &str) -> String {
    let is_ours = |text: &str| text.contains(" ggml_") || text.contains(" whisper_");
    let mut lines = bindings.lines().peekable();
    let mut fitted = String::new();
    while let Some(line) = lines.next() {
        if line == "const _: () = {" && lines.peek().is_some_and(|check| !is_ours(check)) {
            fitted += "const _: () = {};";
            lines.find(|&line| line == "};");
        } else if line.starts_with("pub type") && is_ours(line) {
            fitted += &line.replace("= ::std::os::raw::c_uint;", "= ::std::os::raw::c_int;");
        } else {
            fitted += line;
        }
        fitted.push('\n');
    }
    fitted
}

/// Unless these are set, the cmake crate replaces them with flags that do not optimise. The script
/// hands its own variables to CMake after it has made the bindings.
fn optimise_under_msvc() {
    for name in ["CMAKE_C_FLAGS_RELEASE", "CMAKE_CXX_FLAGS_RELEASE"] {
        if env::var_os(name).is_none() {
            // SAFETY: the build script has one thread.
            unsafe { env::set_var(name, "-O2 -Ob2 -DNDEBUG") };
        }
    }
}

/// Rust source.
pub struct Bindings(String);

impl Bindings {
    /// Writes the source.
    pub fn write_to_file(&self, path: impl AsRef<Path>) -> io::Result<()> {
        fs::write(path, &self.0)
    }
}

/// An option of [`Builder`].
pub enum RustEdition {
    /// The one that the script names.
    Edition2021,
}

/// An option of [`Builder`].
pub struct RustTarget;

impl RustTarget {
    /// Accepts any version.
    pub fn stable(_minor: u64, _patch: u64) -> Result<Self, Infallible> {
        Ok(Self)
    }
}

/// An option of [`Builder`].
#[derive(Default)]
pub struct CargoCallbacks;

impl CargoCallbacks {
    /// Makes the option.
    pub fn new() -> Self {
        Self
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn msvc_gets_signed_enums_and_keeps_the_checks_of_ggmls_types() {
        let linux = "pub type __uint32_t = ::std::os::raw::c_uint;
pub type ggml_op = ::std::os::raw::c_uint;
const _: () = {
    [\"Size of _IO_FILE\"][216];
};
const _: () = {
    [\"Size of ggml_tensor\"][336];
};
";
        let msvc = "pub type __uint32_t = ::std::os::raw::c_uint;
pub type ggml_op = ::std::os::raw::c_int;
const _: () = {};
const _: () = {
    [\"Size of ggml_tensor\"][336];
};
";
        assert_eq!(super::for_msvc(linux), msvc);
    }
}
