"""`python -m attn_pinn`: the command line, with the working folder's modules out of its way."""

import sys
from pathlib import Path

from attn_pinn.cli import main

if __name__ == "__main__":
    sys.path.sort(key=lambda entry: Path(entry).absolute() == Path.cwd())
    main(prog_name="attn-pinn")
