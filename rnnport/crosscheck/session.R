# The R side of session.py. It evaluates to an environment with the operations `load` and `call`.
# The user's files run in the global environment, as under Rscript. Nothing here looks there.
local(envir = new.env(parent = baseenv()), {
  MOST_WARNINGS <- 50
  files <- character()  # every R file that was read, so that a record notices when one changes
  kind <- NULL          # the generator's code, if the files chose one
  start <- NULL         # .Random.seed when the call began
  reseeded <- FALSE     # whether the call set a seed before it drew

  stream <- function() get0(".Random.seed", globalenv(), inherits = FALSE)

  variables <- function() {
    found <- as.list(globalenv(), all.names = TRUE, sorted = TRUE)
    found[names(found) != ".Random.seed"]
  }

  watch <- function(file) {
    if (is.character(file) && file.exists(file)) files <<- union(files, normalizePath(file))
  }

  # The user's code finds these before base R's own.
  stand_ins <- list(
    source = function(file, local = FALSE, ...) {
      watch(file)
      if (isTRUE(local)) local <- parent.frame()
      base::source(file, local, ...)
    },
    sys.source = function(file, ...) {
      watch(file)
      base::sys.source(file, ...)
    },
    set.seed = function(...) {
      reseeded <<- reseeded || identical(stream(), start)
      base::set.seed(...)
    }
  )

  # rpy2 fails on text that is not valid.
  text_of <- function(condition) {
    text <- paste(conditionMessage(condition), collapse = "\n")
    iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")
  }

  # The value of `code` or its error, with its warnings.
  attempt <- function(code) {
    warned <- character()
    note <- function(w) {
      if (getOption("warn") >= 2) return()  # R is about to turn it into an error
      if (length(warned) < MOST_WARNINGS) warned <<- union(warned, text_of(w))
      tryInvokeRestart("muffleWarning")
    }
    result <- tryCatch(
      list(value = withCallingHandlers(code, warning = note), error = character()),
      error = function(e) list(value = raw(), error = text_of(e))
    )
    c(result, list(warnings = warned))
  }

  # Each variable that differs from `before`, serialised. One that was removed is empty.
  assigned_since <- function(before) {
    after <- variables()
    if (identical(before, after)) return(list())
    differs <- function(name) !identical(before[name], after[name])
    packed <- function(name) if (name %in% names(after)) serialize(after[name], NULL) else raw()
    sapply(Filter(differs, union(names(before), names(after))), packed, simplify = FALSE)
  }

  restore <- function(name, packed) {
    if (length(packed)) {
      list2env(unserialize(packed), globalenv())
    } else {
      suppressWarnings(rm(list = name, envir = globalenv()))
    }
  }

  load <- function(paths, assigned_names, assigned_values) {
    # In another locale, `source` silently stops at the first letter that the locale lacks.
    if (!l10n_info()[["UTF-8"]]) Sys.setlocale("LC_CTYPE", "C.UTF-8")
    attach(stand_ins, name = "rnnport", warn.conflicts = FALSE)
    options(device = function(...) grDevices::pdf(NULL))  # a plot should leave no file behind
    set.seed(0, "Mersenne-Twister", "Inversion", "Rejection")
    usual_kind <- stream()[1]
    result <- attempt({
      utils::capture.output(for (path in paths) {
        stand_ins$source(path, chdir = TRUE, keep.source = FALSE, encoding = "UTF-8-BOM")
      })
      Map(restore, assigned_names, assigned_values)
    })
    kind <<- setdiff(stream()[1], usual_kind)
    parameters <- function(f) as.character(names(formals(args(f))))
    list(error = result$error, warnings = result$warnings, files = files,
         version = R.version.string, functions = lapply(Filter(is.function, variables()), parameters))
  }

  call <- function(name, arguments, state) {
    start <<- readBin(state, "integer", length(state) / 4, endian = "little")
    if (length(kind)) start[1] <<- kind
    reseeded <<- FALSE
    assign(".Random.seed", start, globalenv())
    before <- variables()
    result <- attempt(
      serialize(do.call(name, unserialize(arguments), quote = TRUE, envir = globalenv()), NULL)
    )
    after <- if (identical(stream(), start)) integer() else as.integer(stream())
    c(result, list(stream = writeBin(after, raw(), endian = "little"),
                   drew = length(after) > 0 && !reseeded,
                   assigned = assigned_since(before), files = files))
  }

  environment()
})
