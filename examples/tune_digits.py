"""Learn a linkage on some handwritten digits, and score it on others."""

from sklearn.datasets import load_digits

import bwca

X, y = load_digits(return_X_y=True)
instances, labelings = bwca.datasets.sample_instances(X, y, 200, n_held_out=200, random_state=0)
best = bwca.tune_linkage(instances, labelings, ["minmax_mix", "minmax_power"], held_out=200)

print(f"{best.method} linkage, alpha {best.alpha}, training error {best.loss:.1%}")
for name, (mean, low, high) in {"tuned": best.held_out, **best.baselines}.items():
    print(f"{name:9} held-out error {mean:.1%} (95% interval {low:.1%} to {high:.1%})")

print("Sizes of five clusters of a new instance:", end=" ")
labels = best.estimator(5).fit_predict(instances[-1])
print(*(int((labels == cluster).sum()) for cluster in range(5)))
