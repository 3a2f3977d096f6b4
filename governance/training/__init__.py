"""Train the calibrated ensemble and write it as a bundle."""

from governance.training.config import TrainingConfig
from governance.training.run import train

__all__ = ["TrainingConfig", "train"]
