"""Other spellings of what the compiler refuses or misreads. Most are rows: see `table`."""
