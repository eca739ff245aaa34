"""The application: rules about machines, runs, the command line and the pages' shared parts."""

import os

# Read when torch loads. By default its idle threads spin, and beside two busy workers that makes
# a page cost up to ten times the processor time.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
