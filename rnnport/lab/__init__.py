"""The R lab: its functions, their argument checks and its experiment."""
