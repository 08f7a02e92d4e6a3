"""Tables as people really have them: delimited text, spreadsheets, R files and R data sets."""
