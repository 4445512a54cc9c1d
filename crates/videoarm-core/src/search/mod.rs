//! Finds moments: scene changes, on-screen text and matches for a query.
