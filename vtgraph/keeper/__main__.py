import sys
from pathlib import Path

from vtgraph.keeper.process import run_keeper

run_keeper(Path(sys.argv[1]), idle_seconds=float(sys.argv[2]), device=sys.argv[3])
