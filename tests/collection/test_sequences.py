"""Random sequences of calls, against a naive record of what must hold."""

import numpy as np
import pytest

from eacc import Collection, ConstraintConflict, GuidedEAC


class Trial:
    def __init__(self, seed, path):
        self.rng, self.path, self.n_ids = np.random.default_rng(seed), path, 60
        n_clusters = ["auto", 3, range(2, 6)][seed % 3]
        estimator = GuidedEAC(n_clusters, n_partitions=8, random_state=0)
        self.rows = Collection(self.draw(60, 3), range(60), estimator)
        self.labels, self.pairs, self.history = {}, {}, []
        self.ever = set(self.now().values())

    def draw(self, count, n_blobs):
        return self.rng.normal(12 * np.eye(5)[self.rng.integers(n_blobs, size=count)])

    def now(self):
        found = self.rows.assignments()
        return dict(zip(found.id.tolist(), found.cluster.tolist(), strict=True))

    def some(self, values, count):
        return self.rng.permutation(sorted(set(values)))[:count].tolist()

    def label(self, now):
        answers = {key: self.rng.choice([*"abcd", None]) for key in self.some(now, 2)}
        change = self.rows.label(answers)
        self.labels = {key: name for key, name in (self.labels | answers).items() if name}
        return change

    def guess(self, now):
        return self.rows.label({k: self.rng.choice([*"abc"]) for k in self.some(now, 6)}, by="llm")

    def link(self, now):
        pair, same = tuple(sorted(self.some(now, 2))), self.rng.random() < 0.5
        change = self.rows.link(**{"must_link" if same else "cannot_link": [pair]})
        self.pairs = self.pairs | {pair: same}
        return change

    def merge(self, now):
        merged = self.some(now.values(), 2)
        change = self.rows.merge(merged)
        sizes = {cluster: list(now.values()).count(cluster) for cluster in merged}
        assert sizes[change.closed[0]] == min(sizes.values())
        assert {now[key] for key in change.moved} == set(change.closed)
        return self.rewritten(change, now, merged)

    def split(self, now):
        [cluster] = self.some(now.values(), 1)
        change = self.rows.split(cluster)
        assert {now[key] for key in change.moved} == {cluster}
        assert 2 * len(change.moved) <= list(now.values()).count(cluster)
        return self.rewritten(change, now, [cluster])

    def rewritten(self, change, now, edited):
        self.labels = {key: name for key, name in self.labels.items() if now[key] not in edited}
        self.pairs = {pair: same for pair, same in self.pairs.items() if now[pair[0]] not in edited}
        return change

    def add(self, _):
        self.n_ids += 15
        return self.rows.add(self.draw(15, 5), range(self.n_ids - 15, self.n_ids))

    def remove(self, now):
        gone = set(self.some(now, 6))
        self.labels = {key: name for key, name in self.labels.items() if key not in gone}
        self.pairs = {pair: same for pair, same in self.pairs.items() if not gone & set(pair)}
        return self.rows.remove(gone)

    def refit(self, _):
        return self.rows.refit()

    def step(self):
        call = self.rng.choice("label guess link merge split add remove refit undo load".split())
        before, record = self.now(), (self.labels, self.pairs)
        if call == "load":
            self.rows.save(self.path)
            self.rows, self.history = Collection.load(self.path), []
            assert self.now() == before
        elif call == "undo" and self.history:
            expected, (self.labels, self.pairs) = self.history.pop()
            self.rows.undo()
            assert self.now() == expected
        elif call != "undo":
            refusal = ValueError if call in ("merge", "split") else ConstraintConflict
            try:
                change = getattr(self, call)(before)
            except refusal:
                assert self.now() == before
            else:
                self.check(call, change, before, record)

    def check(self, call, change, before, record):
        now = self.now()
        assert change.moved == [key for key in before if now.get(key, before[key]) != before[key]]
        assert change.opened == sorted(set(now.values()) - set(before.values()))
        assert change.closed == sorted(set(before.values()) - set(now.values()))
        assert not self.ever & set(change.opened)
        self.ever |= set(change.opened)
        assert self.rows.assignments(list(self.labels)).name.tolist() == [*self.labels.values()]
        assert all((now[a] == now[b]) == same for (a, b), same in self.pairs.items())
        if call in ("add", "remove"):
            assert change.moved == []
            self.history = []
        elif call != "refit":
            self.history.append((before, record))


@pytest.mark.filterwarnings("ignore:.*n_clusters=")
@pytest.mark.parametrize("seed", [*range(13), 22, 30])
def test_any_sequence_of_calls(seed, tmp_path):
    trial = Trial(seed, tmp_path / "file")
    for _ in range(30):
        trial.step()
    assert len(trial.rows) == len(trial.now())
