"""Which clusters survive errors in the distances: proofs, and estimates."""

from bwca._stability.certify import stability
from bwca._stability.report import Stability
from bwca._stability.trials import Persistence, persistence

__all__ = ["Persistence", "Stability", "persistence", "stability"]
