# Fits tidymodels networks and records what R predicts from each, for tests/serving/.
#   Rscript r_reference/workflows.R fixtures/r-workflows.rds
# It needs parsnip, workflows, recipes, tune, tailor and butcher.
suppressPackageStartupMessages({
  library(parsnip)
  library(workflows)
  library(recipes)
  library(tailor)
})
set.seed(1)

make_rows <- function(n) {
  pick <- function(labels, ...) sample(labels, n, TRUE, ...)
  rows <- data.frame(
    id = seq_len(n), a = runif(n, 0.5, 4), b = rnorm(n), c = rexp(n), k = pick(1:4),
    f = factor(pick(c("dark blue", "2x", "if", "Łódź"), prob = c(5, 3, 2, 1))),
    s = pick(c("u", "v", "w"), prob = c(6, 4, 1)),
    o = ordered(pick(c("low", "mid", "high")), c("low", "mid", "high")),
    l = pick(c(TRUE, FALSE)), `odd name` = rnorm(n), one = 1,
    day = as.Date("2019-12-25") + pick(0:500),
    time = as.POSIXct("2020-01-01", tz = "America/New_York") + pick(0:9000) * 3600,
    check.names = FALSE
  )
  rows$count <- rep_len(c(7L, 100000L), n)  # R writes the double as 1e+05
  rows$y <- rows$a - rows$b + (rows$s == "u") + rnorm(n, sd = 0.3)
  rows$two <- factor(ifelse(rows$y > 2.8, "yes", "no"), c("yes", "no"))
  rows$three <- cut(rows$y, c(-Inf, 2, 3.5, Inf), c("so low", "mid", "high"))
  rows
}
d <- make_rows(60)
gappy <- d
for (name in c("a", "b", "k", "f", "l")) gappy[sample(60, 6), name] <- NA

# Rows 1 to 8 have gaps, 9 and 10 new levels, and 11 to 13 values outside those of training.
new <- make_rows(24)
for (row in 1:8) new[row, c("a", "b", "k", "f", "s", "o", "l", "day")[row]] <- NA
new[1, "f"] <- NA
new$f <- as.character(new$f)
new$f[9] <- "never seen"
new$f <- factor(new$f)
new$s[10] <- "z"
new$a[11] <- 40
new$b[12] <- -9
new[13, c("a", "k")] <- list(-2, 9L)
attr(new$time, "tzone") <- "Asia/Tokyo"
known <- -c(9, 10, 13)  # the rows without new levels

classifier <- mlp("classification", hidden_units = 2, epochs = 8, penalty = 0.1)
# With skip-layer connections, a wrong input shows even where the hidden units are saturated.
regressor <- mlp("regression", hidden_units = 2, epochs = 8, penalty = 0.1) |> set_engine("nnet", skip = TRUE)
multinomial <- multinom_reg(penalty = 0.1)

# A workflow whose recipe has the given steps, each a function of the recipe so far.
cook <- function(formula, steps, model = regressor, data = d, ...) {
  environment(formula) <- globalenv()
  workflow() |> add_recipe(steps(recipe(formula, data)), ...) |> add_model(model) |> fit(data)
}
by_formula <- function(formula, ...) {
  blueprint <- hardhat::default_formula_blueprint(...)
  workflow() |> add_formula(formula, blueprint = blueprint) |> add_model(regressor) |> fit(d)
}
# Change the trained recipe's step, as another release or package would have saved it.
edited <- function(fitted, position, change) {
  steps <- fitted$pre$mold$blueprint$recipe$steps
  fitted$pre$mold$blueprint$recipe$steps[[position]] <- change(steps[[position]])
  fitted
}
usual <- function(r) {
  r |> step_impute_median(all_numeric_predictors()) |> step_novel(s) |>
    step_unknown(all_nominal_predictors()) |> step_dummy(all_nominal_predictors()) |>
    step_zv(all_predictors()) |> step_normalize(all_numeric_predictors())
}

