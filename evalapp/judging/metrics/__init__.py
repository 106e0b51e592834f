"""What can be measured. Nothing here imports a framework."""
