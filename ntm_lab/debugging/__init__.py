"""The debugger without its page: inputs, breakpoints, and links to one moment."""
