"""Flows, networks, training and metrics. Knows nothing of HTTP, SQL or Celery."""
