//! One question about a video: its memory file, its ledger and its review.
