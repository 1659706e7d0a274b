import os
import sys

from tests.casekit.build import BUILD

# For the processes that the tests start, too.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")
