"""Fail when a library changes code that CertPrep overrides or reimplements."""

import ast
import hashlib
import inspect
import textwrap

import gunicorn
import pytest
from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends.db import SessionStore
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import SQLiteCursorWrapper
from django.db.models import Model
from django.db.models.query import ModelIterable, RelatedPopulator
from django.template.base import Node, NodeList, Variable, VariableNode, render_value_in_context
from django.template.context import BaseContext
from gunicorn.workers.gthread import ThreadWorker
from openpyxl.reader.strings import read_rich_text
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.worksheet.worksheet import Worksheet

from operations.server.application import TESTED_GUNICORN_VERSION, get_worker_class_name
from quizzes.formats.fields import xlsx_loading


def compute_code_digest(function):
    """Hash the syntax tree of `function`, which ignores comments and formatting."""
    code = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    return hashlib.sha256(code.encode()).hexdigest()[:12]


@pytest.mark.parametrize(
    ("function", "expected_digest", "dependent_module"),
    [
        (SessionStore.load, "9131a858b6d8", "operations.auth_backends"),
        (SessionStore._get_session_from_db, "d5fb3a483c3a", "operations.auth_backends"),
        (ModelBackend.get_user, "42e5202d66ef", "operations.auth_backends"),
        (Variable._resolve_lookup, "b7454dbfc418", "accounts.template_loader"),
        (BaseContext.__getitem__, "7fad52a44b43", "accounts.template_loader"),
        (NodeList.render, "afd14461a82c", "accounts.template_loader"),
        (Node.render_annotated, "3c901a70d968", "accounts.template_loader"),
        (VariableNode.render, "b5ad020ec884", "accounts.template_loader"),
        (render_value_in_context, "91ac09cc182b", "accounts.template_loader"),
        (BaseDatabaseWrapper._cursor, "0b228e5fdb96", "quizzes.models.prepared"),
        (Model.from_db, "e39d31cf7a01", "quizzes.models.prepared"),
        (RelatedPopulator.populate, "fde5a23afb12", "quizzes.models.prepared"),
        (ModelIterable.__iter__, "90a783d79c47", "quizzes.models.prepared"),
        (SQLiteCursorWrapper.convert_query, "cb735929795a", "quizzes.models.prepared"),
        (Worksheet._get_cell, "0d19f75d2dc5", "quizzes.formats.fields.xlsx_file"),
        (Worksheet.add_image, "4f5047edc3ca", "quizzes.formats.fields.xlsx_file"),
        (xlsx_loading.parse_rich_text, "f1dd892f0606", "quizzes.formats.fields.xlsx_loading"),
        (read_rich_text, "fe22d392503a", "quizzes.formats.fields.xlsx_loading"),
        (WorkSheetParser.parse, "dde50a202446", "quizzes.formats.fields.xlsx_loading"),
        (ThreadWorker.run, "07d09ff570f4", "operations.server.worker"),
        (ThreadWorker.accept, "6caa4b7133e9", "operations.server.worker"),
        (ThreadWorker.enqueue_req, "40705dfd017f", "operations.server.worker"),
        (ThreadWorker.finish_request, "3700b1e78c40", "operations.server.worker"),
        (ThreadWorker.on_pending_socket_readable, "d1adf1564512", "operations.server.worker"),
    ],
)
def test_upstream_function_is_unchanged(function, expected_digest, dependent_module):
    assert compute_code_digest(function) == expected_digest, (
        f"Check {dependent_module} against the new {function.__qualname__}, then update its digest."
    )


def test_installed_gunicorn_uses_custom_worker():
    assert get_worker_class_name().startswith("operations."), (
        "Check operations.server.worker against this release, then update TESTED_GUNICORN_VERSION."
    )


def test_untested_gunicorn_release_uses_standard_worker(monkeypatch):
    monkeypatch.setattr(gunicorn, "version_info", (TESTED_GUNICORN_VERSION + 1, 0, 0))
    assert get_worker_class_name() == "gthread"
