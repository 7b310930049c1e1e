from tests.sweeper.support import workspace  # noqa: F401
