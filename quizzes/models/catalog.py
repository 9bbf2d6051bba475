"""An exam's blueprint."""

import uuid
from collections.abc import Collection
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models, transaction

from accounts.models import User
from accounts.url_cache import reverse_cached
from quizzes.core.blueprint import CODE
from quizzes.core.category_mapping import format_label, get_display_code
from quizzes.core.psychometrics.forecast import Population
from quizzes.extensions import exam_grant_queries
from quizzes.models.bulk_insert import insert_instances
from quizzes.models.prepared import prepare_select, save_fields

# Past either limit, a process reloads the whole snapshot of the exam.
MAX_LOGGED_CHANGES = 200
MAX_LOGGED_QUESTIONS = 1000  # In one change.

validate_code = RegexValidator(rf"^{CODE.pattern}\Z", "Use letters, digits, dots and dashes.")


def create_range_validators(minimum: int, maximum: int) -> list[Any]:
    return [MinValueValidator(minimum), MaxValueValidator(maximum)]


def build_access_condition(user_id: int, prefix: str = "") -> models.Q:
    """Match the exam at the lookup `prefix` if it is unrestricted or granted to `user_id`."""
    condition = models.Q(**{f"{prefix}is_restricted": False})
    for get_granted_ids in exam_grant_queries:
        condition |= models.Q(**{f"{prefix}pk__in": get_granted_ids(user_id)})
    return condition


