//! What this build and this machine offer to run the network on.

#[cfg(target_arch = "x86_64")]
use crate::kernels::instructions::Instructions;

/// The GPU backend that is built in, whether or not the machine has a device for it.
pub const GPU_BACKEND: Option<&str> = if cfg!(feature = "cuda") {
    Some("CUDA")
} else if cfg!(feature = "vulkan") {
    Some("Vulkan")
} else if cfg!(any(
    feature = "metal",
    all(target_os = "macos", target_arch = "aarch64")
)) {
    Some("Metal")
} else {
    None
};

/// The fast kernels that this processor gets; `None` where there are only slow ones.
pub fn kernels() -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    return Instructions::available().last().map(Instructions::name);
    // ggml has its own for 8-bit weights, which converted models hold.
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_feature = "neon").then_some("NEON")
}

/// Whether there is a device of a kind that whisper.cpp would choose.
pub(crate) fn has_gpu() -> bool {
    let kinds = [
        whisper_rs_sys::ggml_backend_dev_type_GGML_BACKEND_DEVICE_TYPE_GPU,
        whisper_rs_sys::ggml_backend_dev_type_GGML_BACKEND_DEVICE_TYPE_IGPU,
    ];
    // SAFETY: this only reads ggml's list of devices, which is made on first use.
    let device = |kind| unsafe { whisper_rs_sys::ggml_backend_dev_by_type(kind) };
    kinds.into_iter().any(|kind| !device(kind).is_null())
}
