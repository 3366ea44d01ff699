# Runs printouts in dplyr. Reads {tables, programs} as JSON, and writes a result for each program.

request <- jsonlite::parse_json(file("stdin", encoding = "UTF-8"))

readers <- list(
  INTEGER = as.integer, BIGINT = as.numeric, DOUBLE = as.numeric, VARCHAR = as.character, BOOLEAN = as.logical,
  DATE = as.Date, TIMESTAMP = \(x) as.POSIXct(x, format = "%Y-%m-%dT%H:%M:%S", tz = "UTC")
)

for (name in names(request$tables)) {
  table <- request$tables[[name]]
  column <- \(type, at) readers[[type]](sapply(table$rows, \(row) if (is.null(row[[at]])) NA else row[[at]]))
  assign(name, tibble::as_tibble(Map(column, table$schema, seq_along(table$schema))))
}

run <- function(program) {
  frame <- suppressPackageStartupMessages(eval(parse(text = program, encoding = "UTF-8"), new.env(parent = globalenv())))
  list(names = as.list(names(frame)), rows = lapply(seq_len(nrow(frame)), \(at) unname(as.list(frame[at, ]))))
}

# A warning counts as a failure, unless the printout deals with it.
options(warn = 2)
results <- lapply(request$programs, \(program) tryCatch(run(program), error = \(e) list(error = conditionMessage(e))))
cat(jsonlite::toJSON(results, auto_unbox = TRUE, na = "null", digits = NA))
