"""How long one invocation may loop. Mesa 22 counts all its loops together, and silently stops them at 65,535 turns."""

from collections.abc import Sequence

MAX_TURNS = 60_000  # where `loop_turns` counts them exactly
MAX_LOOPS = 50_000  # where they are estimated
MAX_LOOPS_PER_OUTPUT = 14_000  # for `generate`, in which an invocation may make four outputs


def loop_turns(lengths: Sequence[int]) -> int:
    """What nested loops of these lengths count against the limit, where leaving a loop takes a turn too."""
    turns = 0
    for length in reversed(lengths):
        turns = length * (turns + 1) + 1
    return turns
