"""A container's health check: `python -m worker.health` succeeds if a worker on this host is checking in."""

import socket
import sys

from store import workers
from store.database import Store
from store.settings import Settings

if __name__ == "__main__":
    sys.exit(socket.gethostname() not in {worker.host for worker in workers.alive(Store(Settings()))})
