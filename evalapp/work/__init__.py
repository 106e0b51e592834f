"""What all background work needs: the broker, leases, locks and database outages."""
