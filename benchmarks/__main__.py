"""Rerun benchmarks and rewrite their tables in the docs: python -m benchmarks [NAME...]

A benchmark is any module here that has a ``main``. Without names, all of them run.
"""

import subprocess
import sys
from pathlib import Path

known = sorted(p.stem for p in Path(__file__).parent.glob("*.py") if "\ndef main(" in p.read_text())
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(known)}.")
for name in sys.argv[1:] or known:
    # A process each, so that one benchmark's threads and memory do not slow the next.
    run = f"from benchmarks.{name} import main; main()"
    subprocess.run([sys.executable, "-c", run], check=True)
