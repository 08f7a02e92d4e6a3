"""An R source's lab functions against the Python ones. Only `session` needs R."""
