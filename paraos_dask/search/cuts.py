"""Finding clusters: sets of variables in which no member takes all its parents from outside.

An acyclic network has none, since the earliest member of any set has no parent in it. The *cover* of a
set is the weight of its members' parent sets that avoid it, so a mixture of networks covers every set
by at least one.
"""

import numpy as np

from ..jit import inlined, kernel, routine
from ..simd import lowest_bit

_VIOLATION = 1e-5  # well above the solver's tolerance, so that a cluster it holds is never found again
_KEPT = 2  # clusters from the search around one variable
_STEPS, _TENURE = 16, 5  # of the tabu search
_ENOUGH, _MOST = 10, 100  # clusters in a round
_NODES = (32, 1024, 32768)


def first_clusters(start: np.ndarray, masks: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clusters and feasible duals, without an LP. `costs` become the reduced costs.

    Each variable's first candidate costs nothing, and the candidates hold a network.
    """
    clusters, children, parents = (np.empty(len(masks), np.int64) for _ in range(3))
    duals = np.empty(len(masks))
    count = _ascend(start, masks, costs, clusters, duals, children, parents)
    useful = np.flatnonzero(duals[:count])
    return clusters[useful], duals[useful]


def violated_clusters(
    start: np.ndarray, masks: np.ndarray, weights: np.ndarray, seeds: np.ndarray, thorough: bool
) -> np.ndarray:
    """Sets that these weighted parent sets cover by less than one.

    Most lie close to the `seeds`, the clusters that bind now. Branch and bound looks for the rest, and
    goes to its largest limit only if it is to be `thorough` and nothing else is found.
    """
    n = len(start) - 1
    near = np.append(seeds, 1 << np.arange(n))
    covers = np.full(len(near), np.inf)
    _wander(start, masks, weights, near, covers, np.empty(n), np.empty(n, np.int64))
    near, first = np.unique(near, return_index=True)
    order = np.argsort(covers[first], kind="stable")[:_MOST]
    clusters = near[order[covers[first[order]] < 1 - _VIOLATION]]
    sums, stack, found = np.empty((3, n)), np.empty((n + 1, 2), np.int64), np.empty(_KEPT * n, np.int64)
    for nodes, enough in zip(_NODES, (_ENOUGH, int(thorough), 0), strict=True):
        count, complete = _branch(start, masks, weights, nodes, sums, stack, found)
        clusters = np.union1d(clusters, found[:count])
        if complete or len(clusters) >= enough:
            break
    return clusters


@routine
def _cyclic_core(children: np.ndarray, parents: np.ndarray, count: int, cluster: int) -> int:
    """What is left of `cluster` once members with a listed parent set outside it are peeled off."""
    before = 0
    while cluster != before:
        before = cluster
        for i in range(count):
            if parents[i] & cluster == 0:
                cluster &= ~children[i]
    return cluster


@kernel
def _ascend(
    start: np.ndarray,
    masks: np.ndarray,
    costs: np.ndarray,
    clusters: np.ndarray,
    duals: np.ndarray,
    children: np.ndarray,
    parents: np.ndarray,
) -> int:
    """Greedy dual ascent (Trösser, de Givry and Katsirelos 2021). Returns the number of clusters written.

    While the candidates of zero cost hold no network, take a minimal cluster of them, and lower the costs
    of the candidates that avoid it until one more is zero. `children` and `parents` list those, and every
    output is as long as `masks`.
    """
    n = len(start) - 1
    left = 0
    for v in range(n):
        children[v], parents[v] = 1 << v, masks[start[v]]
        left |= 1 << v
    for found in range(len(masks) - n + 1):
        left = _cyclic_core(children, parents, n + found, left)
        if left == 0:
            break
        cluster = left
        for v in range(n):
            if cluster >> v & 1:
                cluster = _cyclic_core(children, parents, n + found, cluster & ~(1 << v)) or cluster
        step = np.inf
        for v in range(n):
            if cluster >> v & 1:
                for i in range(start[v], start[v + 1]):
                    if (costs[i] < step) & (masks[i] & cluster == 0):
                        step = costs[i]
                        children[n + found], parents[n + found] = 1 << v, masks[i]
        for v in range(n):
            if cluster >> v & 1:
                for i in range(start[v], start[v + 1]):
                    costs[i] -= step if masks[i] & cluster == 0 else 0.0
        clusters[found], duals[found] = cluster, step
    return found


@inlined
def _weigh(
    start: np.ndarray, masks: np.ndarray, weights: np.ndarray, inside: int, outside: int, sums: np.ndarray
) -> float:
    """The cover that is certain, given the variables known to be inside and outside the cluster.

    For each undecided variable, `sums` gets what it must add by joining, what it must add by staying out,
    and its share of the weight that may still avoid the cluster.
    """
    n = len(start) - 1
    for v in range(n):
        sums[0, v] = sums[1, v] = sums[2, v] = 0.0
    cover = 0.0
    for v in range(n):
        if inside >> v & 1:
            for i in range(start[v], start[v + 1]):
                if masks[i] & inside == 0:
                    undecided = masks[i] & ~outside
                    if undecided == 0:
                        cover += weights[i]
                    elif undecided & (undecided - 1) == 0:
                        sums[1, lowest_bit(undecided)] += weights[i]
                    while undecided:
                        sums[2, lowest_bit(undecided)] += weights[i]
                        undecided &= undecided - 1
        elif not outside >> v & 1:
            joining = 0.0
            for i in range(start[v], start[v + 1]):
                joining += weights[i] if masks[i] & ~outside == 0 else 0.0
            sums[0, v] = joining
    return cover


@kernel
def _branch(
    start: np.ndarray,
    masks: np.ndarray,
    weights: np.ndarray,
    nodes: int,
    sums: np.ndarray,
    stack: np.ndarray,
    found: np.ndarray,
) -> tuple[int, bool]:
    """Branch and bound for the least covered cluster around each variable, in at most `nodes` steps each.

    Each undecided variable adds at least the smaller of its two certain costs, and no weight is counted
    for two of them: that is the bound. Returns the number of clusters written to `found`, and whether
    every search ran to its end.
    """
    n = len(start) - 1
    count, complete, done = 0, True, 0
    for root in range(n):
        limit = 1 - _VIOLATION
        stack[0, 0], stack[0, 1] = 1 << root, done
        depth, kept = 1, 0
        for _ in range(nodes):
            if depth == 0:
                break
            depth -= 1
            inside, outside = stack[depth, 0], stack[depth, 1]
            cover = _weigh(start, masks, weights, inside, outside, sums)
            room, branch, heaviest = limit - cover, -1, 0.0
            for v in range(n):
                room -= min(sums[0, v], sums[1, v])
                if sums[2, v] + sums[1, v] > heaviest:
                    branch, heaviest = v, sums[2, v] + sums[1, v]
            if room <= 0:
                continue
            if branch < 0:
                known = False
                for i in range(count):
                    known |= found[i] == inside
                if not known:
                    limit = cover - _VIOLATION
                    found[count + kept % _KEPT] = inside
                    kept += 1
                continue
            joins = leaves = 0
            for v in range(n):
                joins |= (sums[1, v] - sums[0, v] >= room) << v
                leaves |= (sums[0, v] - sums[1, v] >= room) << v
            if joins | leaves:
                stack[depth, 0], stack[depth, 1] = inside | joins, outside | leaves
                depth += 1
            else:
                first = 1 if sums[0, branch] < sums[2, branch] else 0
                stack[depth + first, 0], stack[depth + first, 1] = inside | 1 << branch, outside
                stack[depth + 1 - first, 0], stack[depth + 1 - first, 1] = inside, outside | 1 << branch
                depth += 2
        count += min(kept, _KEPT)
        complete &= depth == 0
        if depth == 0 and kept == 0:
            done |= 1 << root
    return count, complete


@inlined
def _flips(
    start: np.ndarray, masks: np.ndarray, weights: np.ndarray, cluster: int, changes: np.ndarray
) -> float:
    """The cover of `cluster`, and in `changes` how it moves when each variable joins or leaves."""
    n = len(start) - 1
    for v in range(n):
        changes[v] = 0.0
    cover = 0.0
    for v in range(n):
        avoiding = 0.0
        if cluster >> v & 1:
            for i in range(start[v], start[v + 1]):
                met = masks[i] & cluster
                if met == 0:
                    avoiding += weights[i]
                    rest = masks[i]
                    while rest:
                        changes[lowest_bit(rest)] -= weights[i]
                        rest &= rest - 1
                elif met & (met - 1) == 0:
                    changes[lowest_bit(met)] += weights[i]
            cover += avoiding
            changes[v] -= avoiding
        else:
            for i in range(start[v], start[v + 1]):
                avoiding += weights[i] if masks[i] & cluster == 0 else 0.0
            changes[v] += avoiding
    return cover


@kernel
def _wander(
    start: np.ndarray,
    masks: np.ndarray,
    weights: np.ndarray,
    clusters: np.ndarray,
    covers: np.ndarray,
    changes: np.ndarray,
    frozen: np.ndarray,
) -> None:
    """Tabu search: replace each cluster by the least covered one on a short walk from it."""
    n = len(start) - 1
    for k in range(len(clusters)):
        cluster = clusters[k]
        for v in range(n):
            frozen[v] = 0
        for step in range(_STEPS):
            cover = _flips(start, masks, weights, cluster, changes)
            if cover < covers[k] - _VIOLATION:
                clusters[k], covers[k] = cluster, cover
            move, least = -1, np.inf
            for v in range(n):
                change = changes[v] + (0.0 if cluster >> v & 1 else 1e-3)  # near a tie, shrink
                if change < least and frozen[v] <= step and cluster != 1 << v:
                    move, least = v, change
            if move < 0:
                break
            cluster ^= 1 << move
            frozen[move] = step + _TENURE
