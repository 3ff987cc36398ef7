"""Sort 1,797 handwritten digits by asking for the classes of only 50.

The data set's own labels play the user. In a real tool, `ask` shows the image and waits.
"""

from sklearn.datasets import load_digits

from eacc import GuidedEAC, consistency_index

X, digits = load_digits(return_X_y=True)


def ask(row):
    """The row's class, or None if the user cannot tell. This one gives up on every tenth."""
    return None if row % 10 == 0 else f"digit {digits[row]}"


model = GuidedEAC(n_clusters=10, random_state=0).fit(X)
at_first = consistency_index(digits, model.labels_)
print(f"No questions: {at_first:.1%} right")

known, skipped = [None] * len(X), []
for n_rounds in range(1, 6):
    for row in model.suggest_points(10, skip=skipped):
        known[row] = ask(row)
        if known[row] is None:
            skipped.append(row)
    model.recluster(partial_labels=known)
    print(f"{10 * n_rounds} questions: {consistency_index(digits, model.labels_):.1%} right")

print("The clusters are", ", ".join(map(str, model.cluster_classes_)))
print("The rows most worth a second look are", model.confidence_.argsort()[:5].tolist())
assert consistency_index(digits, model.labels_) > at_first
