//! Has glibc give freed memory back to the system.
//!
//! Left alone, it lets each thread's arena keep as much as that thread ever needed, so a server
//! creeps up to the sum of all their peaks and stays there. Elsewhere this does nothing.

/// Call it before any thread starts. Fixed thresholds stop glibc from raising them as it goes.
pub(crate) fn keep_arenas_small() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        /// Free memory at an arena's end that is kept; glibc's own starting value.
        const KEPT_BYTES: i32 = 128 << 10;
        /// A larger block has a mapping of its own. The small pictures of a scan stay below it.
        const MAPPED_BYTES: i32 = 4 << 20;
        // SAFETY: mallopt takes plain integers, and changes only when memory is mapped or returned.
        unsafe {
            libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_BYTES);
            libc::mallopt(libc::M_MMAP_THRESHOLD, MAPPED_BYTES);
        }
    }
}

/// For the end of a call: also returns the free pages inside the arenas.
pub(crate) fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim takes a plain integer, and locks each arena that it trims.
    unsafe {
        libc::malloc_trim(0);
    }
}
