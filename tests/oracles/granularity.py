"""A tree's branches as sets of leaves, and every way to pick disjoint ones."""

from itertools import product


def leaves_of_branches(children):
    branches = [[leaf] for leaf in range(len(children) + 1)]
    for left, right in children:
        branches.append(branches[left] + branches[right])
    return branches


def disjoint_choices(children, branch):
    yield [branch]
    if branch <= len(children):
        yield []
    else:
        sides = (disjoint_choices(children, side) for side in children[branch - len(children) - 1])
        yield from (left + right for left, right in product(*sides))
