//! Fetches videos, audio and captions with yt-dlp.
