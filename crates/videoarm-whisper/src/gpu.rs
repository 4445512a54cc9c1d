//! Whether a GPU can really be used.
//!
//! ggml lists a device that it cannot open, as Metal's is in a sandbox. whisper.cpp then follows a
//! null buffer, as it does when the device's memory is full. So the device is tried first.

use std::ffi::CStr;

use whisper_rs_sys as ggml;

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

/// What a session and the backend's own libraries take beside the weights, with the largest model.
const WORKING_BYTES: u64 = 1 << 30;

/// Why the processor is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NoGpu {
    /// The backend lists no device.
    #[error("no GPU was found")]
    NotFound,
    /// It is listed, but denied to this process or taken by another.
    #[error("the GPU does not open, as in a sandbox")]
    DoesNotOpen,
    /// It opened, but could not give the memory.
    #[error("the GPU has too little free memory")]
    IsFull,
}

/// Opens the GPU that whisper.cpp would choose, and takes from it the memory that weights of this
/// size need. Gives the device's name, and keeps nothing.
pub fn try_gpu(weight_bytes: u64) -> Result<String, NoGpu> {
    // With no logging feature chosen, this silences ggml.
    whisper_rs::install_logging_hooks();
    let kinds = [
        ggml::ggml_backend_dev_type_GGML_BACKEND_DEVICE_TYPE_GPU,
        ggml::ggml_backend_dev_type_GGML_BACKEND_DEVICE_TYPE_IGPU,
    ];
    // SAFETY: ggml's list of devices is made on first use, and they live as long as the process.
    unsafe {
        let mut devices =
            (0..ggml::ggml_backend_dev_count()).map(|i| ggml::ggml_backend_dev_get(i));
        let device = devices.find(|&device| kinds.contains(&ggml::ggml_backend_dev_type(device)));
        let device = device.ok_or(NoGpu::NotFound)?;
        #[cfg(feature = "cuda")]
        open_cuda()?;
        try_device(device, weight_bytes.saturating_add(WORKING_BYTES))
    }
}

/// # Safety
/// `device` must be one of ggml's.
unsafe fn try_device(device: ggml::ggml_backend_dev_t, bytes: u64) -> Result<String, NoGpu> {
    // SAFETY: each pointer is checked before it is used, and freed once. The name is the device's.
    unsafe {
        let backend = ggml::ggml_backend_dev_init(device, std::ptr::null());
        if backend.is_null() {
            return Err(NoGpu::DoesNotOpen);
        }
        let buffer =
            ggml::ggml_backend_alloc_buffer(backend, bytes.try_into().unwrap_or(usize::MAX));
        let has_room = !buffer.is_null();
        ggml::ggml_backend_buffer_free(buffer);
        ggml::ggml_backend_free(backend);
        let name = CStr::from_ptr(ggml::ggml_backend_dev_description(device));
        (has_room.then(|| name.to_string_lossy().into_owned())).ok_or(NoGpu::IsFull)
    }
}

/// ggml aborts where CUDA cannot make its context, so that is done here, where it gives an error.
#[cfg(feature = "cuda")]
fn open_cuda() -> Result<(), NoGpu> {
    const OUT_OF_MEMORY: i32 = 2;
    unsafe extern "C" {
        safe fn cudaSetDevice(device: i32) -> i32;
    }
    match cudaSetDevice(0) {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(NoGpu::IsFull),
        _ => Err(NoGpu::DoesNotOpen),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every machine has the processor's device, and it answers as a GPU's does.
    #[test]
    fn a_device_passes_only_if_it_gives_the_memory() {
        let kind = ggml::ggml_backend_dev_type_GGML_BACKEND_DEVICE_TYPE_CPU;
        // SAFETY: the device is ggml's.
        let with = |bytes| unsafe { try_device(ggml::ggml_backend_dev_by_type(kind), bytes) };
        assert!(with(1 << 20).is_ok_and(|name| !name.is_empty()));
        assert_eq!(with(1 << 60), Err(NoGpu::IsFull));
    }
}
