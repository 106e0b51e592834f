"""What all background work needs: the broker, chores, leases, locks and database outages."""
