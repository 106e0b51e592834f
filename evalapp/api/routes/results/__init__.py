"""Routes for what the labels and scores add up to: reports, decisions and exports."""
