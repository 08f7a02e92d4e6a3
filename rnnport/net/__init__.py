"""The mathematics of a fully connected network. It checks no input.

NumPy runs this source as it stands, and `rnnport.engine` compiles the same source for long jobs.
"""