cases <- list()
# `saved` is what goes into the file, if that is not the object which R predicts from.
case <- function(name, fitted, rows = seq_len(nrow(new)), types = NULL, saved = fitted) {
  mode <- if (inherits(fitted, "workflow")) fitted$fit$fit$spec$mode else fitted$spec$mode
  if (is.null(types)) types <- if (mode == "regression") "numeric" else c("class", "prob")
  rows <- seq_len(nrow(new))[rows]
  answers <- lapply(setNames(nm = types), function(type) {
    set.seed(1)
    as.data.frame(suppressWarnings(predict(fitted, new[rows, ], type = type)))
  })
  numbers <- answers[[length(answers)]][[1]]
  stopifnot(is.factor(numbers) || length(unique(numbers)) > 3)  # or a wrong input could not show
  cases[[name]] <<- list(file = serialize(saved, NULL), rows = rows, answers = answers)
}
refusals <- list()
refusal <- function(cause, saved) refusals[[cause]] <<- serialize(saved, NULL)

# Kinds of object
two <- cook(two ~ a + b + f + s, usual, classifier)
three <- cook(three ~ a + b + f + s, usual, classifier)
case("two classes", two)
case("three classes", three)
case("butchered", butcher::butcher(three))
case("multinom_reg", multi <- cook(three ~ a + b + f + s, usual, multinomial))
case("butchered multinom_reg", multi, saved = butcher::butcher(multi))
case("two-class multinom_reg", cook(two ~ a + f, identity, multinomial), types = "class")
case("ordered classes", cook(o ~ a + b, identity, classifier))
case("two outcomes", outcomes <- cook(y + c ~ a + b, identity))
case("butchered outcomes", butcher::butcher(outcomes))
case("parsnip formula", fit(classifier, three ~ poly(c, 2) + f * a + s + l + o, d), known)
case("parsnip multinom_reg", fit(multinomial, three ~ a + f, d), known)
case("parsnip fit_xy", fit_xy(regressor, d[c("a", "f", "odd name")], d$y), known)
case("variables", workflow() |> add_variables(y, c(a, f, o, l)) |> add_model(regressor) |> fit(d))
case("a formula for the model", workflow() |> add_variables(y, c(a, b, f)) |>
  add_model(regressor, formula = y ~ I(a * b) + f) |> fit(d))
last <- tune::last_fit(workflow(usual(recipe(two ~ a + f + s, d)), classifier), rsample::initial_split(d))
case("last_fit", tune::extract_workflow(last), saved = last)
case("threshold", workflow(two ~ a + b, classifier) |>
  add_tailor(adjust_probability_threshold(tailor(), 0.55)) |> fit(d))
limits <- structure(list(arguments = list(lower_limit = 2, upper_limit = 3)), class = "numeric_range")
limited <- unlimited <- fit(workflow(y ~ a + b, regressor), d)
limited$post <- list(actions = list(tailor = TRUE), fit = list(adjustments = list(limits)))
case("numeric_range", unlimited, saved = limited)
cases$numeric_range$answers$numeric$.pred <- pmin(pmax(cases$numeric_range$answers$numeric$.pred, 2), 3)

# A workflow's formula
case("formula", fit(workflow(three ~ log(a) + f * b + s + l + o + `odd name`, classifier), d))
case("formula with bases", fit(workflow(
  y ~ splines::ns(a, 3) + poly(c, 2) + scale(b) + cut(b, c(-3, 0, 1, 3)) + relevel(f, "if"), regressor
), d))
case("formula with factor()", fit(workflow(y ~ factor(k) * a + factor(l) + factor(count), regressor), d), known)
case("formula with calls", fit(workflow(
  y ~ log(c) * f + poly(c, 2) + I(c > 1) + cut(c, c(0, 0.5, Inf)) + splines::bs(`odd name`), regressor
), d))
case("one_hot", by_formula(y ~ f * a + s + o + l, indicators = "one_hot"))
case("no indicators", by_formula(y ~ f + log(c) + s + o + l, indicators = "none"), -10)
case("no intercept", by_formula(y ~ f + a + s, intercept = FALSE))
case("formula with novel levels", by_formula(y ~ f + a, allow_novel_levels = TRUE))

