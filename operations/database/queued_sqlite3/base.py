"""Django's SQLite backend for the server, whose transactions wait for each other in a queue.

SQLite itself makes a waiting writer sleep for up to 100 ms at a time. The database is then idle
between transactions, and a burst of sign-ins can overtake an answer for seconds.

SQLite also keeps its write lock while a commit waits for the disk. Here a transaction leaves the
queue first and then syncs the write-ahead log itself, so `atomic` still exits only once the commit
is on disk. Statements outside `atomic` keep `synchronous=FULL`.
"""

import fcntl
import io
import os
import time
from pathlib import Path

from django.db import OperationalError
from django.db.backends.sqlite3 import base

# A quarter of the default. Any other connection's commit empties this cache, so a server mostly
# reads from the operating system's.
PAGE_CACHE_KIB = 512


class DatabaseWrapper(base.DatabaseWrapper):
    lock_file: io.FileIO | None = None  # Open only while a transaction is in the queue.
    log_path: str | None = None  # None unless the database has a write-ahead log.

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute(f"PRAGMA cache_size=-{PAGE_CACHE_KIB}")
        [(journal_mode,)] = self.connection.execute("PRAGMA journal_mode")
        resolved_path = Path(self.settings_dict["NAME"]).resolve()
        self.log_path = f"{resolved_path}-wal" if journal_mode == "wal" else None

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """The outermost `atomic` calls this before `BEGIN`, and after `COMMIT` or `ROLLBACK`."""
        self._leave_queue()
        try:
            if not autocommit:
                self._enter_queue()
            super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        except BaseException:
            self._leave_queue()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release_lock()

    def _enter_queue(self) -> None:
        self.ensure_connection()  # It calls `set_autocommit`, which would release the lock.
        deadline = time.monotonic() + float(self.settings_dict["OPTIONS"]["timeout"])
        if self.log_path:
            self.connection.execute("PRAGMA synchronous=NORMAL")
        self.lock_file = io.FileIO(f"{self.settings_dict['NAME']}.write.lock", "a")
        fcntl.flock(self.lock_file, fcntl.LOCK_EX)
        # While another program locks the database, the timeouts of the queue must not add up.
        if time.monotonic() > deadline:
            raise OperationalError("database is locked")

    def _leave_queue(self) -> None:
        if self._release_lock() and self.log_path:
            self.connection.execute("PRAGMA synchronous=FULL")
            # Also without changes: a repeated request may confirm a commit that is still syncing.
            _sync_file(self.log_path)

    def _release_lock(self) -> bool:
        """Return whether the lock was held."""
        lock_file, self.lock_file = self.lock_file, None
        if lock_file:
            lock_file.close()
        return lock_file is not None


def _sync_file(path: str) -> None:
    with io.FileIO(path) as file:
        getattr(os, "fdatasync", os.fsync)(file)  # macOS has no `fdatasync`.
