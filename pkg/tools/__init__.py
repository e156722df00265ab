"""Ways to look inside a model's run. What is named here works natively and in browsers."""

from .ceilings import Ceilings, measure_ceilings
from .inputs import random_feeds
from .inspection import Inspection, inspect, inspect_async
from .profiling import Profile, profile, profile_async
from .tuning import Tuning, tune, tune_async

__all__ = [
    "Ceilings",
    "Inspection",
    "Profile",
    "Tuning",
    "inspect",
    "inspect_async",
    "measure_ceilings",
    "profile",
    "profile_async",
    "random_feeds",
    "tune",
    "tune_async",
]
