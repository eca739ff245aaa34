"""The debugger page's controls. All that they choose is kept in the address."""
