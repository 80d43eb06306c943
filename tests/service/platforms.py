import sys

import pytest

needs_signals = pytest.mark.skipif(
    sys.platform == "win32", reason="a test can only kill a process on Windows, not ask it to stop"
)
