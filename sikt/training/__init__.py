"""Training, fine-tuning and ablation by retraining."""

from sikt.training.pretraining import pretrain
from sikt.training.retraining import ablate_by_retraining
from sikt.training.tuning import EPOCHS, Trained, train

__all__ = ["EPOCHS", "Trained", "ablate_by_retraining", "pretrain", "train"]
