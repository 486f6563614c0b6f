"""Writes the example's files: two scikit-learn models of upright digits, each tried on digits with a band missing.

The digits are by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
"""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

images, labels = load_digits(return_X_y=True)
order = np.random.default_rng(1).permutation(len(labels))
source, few, new = order[:600], order[600:660], order[1197:]
images = images / 16
damaged = images[new] * (np.arange(64) // 16 != 1)

target = MLPClassifier((32,), max_iter=1000, random_state=1).fit(images[source], labels[source])
components = PCA(16, random_state=1).fit(images[few])
peer = LogisticRegression().fit(components.transform(images[few]), labels[few])

np.savez_compressed(
    Path(__file__).with_name("digits.npz"),
    target_features=np.maximum(damaged @ target.coefs_[0] + target.intercepts_[0], 0).astype(np.float16),
    peer_features=components.transform(damaged).astype(np.float16),
    target_predictions=target.predict_proba(damaged).astype(np.float16),
    peer_predictions=peer.decision_function(components.transform(damaged)).astype(np.float16),
    labels=labels[new].astype(np.uint8),
)
