"""Short programs to copy. scripts/models runs each."""