# Numbers
case("center and scale", cook(y ~ a + b + k, \(r) r |> step_center(a, k) |> step_scale(b, k, factor = 2)))
case("range", cook(y ~ a + b + c, \(r) r |> step_range(a, c, min = -1, max = 2) |> step_range(b, clipping = FALSE)))
case("log and sqrt", cook(y ~ a + b + c + k, \(r) r |>
  step_log(a, base = 10, offset = 1) |> step_log(b, signed = TRUE, base = 2) |> step_log(c) |> step_sqrt(k)))
case("BoxCox", cook(y ~ a + c, \(r) step_BoxCox(r, a, c)), -1)
case("YeoJohnson", cook(y ~ a + b + c + k, \(r) step_YeoJohnson(r, all_predictors())))
case("filters", cook(y ~ a + b + c + one + k + id, \(r) r |>
  update_role(id, new_role = "ID") |> step_mutate(twice = 2 * a + c / 100, both = b + c) |>
  step_nzv(all_predictors()) |> step_corr(all_predictors(), threshold = 0.99) |>
  step_lincomb(all_predictors()) |> step_rm(k) |> step_zv(all_predictors())))
case("pca", cook(y ~ a + b + c + k + `odd name`, \(r) r |>
  step_pca(a, b, c, num_comp = 2, options = list(center = TRUE, scale. = TRUE)) |>
  step_pca(k, `odd name`, threshold = 0.5, prefix = "Q", keep_original_cols = TRUE)))
case("ten components", cook(y ~ a + c, \(r) r |> step_poly(a, c, degree = 5) |>
  step_range(all_predictors()) |> step_pca(all_predictors(), num_comp = 12)))
case("splines", cook(y ~ a + b + c + k, \(r) r |>
  step_ns(a, deg_free = 10) |> step_bs(b, deg_free = 4, degree = 2) |> step_bs(c) |> step_ns(k, deg_free = 1)))
case("poly", cook(y ~ a + b, \(r) r |> step_poly(a, degree = 3) |> step_poly(b, options = list(raw = TRUE))))
case("interact", cook(y ~ a + b + c + f + o + l, \(r) r |> step_interact(~ a:b:c + a:l + o:b, sep = "_by_") |>
  step_dummy(f) |> step_interact(~ starts_with("f_"):a)))
case("empty steps", cook(y ~ a + b, \(r) r |> step_dummy(all_nominal()) |> step_pca(all_nominal()) |>
  step_range(all_nominal()) |> step_normalize(all_nominal()) |> step_ns(all_nominal()) |>
  step_other(all_nominal()) |> step_impute_mode(all_nominal()) |> step_impute_knn(all_nominal()) |>
  step_string2factor(all_nominal()) |> step_pca(a, b, num_comp = 0) |> step_mutate() |> step_date(all_date())))
case("skipped steps", cook(y ~ a + b, \(r) r |> step_naomit(a, b) |> step_filter(a > 1) |>
  step_log(a, skip = TRUE), data = gappy) |> suppressWarnings())

# Labels and gaps
case("novel and unknown", cook(y ~ f + s + o, \(r) r |> step_novel(f, s, o) |> step_unknown(f, s, o) |> step_dummy(f, s, o)))
case("unknown alone", cook(y ~ f + s, \(r) step_unknown(r, f, s, new_level = "not known")))
case("other", cook(y ~ f + s + o, \(r) r |> step_other(f, s, threshold = 0.2) |> step_other(o, threshold = 0.01) |> step_dummy(f)))
case("novel levels allowed", cook(y ~ f + a, \(r) r |> step_other(f, threshold = 0.2) |> step_dummy(f),
  blueprint = hardhat::default_recipe_blueprint(allow_novel_levels = TRUE)))
case("text left to the network", cook(y ~ s + f + l, identity))
case("dates left to the network", cook(three ~ day + a, identity, multinomial))
case("dates in a formula", fit(workflow(y ~ I(as.numeric(day) / 1e4) + I(as.numeric(time) / 1e9), regressor), d))
case("string2factor", workflow(recipe(y ~ s + a, d, strings_as_factors = FALSE) |>
  step_string2factor(s, levels = c("w", "v", "u"), ordered = TRUE), regressor) |> fit(d))
