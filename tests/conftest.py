import os

# Before the core loads, and so also for the processes that tests start.
os.environ["BWCA_ASSERTIONS"] = "1"
