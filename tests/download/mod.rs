//! `videoarm-download`, and URLs given to the other commands.
