"""The family of distributed fits, whose parts are in this process."""

import numpy as np

from . import spaces
from .cases import Case
from .checks import check_fit
from .fits import add_common, add_limits, add_power, draw_shape, draw_size
from .script import Script, keywords, source
from .spaces import chance, pick


def fit_parts(seed):
    rng = np.random.default_rng(seed)
    estimator = pick(rng, "KCenter", "KMedian", "KMeans")
    outliers, limited = chance(rng, 0.25), chance(rng, 0.4)
    n, k, n_replicas = draw_shape(rng, chance(rng, 0.2), outliers)
    if estimator != "KMeans" and not (outliers or limited) and k < 4:
        n = draw_size(rng, 9) * pick(rng, 1, 3)
    space = spaces.points(rng, n, ["euclidean"] if estimator == "KMeans" else spaces.POINT_METRICS)
    case = Case.draw(rng, estimator, space, k, n_replicas=n_replicas)
    case.distributed = True
    if estimator == "KMeans":
        case.options["bound"] = chance(rng, 0.5)
    add_common(rng, case, outliers, limited)
    add_power(rng, case)
    if limited:
        add_limits(rng, case, demands=False)

    cuts = np.sort(rng.integers(0, n + 1, pick(rng, 0, 1, 1, 2)))  # a part may be empty
    arguments = {name: np.split(values, cuts) for name, values in case.arguments.items()}
    if chance(rng, 0.6):
        arguments["summary_size"] = int(rng.integers(k, n + 1))
    if chance(rng, 0.7):
        arguments["n_rounds"] = pick(rng, 1, 2, 3)

    def fit():
        script = Script()
        script.let("parts", source(np.split(space.X, cuts)))
        script.let("model", case.estimator_source())
        return script.let("model", f"bwca.distributed.fit(model, parts, {keywords(arguments)})")

    return check_fit(case, fit)[0]
