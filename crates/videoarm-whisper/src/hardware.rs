//! What the processor offers to run the network on.

use whisper_rs_sys as ggml;

#[cfg(target_arch = "x86_64")]
use crate::kernels::instructions::Instructions;

/// The fast kernels that this processor gets; `None` where there are only slow ones.
pub fn kernels() -> Option<&'static str> {
    if missing_instructions().is_some() {
        return None;
    }
    #[cfg(target_arch = "x86_64")]
    return Instructions::available().last().map(Instructions::name);
    // ggml's kernels for 8-bit weights, which converted models hold, are fast only with these.
    // SAFETY: this only reads how ggml was built.
    #[cfg(not(target_arch = "x86_64"))]
    (unsafe { ggml::ggml_cpu_has_dotprod() } != 0).then_some("NEON dot product")
}

/// Instructions that ggml was compiled to use and this processor lacks. To run it would crash.
pub fn missing_instructions() -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let sets: &[(_, unsafe extern "C" fn() -> _, _)] = &[
        (
            "AVX2",
            ggml::ggml_cpu_has_avx2,
            is_x86_feature_detected!("avx2"),
        ),
        (
            "AVX-512",
            ggml::ggml_cpu_has_avx512,
            is_x86_feature_detected!("avx512f"),
        ),
    ];
    #[cfg(target_arch = "aarch64")]
    let sets: &[(_, unsafe extern "C" fn() -> _, _)] = &[(
        "dot product",
        ggml::ggml_cpu_has_dotprod,
        std::arch::is_aarch64_feature_detected!("dotprod"),
    )];
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let sets: &[(&str, unsafe extern "C" fn() -> i32, bool)] = &[];
    // SAFETY: these only read how ggml was built.
    let missing =
        (sets.iter()).find(|(_, is_used, is_present)| !is_present && unsafe { is_used() } != 0);
    missing.map(|&(name, ..)| name)
}