class BlueprintPart(models.Model):
    code = models.CharField(max_length=20, validators=[validate_code])
    title = models.CharField(max_length=120)
    hidden = models.BooleanField(default=False, help_text="Learners see and practice none of it.")
    # An unfinished or undone import set `hidden`, not an editor, so the next import may clear it.
    hidden_by_import = models.BooleanField(default=False, editable=False)
    # A digest of each field as `load_bank` last wrote it, to detect editors' changes.
    fixture_digests = models.JSONField(default=dict, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return format_label(self.code, self.title)

    @property
    def display_code(self) -> str:
        return get_display_code(self.code)


class ExamQuerySet(models.QuerySet["Exam"]):
    def visible(self) -> Self:
        return self.filter(hidden=False)

    def accessible_to(self, user: User | None) -> Self:
        """Filter out the restricted exams that `user` has not been granted."""
        if user is None:
            return self.filter(is_restricted=False)
        return self if user.is_staff else self.filter(build_access_condition(user.pk))

    def record_material_change(self) -> None:
        for exam in self.order_by("pk").distinct():
            exam.record_change(includes_material=True)


class Exam(BlueprintPart):
    slug = models.SlugField(unique=True, help_text="The exam's name in addresses.")
    is_restricted = models.BooleanField(
        "limited to teams",
        default=False,
        db_default=False,
        help_text="Only staff see it, and the teams that an administrator gives it to under Teams.",
    )
    track = models.CharField(
        max_length=120,
        blank=True,
        db_default="",
        help_text="The home page groups exams by track, and sorts each track by level.",
    )
    level = models.CharField(max_length=120, blank=True)
    summary = models.TextField(blank=True)
    official_url = models.URLField("official page", max_length=500, blank=True)
    vendor_note = models.TextField(
        blank=True, help_text="Shown in the footer of this exam's pages, such as a disclaimer."
    )
    content_note = models.TextField(
        blank=True, help_text="Shown on the exam's page: who wrote and checked its content."
    )
    booking_url = models.URLField("booking page", max_length=500, blank=True)
    exam_format = models.TextField("format", blank=True)
    retake_rule = models.TextField(blank=True)
    validity = models.TextField(blank=True, help_text="How long the certificate lasts.")
    logistics_source = models.TextField("source", blank=True, help_text="Who reports these facts.")
    logistics_date = models.DateField("as of", null=True, blank=True)
    blueprint_date = models.DateField(null=True, blank=True)
    mock_questions = models.PositiveSmallIntegerField(
        default=50, validators=create_range_validators(1, 500)
    )
    mock_minutes = models.PositiveSmallIntegerField(
        default=60, validators=create_range_validators(1, 1440)
    )
    default_target = models.PositiveSmallIntegerField(
        default=75,
        validators=create_range_validators(1, 100),
        help_text="The percent that a learner aims for until they choose their own.",
    )
    ability_mean = models.FloatField(default=Population().mean, editable=False)
    ability_spread = models.FloatField(default=Population().spread, editable=False)
    # Replaced on every change to the blueprint or its questions, to invalidate each process's
    # cache.
    cache_token = models.UUIDField(default=uuid.uuid4, editable=False)
    bank_digest = models.CharField(max_length=64, blank=True, editable=False)

    objects = ExamQuerySet.as_manager()

    class Meta:
        ordering = ["code"]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.cache_token = uuid.uuid4()
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse_cached("exam", self.slug)

    @property
    def catalog_order(self) -> tuple[bool, str, str, str]:
        """A sort key: by track, with exams that have none last, and then by level."""
        return not self.track, self.track, self.level, self.code

    @property
    def has_logistics(self) -> bool:
        """Whether the exam-day page has any content."""
        return any([self.booking_url, self.exam_format, self.retake_rule, self.validity])

    def acquire_edit_lock(self) -> None:
        """Serialize editors' writes until the transaction ends, and refresh `cache_token`."""
        if not (rows := _select_token_for_update(self.pk)):
            raise Exam.DoesNotExist(f"Exam {self.pk} has been deleted.")
        [(self.cache_token,)] = rows

    def invalidate_cache(self) -> None:
        """Replace `cache_token`, so that every process reloads the whole snapshot."""
        self.cache_token = uuid.uuid4()
        save_fields(self, "cache_token")

    @transaction.atomic(savepoint=False)
    def record_change(
        self, question_ids: Collection[int] = (), *, includes_material: bool = False
    ) -> None:
        """Like `acquire_edit_lock` and `invalidate_cache`, but only what changed is reloaded."""
        self.acquire_edit_lock()
        previous_token = self.cache_token
        self.invalidate_cache()
        if len(question_ids) <= MAX_LOGGED_QUESTIONS:
            change = ExamChange(
                exam_id=self.pk,
                previous_token=previous_token,
                cache_token=self.cache_token,
                question_ids=list(question_ids),
                includes_material=includes_material,
            )
            insert_instances([change])
            if expired_ids := [pk for (pk,) in _select_change_ids(self.pk)[MAX_LOGGED_CHANGES:]]:
                ExamChange.objects.filter(pk__in=expired_ids).delete()


class ExamChange(models.Model):
    """What changed between two successive values of `Exam.cache_token`."""

    exam = models.ForeignKey(Exam, models.CASCADE, related_name="changes")
    previous_token = models.UUIDField()
    cache_token = models.UUIDField()
    question_ids = models.JSONField()
    includes_material = models.BooleanField()  # The blueprint, the lessons or the glossary.


@prepare_select
def _select_token_for_update(exam_id: int) -> models.QuerySet[Exam, tuple[uuid.UUID]]:
    return Exam.objects.select_for_update(no_key=True).filter(pk=exam_id).values_list("cache_token")


@prepare_select
def _select_change_ids(exam_id: int) -> models.QuerySet[ExamChange, tuple[int]]:
    return ExamChange.objects.filter(exam=exam_id).order_by("-pk").values_list("pk")


class ExamSection(BlueprintPart):
    exam: Any

    class Meta:
        abstract = True

    def save(self, *args: Any, records_change: bool = True, **kwargs: Any) -> None:
        """Without `records_change`, the caller must invalidate the exam's cache."""
        super().save(*args, **kwargs)
        if records_change:
            self.exam.record_change(includes_material=True)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        deleted = super().delete(*args, **kwargs)
        self.exam.record_change(includes_material=True)
        return deleted


class Domain(ExamSection):
    exam = models.ForeignKey(Exam, models.CASCADE, related_name="domains")
    weight = models.PositiveSmallIntegerField(
        validators=create_range_validators(1, 1000), help_text="Weights need not add up to 100."
    )

    class Meta:
        ordering = ["exam_id", "id"]
        constraints = [models.UniqueConstraint(fields=["exam", "code"], name="domain_code")]


class ObjectiveQuerySet(models.QuerySet["Objective"]):
    def visible(self) -> Self:
        return self.filter(hidden=False, domain__hidden=False)

    def hidden(self) -> Self:
        """Filter to objectives that are hidden themselves or through their domain."""
        return self.filter(models.Q(hidden=True) | models.Q(domain__hidden=True))


class Objective(ExamSection):
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="objectives")

    objects = ObjectiveQuerySet.as_manager()

    class Meta:
        ordering = ["domain_id", "id"]
        constraints = [models.UniqueConstraint(fields=["domain", "code"], name="objective_code")]

    @property
    def exam(self) -> Exam:
        return self.domain.exam

    def clean(self) -> None:
        """Require `code` to be unique in the exam, since files and URLs refer to it."""
        if not hasattr(self, "domain"):  # The domain may be unsaved too.
            return
        duplicates = Objective.objects.filter(domain__exam=self.domain.exam_id, code=self.code)
        if duplicates.exclude(pk=self.pk).exists():
            raise ValidationError({"code": "Another objective of this exam has this code."})
