//! What a container's writer has to know of a packet.

/// One packet of an excerpt.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    /// At least the sample's place in the excerpt.
    pub pts: u32,
    pub size: u32,
    pub is_key: bool,
}
