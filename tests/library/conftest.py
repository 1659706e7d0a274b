import os
import re
import subprocess

import pytest

from tests.casekit.build import BUILD


@pytest.fixture(scope="session")
def shell():
    """Runs a command line that must succeed. $CFLAGS has the sanitisers of the build."""
    sanitizers = re.search(r"FLEXLITE_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    flags = f"-fsanitize={sanitizers}" if sanitizers else ""
    base = os.environ | {"LD_PRELOAD": "", "CFLAGS": flags}

    def run(line, folder=None, **variables):
        environment = base | {name: str(value) for name, value in variables.items()}
        result = subprocess.run(
            line, shell=True, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run
