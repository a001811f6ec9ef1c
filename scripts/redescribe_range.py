"""Has a better model describe a part of one video, and prints what it makes of the events there.

python scripts/redescribe_range.py LIBRARY VIDEO 12:30 15:00 MODEL
"""

import sys

from vtgraph import Library


def redescribe(library: Library, video: str, start: str, end: str, model: str) -> bool:
    before = {node.id: node.card for node in library.tree(video)}
    result = library.redescribe(video, start, end, vlm=model)
    for node in library.tree(video):
        if node.level == 2 and node.card != before[node.id]:
            print(f"{node.start:.0f} s: {node.card.summary!r}")
    print(f"{result.cards} in {result.usage.calls} calls")
    return not result.remaining


if __name__ == "__main__":
    with Library.open(sys.argv[1]) as opened:
        sys.exit(not redescribe(opened, *sys.argv[2:6]))
