"""Proving a Python port against R. Only `session` needs R and rpy2."""

from rnnport.crosscheck.agreement import assert_agrees
from rnnport.crosscheck.answers import CannotRun, RError
from rnnport.crosscheck.functions import source

__all__ = ["CannotRun", "RError", "assert_agrees", "source"]
