import os

# Tests of several threads mean the same on a machine with fewer cores.
os.environ.setdefault("FLEXLITE_CORES", "8")
