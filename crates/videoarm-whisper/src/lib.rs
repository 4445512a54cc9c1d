//! whisper.cpp, built with its fast kernels.
