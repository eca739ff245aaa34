"""The job system: workspaces, run folders, workers and sweeps."""
