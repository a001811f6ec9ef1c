"""Moves a TRM4 store into a library, if it passes acceptance, and checks its Cards' claims.

python scripts/migrate_trm4.py LIBRARY STORE_OR_ZIP [VIDEOS_EXPECTED [MISSING_SUBTITLES_ALLOWED]]
"""

import sys
from functools import partial

from vtgraph import Library


def migrate(library: Library, store: str, expected: int = 300, allowed: int = 10) -> bool:
    take = partial(
        library.import_trees, store, expect_videos=expected, allow_missing_subtitles=allowed
    )
    if not (trial := take(dry_run=True)).accepted:
        print(*trial.problems, sep="\n")
        return False
    take(vectors=False)  # from here on, keywords find things
    removed = len(library.verify().unsupported)  # first, so that no text is embedded twice
    report = take()
    print(f"{report.trees_loaded} trees are in, less {removed} unsupported claims.")
    return report.accepted


if __name__ == "__main__":
    with Library.open(sys.argv[1]) as opened:
        sys.exit(not migrate(opened, sys.argv[2], *map(int, sys.argv[3:5])))
