"""Backs a library up, mends it, and then checks its claims. VTGRAPH_VLM names a hosted model.

python scripts/repair_library.py LIBRARY BACKUP.zip
"""

import sys

from vtgraph import Library


def mend(library: Library, backup: str) -> bool:
    """Whether no issue is left."""
    library.backup(backup)
    repair = library.repair()
    print(f"{len(repair.issues)} issues found, {len(repair.remaining)} left. {repair.cards}")
    for note in repair.notes:
        print(repr(note))
    # After the repair, since a claim's source may have been in a frame that was broken.
    for field, counts in library.verify().fields.items():
        print(f"{field}: {counts.kept} kept, {counts.removed} removed")
    return not repair.remaining


if __name__ == "__main__":
    with Library.open(sys.argv[1]) as opened:
        sys.exit(not mend(opened, sys.argv[2]))
