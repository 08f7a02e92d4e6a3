# Writes the two data sets that ship with rnnport. From the project's root:
#   Rscript r_reference/export_data.R
# Their sources are credited in rnnport/r/datasets/bundled/README.md.

export <- function(name, package) {
  folder <- file.path("rnnport", "r", "datasets", "bundled", package, "data")
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  holder <- new.env()
  data(list = name, package = package, envir = holder)
  save(list = name, envir = holder, file = file.path(folder, paste0(name, ".rda")))
}

export("BreastCancer", "mlbench")
export("iris", "datasets")
