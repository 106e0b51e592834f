"""The Celery app: on Redis if REDIS_URL is set, else on a folder under EVALAPP_HOME."""

import logging
import ssl
from typing import Any

from celery import Celery, signals
from django.conf import settings
from kombu.exceptions import OperationalError

LOOK_FOR_WORK = "evalapp.look_for_work"

app = Celery("evalapp", fixups=[])
app.conf.update(
    task_default_queue="evalapp",
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        # A page that starts a run must not wait long for a Redis that is down or silent.
        broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5},
        # Otherwise a busy worker would keep the messages that an idle one could act on.
        worker_disable_prefetch=True,
    )
    if settings.REDIS_URL.lower().startswith("rediss://"):
        # By default kombu checks no certificate. The URL's own `ssl_` parameters replace this.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
else:
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="evalapp.work.broker:Transport",
        broker_transport_options={"folder": settings.HOME / "broker", "polling_interval": 0.1},
    )


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def _keep_djangos_logging(**_: Any) -> None:
    """Celery replaces Django's logging unless someone listens to this signal."""


def wake(threads: int) -> None:
    """Tells this many idle threads to look for work. If the broker is down, they look later."""
    try:
        for _ in range(threads):
            app.send_task(LOOK_FOR_WORK)
    except (OperationalError, OSError) as error:
        logging.getLogger(__name__).warning("The broker cannot be reached: %s", error)
