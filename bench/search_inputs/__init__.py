"""Generated videos with known events, for the search benchmark."""
