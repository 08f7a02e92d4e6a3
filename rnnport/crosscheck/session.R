# What rnnport runs in R around a source's functions. Evaluates to a function of the files' paths.
function(paths) {
  stand_ins <- new.env(parent = globalenv())
  home <- new.env(parent = stand_ins)
  files <- character()
  start <- NULL
  reseeded <- FALSE

  stream <- function() get0(".Random.seed", globalenv(), inherits = FALSE)
  # `<<-` assigns in the source's home, or failing that in the global environment.
  variables <- function() lapply(c(home, globalenv()), as.list, sorted = TRUE)

  # A file that the source reads shares its home, and a record must notice when it changes.
  watch <- function(file) {
    if (is.character(file) && file.exists(file)) files <<- union(files, normalizePath(file))
  }
  stand_ins$sys.source <- function(file, ...) {
    watch(file)
    base::sys.source(file, ...)
  }
  stand_ins$source <- function(file, local = FALSE, ...) {
    watch(file)
    if (is.logical(local)) local <- if (local) parent.frame() else home
    base::source(file, local, ...)
  }
  stand_ins$set.seed <- function(...) {
    reseeded <<- reseeded || identical(stream(), start)
    base::set.seed(...)
  }

  rebind <- function(name, value) {
    unlockBinding(name, baseenv())
    assign(name, value, baseenv())
    lockBinding(name, baseenv())
  }

  # R lives in Python's process: quit() would end a test run with the status for success.
  guarded <- function(code) {
    real <- mget(c("quit", "q"), baseenv())
    folder <- getwd()
    on.exit({
      Map(rebind, names(real), real)
      setwd(folder)
    })
    for (name in names(real)) rebind(name, function(...) stop("R quit, by a call of quit()"))
    warned <- character()
    note <- function(w) {
      if (length(warned) < 50) warned <<- union(warned, conditionMessage(w))
      tryInvokeRestart("muffleWarning")
    }
    result <- tryCatch(
      list(value = withCallingHandlers(code, warning = note), error = character()),
      error = function(e) list(value = raw(), error = conditionMessage(e))
    )
    c(result, list(warnings = warned))
  }

  set.seed(0, "Mersenne-Twister", "Inversion", "Rejection")
  usual_kind <- stream()[1]
  pdf(NULL)  # a whole script may plot, and should leave no file behind
  device <- dev.cur()
  read <- guarded(capture.output(for (path in paths) {
    stand_ins$source(path, chdir = TRUE, keep.source = FALSE, encoding = "UTF-8")
  }))
  if (device %in% dev.list()) dev.off(device)
  kind <- setdiff(stream()[1], usual_kind)  # if the file chose one

  call <- function(name, arguments, state) {
    start <<- replace(state, seq_along(kind), kind)
    reseeded <<- FALSE
    assign(".Random.seed", start, globalenv())
    before <- variables()
    result <- guarded({
      value <- do.call(name, unserialize(arguments), quote = TRUE, envir = home)
      # A formula in the result points home, where all the source's code and data are.
      serialize(value, NULL, refhook = function(e) if (identical(e, home)) "source")
    })
    after <- if (!identical(stream(), start)) stream()
    c(result, list(stream = as.integer(after), reseeded = reseeded,
                   assigned = !identical(variables(), before), files = files))
  }

  functions <- Filter(is.function, as.list(home, all.names = TRUE, sorted = TRUE))
  list(error = read$error, call = call, files = files, version = R.version.string,
       functions = lapply(functions, function(f) as.character(names(formals(args(f))))))
}
