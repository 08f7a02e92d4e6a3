"""Threads take turns, because they all share one random stream."""

import os
import threading


class ForkSafeLock:
    """A re-entrant lock that is free in a fork, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._renew()
        if os.name == "posix":
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self.lock = threading.RLock()


# Held while R has the stream: from reading its state until the new state is stored.
CALL = ForkSafeLock()
# Held from setting a proof's seed until the stream is put back. It is a second lock so that a
# port under proof may call R from threads of its own.
PROOF = ForkSafeLock()
