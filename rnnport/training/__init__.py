"""The loops around `rnnport.net`: reading rows, summing blocks, epochs, stopping and Dask."""
