"""Proving a Python port against R. R runs in a child process, or a record stands in for it."""

from rnnport.crosscheck.agreement import assert_agrees
from rnnport.crosscheck.answers import CannotRun, RError, RTimeoutError
from rnnport.crosscheck.functions import RFunction, Source, source

__all__ = ["CannotRun", "RError", "RFunction", "RTimeoutError", "Source", "assert_agrees", "source"]
