import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from operations.database.locks import acquire_exclusive_lock
from operations.database.schema import (
    get_applied_migrations,
    get_known_migrations,
    migrate_database,
)
from operations.management.commands import serve
from tests.support.builders import NOW
from tests.support.ports import reserve_closed_port
from tests.support.server import ServerProcess


def test_migration_of_newer_release_database_is_rejected(db):
    MigrationRecorder(connection).record_applied("quizzes", "9999_future")
    with pytest.raises(CommandError, match=r"newer release.*quizzes\.9999_future"):
        migrate_database(now=NOW)


@pytest.mark.django_db(transaction=True)
def test_migration_is_atomic_and_copies_sqlite_first(learner, monkeypatch):
    assert migrate_database(now=NOW) is None
    call_command("migrate", "mfa", "zero", verbosity=0)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(MigrationRecorder, "record_applied", lambda *args: 1 / 0)
        migrate_database(now=NOW)

    copy_path = migrate_database(now=NOW)
    assert get_applied_migrations() == get_known_migrations()
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(copy_path)) as old:
            assert old.execute("SELECT email FROM accounts_user").fetchall() == [(learner.email,)]
            assert not old.execute("PRAGMA table_info(mfa_authenticator)").fetchall()


@pytest.mark.django_db(transaction=True)
def test_maintain_is_skipped_while_lock_is_held():
    def run_maintain():
        call_command("maintain", stdout=(output := StringIO()))
        connection.close()
        return output.getvalue()

    with ThreadPoolExecutor(1) as pool:
        with acquire_exclusive_lock("maintain"):
            assert "another process" in pool.submit(run_maintain).result()
        assert "graded" in pool.submit(run_maintain).result()


@pytest.mark.django_db(transaction=True)
def test_serve_closes_connections_before_fork(monkeypatch, settings):
    def exit_with_connection():
        raise SystemExit(connection.connection)

    settings.ALLOWED_HOSTS = []
    monkeypatch.setattr(serve, "acquire_shared_lock", lambda name: connection.ensure_connection())
    monkeypatch.setattr(serve.os, "fork", exit_with_connection)
    with pytest.raises(SystemExit) as forked:
        call_command("serve", port=0)
    assert forked.value.code is None


@pytest.mark.slow
def test_failed_start_prints_one_line_error(tmp_path):
    def get_startup_error(site, *options):
        result = site.run_command("serve", "--port", site.port, *options, check=False)
        assert result.returncode == 1
        [line] = (result.stdout + result.stderr).splitlines()
        return line

    site = ServerProcess(tmp_path / "data")
    with socket.create_server(("127.0.0.1", site.port)):
        assert "already in use" in get_startup_error(site)
    with reserve_closed_port() as port:
        line = get_startup_error(
            ServerProcess(tmp_path / "data", f"postgres://me:hunter2@127.0.0.1:{port}/db")
        )
    assert "Cannot use the database" in line and "hunter2" not in line
    assert "Cannot write to the data directory" in get_startup_error(
        ServerProcess(site.data_dir / "secret_key" / "in")
    )
    assert "CERTPREP_URL" in get_startup_error(
        ServerProcess(tmp_path / "data", CERTPREP_URL="example.com")
    )


def test_loading_views_imports_no_library_of_disabled_or_rare_features(tmp_path):
    script = "import sys, config.urls; print({'fido2', 'requests', 'yaml'} & sys.modules.keys())"
    assert ServerProcess(tmp_path).run_command("shell", "-v0", "-c", script).stdout == "set()\n"
