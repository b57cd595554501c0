"""Linear and integer programmes on HiGHS, for what the core leaves undecided."""
