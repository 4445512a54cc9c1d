//! What a file is: its streams, its frame index, and times within it.
