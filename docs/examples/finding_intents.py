"""Find the intents in customers' messages, name them, and keep them up as new messages arrive.

The messages are made up, and their vectors count words. Sentence embeddings go in the same way.
"""

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from eacc import Collection, GuidedEAC, describe

WORDS = {
    "lost card": "card lost stolen missing wallet block freeze",
    "refund": "refund return money back purchase merchant cancel",
    "transfer": "transfer send recipient abroad pending arrive account",
    "password": "password reset login forgot locked app code",
    "fees": "fee charged extra cost statement monthly why",
    "mortgage": "mortgage house loan rate fixed repay broker",
}
FILLER = "hello please help my the I need today thanks can you".split()
embed = HashingVectorizer(n_features=2**12).transform
rng, text, truth = np.random.default_rng(0), {}, {}


def receive(count, intents):
    """The vectors and the ids of some new messages."""
    ids = [f"T{len(text) + number}" for number in range(count)]
    for key in ids:
        truth[key] = str(rng.choice(intents))
        words = [*rng.choice(WORDS[truth[key]].split(), 4, replace=False), *rng.choice(FILLER, 2)]
        text[key] = " ".join(rng.permutation(words))
    return embed(text[key] for key in ids), ids


def ask(ids):
    """The truth plays the user."""
    return {key: truth[key] for key in ids}


# Week 1: find the intents, and name the messages that the collection asks about.
tickets = Collection(*receive(600, list(WORDS)[:5]), GuidedEAC("auto", random_state=0))
for _ in range(3):
    tickets.label(ask(tickets.suggest_points(5)))

# One team handles two of them.
found = tickets.clusters()
tickets.merge(found.cluster[np.isin(found.name, ["refund", "fees"])], name="billing")
tickets.save("tickets.eacc")

# Week 2 brings a new intent, which gets a cluster before anyone has labelled it.
tickets = Collection.load("tickets.eacc")
[opened] = tickets.add(*receive(240, list(WORDS))).opened
print("New this week:", opened)
tickets.label(ask(tickets.suggest_points(1)))
tickets.remove(["T3", "T4"])  # these customers asked to be forgotten
print("A refit moved", len(tickets.refit().moved), "messages")

# Report.
rows = tickets.assignments()
words = describe([text[key] for key in rows.id], rows.name, top=3)
for cluster, name, size, exemplar in zip(*tickets.clusters().values(), strict=True):
    print(cluster, name, size, words.feature[words.cluster == name], repr(text[exemplar]))

wanted = ["billing" if truth[key] in ("refund", "fees") else truth[key] for key in rows.id]
assert np.mean(rows.name == wanted) > 0.98
assert set(rows.name[rows.cluster == opened]) == {"mortgage"}
