import subprocess
import sys

# In a subprocess, since the heap stays frozen. It prints how many freed blocks were used again.
SCRIPT = """
import sys
from operations.server.shared_heap import freeze_heap
blocks = [bytes(200) for _ in range(2000)]
freed_addresses = set(map(id, blocks[::2]))
del blocks[::2]
if sys.argv[1] == "frozen":
    freeze_heap()
print(len(freed_addresses.intersection(map(id, [bytes(200) for _ in range(2000)]))))
"""


def count_reused_blocks(mode):
    return int(subprocess.check_output([sys.executable, "-c", SCRIPT, mode]))


def test_allocations_after_freeze_heap_avoid_free_blocks_of_shared_pages():
    assert count_reused_blocks("unfrozen") > 900
    assert count_reused_blocks("frozen") < 50  # Those of the newest pool may remain.
