"""Ways to look inside a model's run. What is named here works natively and in browsers."""

from .ceilings import Ceilings, measure_ceilings
from .inputs import random_feeds
from .profiling import Profile, profile, profile_async

__all__ = ["Ceilings", "Profile", "measure_ceilings", "profile", "profile_async", "random_feeds"]