case("integer", cook(y ~ f + s + k + o, \(r) r |> step_integer(f, s, o) |> step_integer(k, zero_based = TRUE)))
case("impute", cook(y ~ a + b + k + f + o, \(r) r |> step_impute_mean(a, k) |> step_impute_median(b) |>
  step_impute_mode(f, o), data = gappy))
case("impute text", cook(y ~ s + a, \(r) step_impute_mode(r, s)), -10)
case("dummy", cook(y ~ f + s + o, \(r) step_dummy(r, f, s, o)))
case("dummy one_hot", cook(y ~ f + s + o, \(r) step_dummy(r, f, s, o, one_hot = TRUE, sparse = "yes")))
case("dummy contrasts", cook(y ~ f + s + o, \(r) r |> step_dummy(f, contrasts = "contr.sum") |>
  step_dummy(s, o, contrasts = list(unordered = "contr.helmert", ordered = "contr.treatment"))))
case("impute_knn", cook(y ~ a + b + k + f + s + l, \(r) step_impute_knn(r, a, b, k, f, s), data = gappy), -10)
for (k in 1:3) {
  case(paste("impute_knn with ties", k), cook(y ~ a + b + k + f + o + l + one, \(r) r |>
    step_impute_knn(a, b, k, neighbors = k, impute_with = imp_vars(f, o, l, one)), data = gappy))
}
# The package embed is not needed: its step is made by hand, and R answers by the same look-up.
effects <- c(u = 0.5, v = -1, w = 2)
looked_up <- cook(y ~ s + a, \(r) step_mutate(r, s = ifelse(s %in% names(effects), effects[as.character(s)], 0.25)))
mapping <- list(s = tibble::tibble(..value = c(unname(effects), 0.25), ..level = c(names(effects), "..new")))
lencode <- structure(list(mapping = mapping, skip = FALSE), class = c("step_lencode_glm", "step"))
case("lencode_glm", looked_up, saved = edited(looked_up, 1, \(step) lencode))

# Expressions and dates
case("mutate", cook(y ~ a + b + k + f + o + s, \(r) r |> step_mutate(
  a = a^2 / pi, b = pmax(b, a), big = a > 2, size = ifelse(big, "big", "small"), k = factor(k),
  grade = as.numeric(o), blue = f %in% c("dark blue", "if"), u = as.integer(s == "u")
) |> step_dummy(k) |> step_rm(f, o, s)))
case("mutate with dplyr", cook(y ~ a + b + f + s, \(r) r |> step_other(f, threshold = 0.15) |> step_mutate(
  p = dplyr::if_else(a > 2, b, NA_real_), q = dplyr::case_when(a > 3 ~ "p", b > 0 ~ "q", TRUE ~ "r"),
  v = dplyr::case_when(s == "u" ~ 1, a < 2 ~ b, .default = -1), w = dplyr::case_when(b > -1 ~ "p", b > -2 ~ "q"),
  f = as.numeric(f), a = NULL, s = NULL
) |> step_impute_mean(p) |> step_unknown(w)))
case("mutate with conversions", cook(y ~ a + b + k + f + day, \(r) r |> step_mutate(
  two = 2, tag = "t", yes = TRUE, a = dplyr::coalesce(a, b, two), b = tidyr::replace_na(.data$b, 0) * yes,
  mid = dplyr::between(a, 1, 3), f = ifelse(f == "if", tag, as.character(f)), n = as.numeric(as.character(factor(k))),
  k = as.character(k), day = as.numeric(day - as.Date("2020-01-01")) / 100,
  due = as.Date(ifelse(mid, "2020-3-1", "2021-10-02 12:00"))
) |> step_date(due, features = "quarter") |> step_rm(tag, yes, due)))
case("mutate_at", cook(y ~ k + l + s + count, \(r) r |> step_mutate_at(k, count, fn = factor) |>
  step_mutate_at(l, s, fn = as.factor) |> step_novel(k) |> step_dummy(k, l)))
features <- c("year", "doy", "mday", "week", "decimal", "quarter", "semester", "dow", "month")
case("date", cook(y ~ day + time, \(r) r |>
  step_date(day, time, features = features, label = FALSE, keep_original_cols = FALSE) |>
  step_normalize(all_predictors())))
