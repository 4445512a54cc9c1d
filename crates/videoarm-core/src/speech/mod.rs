//! Turns captions or sound into timed text.
