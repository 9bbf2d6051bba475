"""Load the application before forking, so that all workers share its memory."""

import gc
from typing import Any

from django.conf import settings
from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application
from django.db import connection, connections
from django.db.models import Exists, OuterRef
from django.template.loader import get_template
from django.urls import reverse

from accounts.middleware import get_time_zone_names
from operations.database.connections import close_stale_connection
from operations.server.shared_heap import freeze_heap
from quizzes.catalog.queries.snapshot import get_exam_snapshot
from quizzes.models import Enrollment, Exam

# With the threshold of commands, each worker would hold 10 MiB of finished requests.
REQUEST_GC_THRESHOLD = 3000
ADMIN_TEMPLATES = ("admin/", "authoring/", "transfer/")  # Loaded on first use: editors are few.


def load_application() -> Any:
    # First, so that the rest reuses the memory of the rows that this reads and frees.
    has_enrollments = Exists(Enrollment.objects.filter(exam=OuterRef("pk")))
    for exam in Exam.objects.visible().filter(has_enrollments):
        get_exam_snapshot(exam)

    application = get_wsgi_application()
    if connection.vendor == "postgresql":
        request_started.connect(close_stale_connection)

    reverse("home")  # Imports every view.
    get_time_zone_names()
    template_directory = settings.ASSETS_DIR / "templates"
    for template in template_directory.rglob("*.html"):
        if not (name := str(template.relative_to(template_directory))).startswith(ADMIN_TEMPLATES):
            get_template(name)

    connections.close_all()  # Workers must not inherit a connection.
    gc.set_threshold(REQUEST_GC_THRESHOLD)
    freeze_heap()
    return application