case("date labels", cook(y ~ day + time, \(r) r |> step_date(day, keep_original_cols = FALSE) |>
  step_date(time, features = "dow", abbr = FALSE, ordinal = TRUE, keep_original_cols = FALSE) |>
  step_dummy(day_dow) |> step_normalize(day_year)))

# Older releases, made by taking out what they lacked
today <- cook(three ~ a + f + o + day, \(r) r |> step_impute_mean(a) |> step_range(a) |>
  step_date(day, features = "month", keep_original_cols = FALSE) |> step_dummy(f, o), classifier)
older <- today |>
  edited(1, \(step) structure(step, class = c("step_meanimpute", "step"))) |>
  edited(2, \(step) replace(step, "clipping", NULL)) |>
  edited(3, \(step) replace(step, "locale", "en_US.UTF-8")) |>
  edited(4, \(step) replace(step, "contrasts", NULL))
older$fit$fit$ordered <- NULL
older$post <- list(actions = list())
case("older releases", today, saved = older)

# Refusals, each under a part of its message
plain <- function(steps) cook(y ~ a + b + f + k, steps)
refusal("step_spatialsign", plain(\(r) step_spatialsign(r, a, b)))
refusal("check_missing", plain(\(r) check_missing(r, a)))
refusal("step_naomit .* drops new rows", plain(\(r) step_naomit(r, a, skip = FALSE)))
refusal("step_dummy .* function of its own", plain(\(r) step_dummy(r, f, naming = \(var, lvl, ...) paste0(var, lvl))))
refusal("step_normalize .* the outcome 'y'", plain(\(r) step_normalize(r, all_numeric())))
refusal("step_mutate .* mean", plain(\(r) step_mutate(r, a = a - mean(a))))
refusal("step_mutate .* scale", plain(\(r) step_mutate(r, a = as.numeric(scale(a)))))
refusal("step_mutate .* levels", plain(\(r) step_mutate(r, k = factor(k), k = as.numeric(k))))
refusal("as.numeric.* levels", plain(\(r) step_mutate(r, f = relevel(f, "if"), f = as.numeric(f))))
refusal("step_mutate .*across.* has no name", plain(\(r) step_mutate(r, dplyr::across(a, sqrt))))
refusal("step_mutate .* 'effects', which is not a column", plain(\(r) step_mutate(r, a = a * effects)))
refusal("step_mutate_at .* R code", plain(\(r) step_mutate_at(r, a, fn = \(x) x^2)))
refusal("step_impute_knn .* text column 'f'", edited(plain(\(r) step_impute_knn(r, a)), 1, \(step) {
  step$ref_data$f <- as.character(step$ref_data$f)  # as before recipes 1.3.0
  step
}))
refusal("levels of ifelse", fit(workflow(y ~ ifelse(a > 2, "p", "q"), regressor), d))
refusal("linear_reg with the engine 'lm'", fit(workflow(y ~ a, linear_reg()), d))
refusal("not trained", workflow(y ~ a, regressor))
refusal("mlp; it is not fitted", regressor)
refusal("resample_results; choose the best", tune::fit_resamples(workflow(y ~ a, regressor), rsample::vfold_cv(d, 2)))
refusal("equivocal_zone", workflow(two ~ a, classifier) |> add_tailor(tailor()) |> fit(d) |>
  (\(fitted) {
    fitted$post$fit$adjustments <- list(structure(list(arguments = list()), class = "equivocal_zone"))
    fitted
  })())

# A parsnip that treats the probabilities in some other way.
unknown_rescaling <- two
unknown_rescaling$fit$fit$spec$method$pred$prob$post <- function(results, object) results

packages <- c("parsnip", "workflows", "recipes", "hardhat")
saveRDS(
  list(
    new = new, training = d, cases = cases, refusals = refusals,
    unknown_rescaling = serialize(unknown_rescaling, NULL),
    own_probabilities = suppressWarnings(predict(three, new, type = "raw")),
    versions = c(R = R.version.string, sapply(packages, packageDescription, fields = "Version"))
  ),
  commandArgs(TRUE)[1],
  compress = "xz"
)
