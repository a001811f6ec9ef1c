from collections import defaultdict


def fuse(found):
    out = defaultdict(dict)
    for channel, scores in found.items():
        for rank, id_ in enumerate(sorted(scores, key=scores.get, reverse=True)):
            out[id_][channel] = 1 / (5 + rank)
    return out
