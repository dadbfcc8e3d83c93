"""Wake-up calls through Celery. A message carries a job's id, and may be lost or doubled without harm."""

import logging
from collections.abc import Iterable

from celery import Celery
from kombu.exceptions import KombuError
from redis import RedisError

TASK = "attn_pinn.run"
_FAILURES = (KombuError, RedisError, OSError)

log = logging.getLogger(__name__)


def queue(device: str) -> str:
    return f"attn-pinn.{device}"


class Broker:
    def __init__(self, url: str) -> None:
        self.celery = Celery("attn-pinn", broker=url, set_as_current=False)
        self.celery.conf.update(
            task_ignore_result=True,
            task_acks_late=False,
            worker_disable_prefetch=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_redirect_stdouts=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2},
        )

    def announce(self, jobs: Iterable[tuple[str, str]]) -> None:
        """Call workers to these (id, device) pairs. If the broker is away, the reconciler calls again."""
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                for job_id, device in jobs:
                    self.celery.send_task(
                        TASK, [job_id], queue=queue(device), connection=connection, retry=False
                    )
        except _FAILURES as error:
            log.warning("the broker cannot be reached", extra={"cause": str(error)})

    def reachable(self) -> bool:
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except _FAILURES:
            return False
        return True
