"""Find the intents in customers' messages, name them, and sort tomorrow's messages into them.

The messages are made up, and their vectors count words. Sentence embeddings go in the same way.
"""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from eacc import GuidedEAC, match_labels, plot

WORDS = {
    "lost card": "card lost stolen missing wallet block freeze",
    "refund": "refund return money back purchase merchant cancel",
    "transfer": "transfer send recipient abroad pending arrive account",
    "password": "password reset login forgot locked app code",
    "fees": "fee charged extra cost statement monthly why",
}
FILLER = "hello please help my the I need today thanks can you".split()
OFF_TOPIC = ["will it rain in Lisbon", "play some jazz", "hello recipe for lentil soup"]
rng = np.random.default_rng(0)


def write_messages(count):
    intents = rng.choice(list(WORDS), count, p=[0.35, 0.25, 0.2, 0.12, 0.08])
    words = (
        [*rng.choice(WORDS[i].split(), 4, replace=False), *rng.choice(FILLER, 2)] for i in intents
    )
    return [" ".join(rng.permutation(each)) for each in words], intents


embed = HashingVectorizer(n_features=2**12).transform
messages, truth = write_messages(600)
X = embed(messages)

# Find the intents, and read a few typical messages of each.
model = GuidedEAC("auto", random_state=0).fit(X)
for cluster, rows in enumerate(model.exemplars(2)):
    print(cluster, [messages[row] for row in rows])

# Name the exemplars, then the messages that the model asks about. The truth plays the user.
known = [None] * len(messages)
rows = np.concatenate(model.exemplars(1))
for _ in range(3):
    for row in rows:
        known[row] = str(truth[row])
    rows = model.recluster(partial_labels=known).suggest_points(5)
print("The intents are", ", ".join(map(str, model.cluster_classes_)))
plot.clusters(X, model.labels_).figure.savefig("intents.png")

# Sort tomorrow's messages. Those less typical than 99% of today's are out of scope.
new, new_truth = write_messages(100)
X_new = embed(new + OFF_TOPIC)
out_of_scope = model.score_samples(X_new) < np.quantile(model.score_samples(X), 0.01)
intents = model.cluster_classes_[model.predict(X_new)]
chances = model.predict_proba(X_new).max(axis=1)
print(f"{new[0]!r} is about {intents[0]}, with a chance of {chances[0]:.0%}")
print("Out of scope:", np.array(new + OFF_TOPIC)[out_of_scope].tolist())

# Fit again on both days. Clusters are numbered by first row, so restore yesterday's numbers.
both = sparse.vstack([X, X_new[~out_of_scope]])
known += [None] * (both.shape[0] - len(known))
labels = GuidedEAC("auto", random_state=0).fit_predict(both, partial_labels=known)
labels = match_labels(labels, model.labels_)

assert out_of_scope[100:].all()
assert np.mean(intents[:100] == new_truth) > 0.95
assert np.mean(labels[:600] == model.labels_) > 0.95
