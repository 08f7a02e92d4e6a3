"""Cutting text into records and fields, as R's ``scan`` does.

No CSV library can be set to R's rules: there may be several kinds of quote, a quote may open in the
middle of a field, and a comment may start anywhere outside quotes.
"""

import re
from collections.abc import Iterator


class Dialect:
    """A file's separator, quotes and comment mark. The separator "" stands for any white space."""

    def __init__(self, sep: str, quotes: str, comment: str, strip_white: bool) -> None:
        self.sep = sep
        self.quotes = quotes
        self.strip_white = strip_white
        stops = re.escape(comment) + r"\n"
        if sep:
            quoted = _any_of(quotes, "{0}[^{0}]*+(?:{0}{0}[^{0}]*+)*+{0}")
            stops += re.escape(quotes)
            record = rf"(?:[^{stops}]++|{quoted})*+"
            field = rf"((?:[^{stops}{re.escape(sep)}]++|{quoted})*+){re.escape(sep)}"
        else:  # a quote opens only at the start of a field, and a backslash escapes it
            quoted = _any_of(quotes, r"{0}(?:[^{0}\\]++|\\.)*+{0}")
            field = rf"{quoted}|[^ \t{stops}{re.escape(quotes)}][^ \t{stops}]*+"
            record = rf"(?:[ \t]++|{field})*+"
        remark = _any_of(comment, r"{0}[^\n]*+")
        self._record = re.compile(rf"({record})(?:{remark})?(\n?)", re.DOTALL)
        self._field = re.compile(field, re.DOTALL)
        self._quoted = re.compile(quoted, re.DOTALL)

    def records(self, text: str, keep_blank: bool) -> Iterator[list[str]]:
        """The fields of each record, still in their quotes. `text` ends with a line end."""
        for match in self._record.finditer(text):
            record, line_end = match.groups()
            if match.start() == len(text):
                return
            fields = self._fields(record)
            if not line_end or ("\n" in record and any(map(self._has_stray_quote, fields))):
                raise ValueError(
                    f"a quote is opened in {match[0].partition('\n')[0]!r:.60} and runs on, so R "
                    "would lose rows; mend it, or pass quote='' if quotes are ordinary text"
                )
            if keep_blank or len(fields) > 1 or any(self.words(fields)):
                yield fields

    def _fields(self, record: str) -> list[str]:
        if self.sep and not self._quoted.search(record):
            return record.split(self.sep)
        return self._field.findall(record + self.sep)

    def _has_stray_quote(self, field: str) -> bool:
        """A quote in the middle of a field, as in 5" nail, swallows the lines up to the next."""
        return "\n" in field and not self._quoted.fullmatch(field.strip(" \t"))

    def words(self, fields: list[str], is_header: bool = False) -> list[str]:
        """The fields without their quotes. White space inside quotes is always kept."""
        if self.strip_white or is_header:
            fields = [field.strip(" \t") for field in fields]
        joined = "".join(fields)
        if not any(quote in joined for quote in self.quotes):
            return fields
        return list(map(self._unquoted, fields))

    def _unquoted(self, field: str) -> str:
        if self._quoted.fullmatch(field):
            return self._inside(field)
        if not self.sep:
            return field
        return self._quoted.sub(lambda match: self._inside(match[0]), field)

    def _inside(self, quoted: str) -> str:
        """Within quotes, a quote is doubled or, among white space, follows a backslash."""
        quote = quoted[0]
        escape = quote if self.sep else "\\"
        return quoted[1:-1].replace(escape + quote, quote)


def _any_of(marks: str, pattern: str) -> str:
    """`pattern` with any one of the marks in place of {0}. Without marks it never matches."""
    return "|".join(pattern.format(re.escape(mark)) for mark in marks) or "(?!)"
