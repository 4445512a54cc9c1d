//! Turns a video into labelled grids: choose, decode, lay out, draw.
