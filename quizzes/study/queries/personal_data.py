"""All data stored about one user, found by following cascading foreign keys."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import batched
from typing import Any

from django.db.models import (
    CASCADE,
    BooleanField,
    DateField,
    DateTimeField,
    JSONField,
    Q,
    QuerySet,
    TextField,
)
from django.db.models.functions import Cast
from msgspec.json import decode

from accounts.models import User
from quizzes.core.question_types import deserialize_body
from quizzes.core.question_types.base import QuestionBody
from quizzes.models import (
    Attempt,
    AttemptItem,
    Domain,
    Exam,
    GlossaryTerm,
    Lesson,
    Question,
    QuestionVersion,
)

type Batch = dict[str, Sequence[Any]]  # The values of consecutive rows, by column name.

BATCH_SIZE = 500

# Credentials are excluded, because the exported file may be shared.
SECRET_FIELDS = {"accounts.User": {"password", "guest_token"}, "mfa.Authenticator": {"data"}}
# Exported with each foreign key, since an id has no meaning outside this site.
LABEL_FIELDS: dict[Any, str] = {
    Exam: "slug",
    Domain: "title",
    GlossaryTerm: "name",
    Lesson: "title",
    Question: "identifier",
    QuestionVersion: "stem",
}
# Columns of these types are read as text, since Django converts values several times slower.
COLUMN_PARSERS: dict[type, Callable[[Sequence[str]], Sequence[Any]]] = {
    BooleanField: lambda texts: [text and text in ("1", "true") for text in texts],
    DateField: lambda texts: [text and date.fromisoformat(text) for text in texts],
    DateTimeField: lambda texts: [  # In UTC.
        text and datetime.fromisoformat(text.removesuffix("+00") + "Z") for text in texts
    ],
    JSONField: lambda texts: decode(f"[{','.join([text or 'null' for text in texts])}]"),
}


def get_user_owned_models() -> dict[Any, str]:
    """Map each model whose rows belong to a user to the shortest lookup path to that user."""
    paths: dict[Any, str] = {User: "pk"}
    for model in (queue := [User]):
        for relation in model._meta.related_objects:
            if relation.on_delete is CASCADE and relation.related_model not in paths:
                paths[relation.related_model] = f"{relation.field.name}__{paths[model]}"
                queue.append(relation.related_model)  # type: ignore[arg-type]
    return paths


def iterate_personal_data(user: User) -> Iterator[tuple[str, Iterator[Batch]]]:
    readers = {Attempt: _read_attempts, AttemptItem: _read_items}
    for model, path in get_user_owned_models().items():
        rows = model._base_manager.filter(**{path: user.pk}).order_by("pk")
        name = str(model._meta.verbose_name_plural).replace(" ", "_")
        yield name, readers.get(model, _read_batches)(rows)


def _read_batches(rows: QuerySet[Any], labels: Mapping[Any, str] = LABEL_FIELDS) -> Iterator[Batch]:
    meta = rows.model._meta
    secret_names = SECRET_FIELDS.get(meta.label, ())
    fields = [field for field in meta.concrete_fields if field.name not in secret_names]
    columns = [Cast(f.name, TextField()) if type(f) in COLUMN_PARSERS else f.name for f in fields]
    all_values = rows.values_list(*columns).iterator(BATCH_SIZE)
    labels_by_model = defaultdict[Any, dict[int, str]](dict)
    for values in batched(all_values, BATCH_SIZE, strict=False):
        batch: Batch = {}
        for field, column in zip(fields, zip(*values, strict=True), strict=True):
            parse = COLUMN_PARSERS.get(type(field))
            batch[field.name] = parse(column) if parse else column
        for field in fields:
            if label_name := labels.get(field.related_model):
                # A join would sort a copy of the label per row.
                label_by_id = labels_by_model[field.related_model]
                if new_ids := {*batch[field.name]} - label_by_id.keys():
                    related = field.related_model._base_manager.filter(pk__in=new_ids)
                    label_by_id.update(related.values_list("pk", label_name))
                batch[f"{field.name}_{label_name}"] = list(map(label_by_id.get, batch[field.name]))
        yield batch


def _read_attempts(attempts: QuerySet[Any]) -> Iterator[Batch]:
    for batch in _read_batches(attempts):
        scores = zip(batch["score"], batch["withheld_until"], strict=True)
        yield batch | {"score": [None if withheld else score for score, withheld in scores]}


def _read_items(items: QuerySet[Any]) -> Iterator[Batch]:
    """Yield the `items` that the learner has acted on, without revealing any answer key."""
    has_activity = Q(graded_at__isnull=False) | Q(response__isnull=False) | Q(save_count__gt=0)
    # Ordered by version, so that each body is read about once.
    items = items.filter(has_activity).order_by("version", "pk")
    for batch in _read_batches(items, {Domain: LABEL_FIELDS[Domain]}):
        versions = _read_versions({*batch["version"]})
        batch["question_identifier"], batch["version_stem"], bodies = zip(
            *(versions[pk] for pk in batch["version"]), strict=True
        )
        # Ids follow the order in which the options were written, which can hint at the key.
        instances = zip(bodies, batch["instance"], strict=True)
        batch["instance"] = [body.describe_instance(instance) for body, instance in instances]
        for name in ("response", "first_response", "eliminated_ids"):
            responses = zip(bodies, batch[name], strict=True)
            batch[name] = [value and body.describe_response(value) for body, value in responses]
        yield batch


def _read_versions(version_ids: set[int]) -> dict[int, tuple[str, str, QuestionBody]]:
    """Return the question identifier, the stem and the body of each version, in one query."""
    rows = QuestionVersion.objects.filter(pk__in=version_ids).values_list(
        "pk", "question__identifier", "stem", "type", Cast("body", TextField())
    )
    return {
        pk: (identifier, stem, deserialize_body(type_name, decode(text)))
        for pk, identifier, stem, type_name, text in rows
    }
