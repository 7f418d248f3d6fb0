"""The statistics that the two papers report, computed as they compute them."""

from collections.abc import Sequence

import numpy as np
from scipy import stats
lazy from sklearn import impute, metrics, model_selection, pipeline, preprocessing, svm

from dementia_kit.arrays import Bools, Floats, Ints
from dementia_kit.evaluation.bootstrap import Sample
from dementia_kit.evaluation.metrics import status_metrics


@np.errstate(divide="ignore", invalid="ignore")
def class_metrics(actual: Ints, chances: Floats, levels: Sequence[str]) -> dict[str, float]:
    """Accuracy and macro AUC; and for each class, one-vs-rest accuracy, precision and recall."""
    likeliest, everyone = chances.argmax(axis=1), Sample(np.arange(len(actual)), np.ones((len(actual), 1)))
    metrics = {"Accuracy": (likeliest == actual).mean(), "AUC": status_metrics(everyone, actual, chances)["auc"][0]}
    for place, level in enumerate(levels):
        said, was = likeliest == place, actual == place
        metrics[f"{level}: one-vs-rest accuracy"] = (said == was).mean()
        metrics[f"{level}: precision"] = (said & was).sum() / said.sum()
        metrics[f"{level}: recall"] = (said & was).sum() / was.sum()
    return metrics


def band(scores: Floats) -> tuple[float, float]:
    """The mean over folds, and t·sd/sqrt(folds). Folds share training people, so this band is too narrow."""
    known = scores[np.isfinite(scores)]
    if len(known) < 2:
        return (known[0] if len(known) else np.nan), np.nan
    return float(known.mean()), stats.t.ppf(0.975, len(known) - 1) * stats.sem(known)


def wilcoxon(errors: Floats, others: Floats) -> float:
    """The two-sided p value of paired errors."""
    return float(stats.wilcoxon(errors, others).pvalue) if (errors != others).any() else 1.0


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    return np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)[np.argsort(order)]  # type: ignore[no-any-return]


def svm_metrics(features: Floats, positive: Bools, train: Bools, test: Bools) -> dict[str, float]:
    """An RBF SVM on mean-filled, standardised features, with C chosen inside the training people."""
    steps = pipeline.make_pipeline(
        impute.SimpleImputer(keep_empty_features=True), preprocessing.StandardScaler(), svm.SVC()
    )
    model = model_selection.GridSearchCV(steps, {"svc__C": [0.1, 1, 10]}, cv=3).fit(features[train], positive[train])
    score, actual = model.decision_function(features[test]), positive[test]
    right = (score > 0) == actual
    return {
        "Accuracy": right.mean(),
        "Sensitivity": right[actual].mean(),
        "Specificity": right[~actual].mean(),
        "AUC": metrics.roc_auc_score(actual, score),
    }
