//! `videoarm-doctor`.
