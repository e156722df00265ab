"""Running graphs: operators are traced into plans, which are kept and replayed."""
