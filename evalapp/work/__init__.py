"""What all background work needs: the worker, its tasks and chores, leases, locks and outages."""
