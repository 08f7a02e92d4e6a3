# Make one data set and save its objects. Names arrive in the environment, so they stay text.
local({
    given <- function(name) Sys.getenv(paste0("RNNPORT_", name))
    name <- given("NAME")
    out <- given("OUT")
    made <- new.env()
    if (nzchar(given("LIBRARY"))) {
        .libPaths(c(given("LIBRARY"), .libPaths()))
        utils::data(list = name, package = given("PACKAGE"), lib.loc = given("LIBRARY"), envir = made)
    } else {
        setwd(given("FOLDER"))
        utils::data(list = name, package = character(), envir = made)
    }
    save(list = ls(made), envir = made, file = out, compress = FALSE)
})
