//! Runs the real commands, with the real ffmpeg, yt-dlp, tesseract, PP-OCR, Whisper and SigLIP.

mod architecture;
mod clip;
mod download;
mod frames;
#[cfg(unix)]
mod happened;
#[cfg(unix)]
mod library;
mod manual;
mod mcp;
mod next;
mod onnx;
mod outputs;
mod pictures;
mod reference;
mod released;
mod search;
mod sound;
mod speech;
pub mod support;
mod task;
mod upkeep;
