"""GPU memory, and plans that are recorded once and replayed."""
