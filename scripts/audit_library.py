"""Says what is wrong with a library, and changes nothing.

python scripts/audit_library.py [LIBRARY]
"""

import sys
from collections import Counter

from vtgraph import Library


def audit(library: Library) -> bool:
    """Whether all is well."""
    issues = library.issues()
    for (video, kind), count in sorted(Counter((i.video, i.type) for i in issues).items()):
        print(f"{video!r}: {count} {kind}")
    removed = {name: c.removed for name, c in library.verify(dry_run=True).fields.items()}
    print(f"{len(issues)} issues. Unsupported claims that are still on Cards: {removed}")
    return not issues and not any(removed.values())


if __name__ == "__main__":
    with Library.open(*sys.argv[1:2]) as opened:
        sys.exit(not audit(opened))
