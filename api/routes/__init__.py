"""One router a resource."""

from api.routes import datasets, events, health, jobs, results, specs, sweeps, workers

ROUTERS = (
    jobs.router,
    results.router,
    events.router,
    datasets.router,
    sweeps.router,
    specs.router,
    workers.router,
    health.router,
)
