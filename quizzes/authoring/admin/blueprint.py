"""Exams, their domains and objectives."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import DateField, Model, QuerySet, URLField
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.html import format_html

from accounts.url_cache import reverse_cached
from quizzes.authoring.admin.base import render_admin_page, require_permission
from quizzes.authoring.forms.blueprint import BlueprintForm
from quizzes.authoring.queries.quality import BLIND_SAMPLE_SIZE, build_quality_report
from quizzes.extensions import render_page_sections
from quizzes.models import Domain, Exam, Lesson, Objective


def get_change_url(obj: Model) -> str:
    return reverse_cached(f"admin:quizzes_{obj._meta.model_name}_change", obj.pk)


def get_lesson_link(objective: Objective) -> tuple[str, str]:
    """Return the URL and the text of a link to the form of the lesson of `objective`."""
    if hasattr(objective, "lesson"):
        return get_change_url(objective.lesson), "Edit the lesson"
    return f"{reverse('admin:quizzes_lesson_add')}?objective={objective.pk}", "Write a lesson"


class BlueprintAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    actions = None  # Deleting in bulk would skip `delete`, which expires the exam's caches.
    form = BlueprintForm
    show_facets = admin.ShowFacets.NEVER
    protected_relations: list[str]  # Relations that hold questions or learners' work.

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """An object with rows in `protected_relations` can only be hidden."""
        is_referenced = obj and any(
            self.model.objects.filter(pk=obj.pk, **{f"{relation}__isnull": False}).exists()
            for relation in self.protected_relations
        )
        return not is_referenced and super().has_delete_permission(request, obj)

    def get_lock_target(self, obj: Exam | Domain | Objective) -> Exam:
        return obj if isinstance(obj, Exam) else obj.exam

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        """Redirect to the same form, which links to the object's children and public page."""
        return HttpResponseRedirect(get_change_url(obj))

    response_post_save_add = response_post_save_change

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.display(description="Shown", boolean=True)
    def is_visible(self, obj: Exam | Domain | Objective | Lesson) -> bool:
        return not obj.hidden

    @admin.display(description="Exam")
    def get_exam_code(self, obj: Domain | Objective) -> str:
        return obj.exam.code


class BlueprintInline(admin.TabularInline):  # type: ignore[type-arg]
    can_delete = False
    form = BlueprintForm
    readonly_fields = ["format_link"]
    link_text: str  # The text of the link to a row's change page.

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        """Django gives the fields in a row no label."""
        if field := super().formfield_for_dbfield(db_field, request, **kwargs):
            label = f"{self.opts.verbose_name} {db_field.verbose_name}"
            field.widget.attrs |= {"aria-label": label, "placeholder": field.label}
        return field

    @admin.display(description="")
    def format_link(self, obj: Domain | Objective) -> str:
        return (
            format_html('<a href="{}">{}</a>', get_change_url(obj), self.link_text)
            if obj.pk
            else ""
        )

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 1 if obj else 3


class DomainInline(BlueprintInline):
    model = Domain
    fields = ["code", "title", "weight", "hidden", "format_link"]
    link_text = "Objectives"


class ObjectiveInline(BlueprintInline):
    model = Objective
    fields = ["code", "title", "hidden", "format_link"]
    link_text = "Details"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Objective]:
        return super().get_queryset(request).select_related("lesson").defer("lesson__text")

    @admin.display(description="")
    def format_link(self, obj: Any) -> str:
        if not obj.pk:
            return ""
        return format_html(
            '{} · <a href="{}">{}</a>', super().format_link(obj), *get_lesson_link(obj)
        )


@admin.register(Exam)
class ExamAdmin(BlueprintAdmin):
    fieldsets = [
        (
            None,
            {
                "fields": [
                    "title",
                    ("code", "slug"),
                    ("track", "level"),
                    "summary",
                    "hidden",
                    "is_restricted",
                ]
            },
        ),
        ("Mock exams", {"fields": [("mock_questions", "mock_minutes", "default_target")]}),
        ("Blueprint", {"fields": [("official_url", "blueprint_date"), "vendor_note"]}),
        ("Content", {"fields": ["content_note"]}),
        (
            "Exam day",
            {
                "description": "Shown on the exam-day page, which is absent while these are empty.",
                "classes": ["collapse"],
                "fields": [
                    *("booking_url", "exam_format", "retake_rule", "validity"),
                    *("logistics_source", "logistics_date"),
                ],
            },
        ),
    ]
    formfield_overrides = {
        DateField: {"widget": forms.DateInput({"type": "date"}, "%Y-%m-%d")},
        URLField: {"widget": forms.URLInput},
    }
    inlines = [DomainInline]
    list_display = ["__str__", "is_visible", "format_links"]
    prepopulated_fields = {"slug": ["code"]}
    protected_relations = ["questions", "enrollment"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"hidden": True}

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.quality_report_view)
        return [path("<int:pk>/health/", view, name="quizzes_exam_health"), *super().get_urls()]

    def quality_report_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        require_permission(request, "view_question")
        exam = get_object_or_404(Exam, pk=pk)
        context = {
            "exam": exam,
            "report": build_quality_report(exam, timezone.localdate()),
            "sample_size": BLIND_SAMPLE_SIZE,
            "sections": render_page_sections("health", request, exam),
        }
        return render_admin_page(request, "authoring/quality_report.html", context)

    def view_on_site(self, exam: Exam) -> str:
        return exam.get_absolute_url()

    @admin.display(description="Bank")
    def format_links(self, exam: Exam) -> str:
        return format_html(
            '<a href="{}">Health</a> · <a href="{}?exam={}">Questions</a>'
            ' · <a href="{}?exam__id__exact={}">Lessons</a>',
            reverse_cached("admin:quizzes_exam_health", exam.pk),
            reverse_cached("admin:quizzes_question_changelist"),
            exam.pk,
            reverse_cached("admin:quizzes_lesson_changelist"),
            exam.pk,
        )


@admin.register(Domain)
class DomainAdmin(BlueprintAdmin):
    fields = ["exam", "title", ("code", "weight"), "hidden"]
    inlines = [ObjectiveInline]
    list_display = ["__str__", "get_exam_code", "weight", "is_visible"]
    list_filter = ["exam"]
    list_select_related = ["exam"]
    protected_relations = ["objectives__questions", "attemptitem"]

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if "exam" in form.base_fields:
            # Not read-only, which would skip the check that its code is unique in the exam.
            form.base_fields["exam"].disabled = obj is not None
        return form


@admin.register(Objective)
class ObjectiveAdmin(BlueprintAdmin):
    fields = ["domain", ("code", "title"), "hidden"]
    list_display = ["__str__", "get_exam_code", "domain", "format_lesson_link", "is_visible"]
    list_filter = ["domain__exam"]
    list_select_related = ["domain__exam", "lesson"]
    protected_relations = ["questions"]
    search_fields = ["code", "title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Objective]:
        unlisted = (f"{name}__fixture_digests" for name in ("domain", "domain__exam", "lesson"))
        return super().get_queryset(request).defer("lesson__text", *unlisted)

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if isinstance(field := form.base_fields.get("domain"), forms.ModelChoiceField):
            domains: QuerySet[Domain] = Domain.objects.select_related("exam")
            field.queryset = domains.filter(exam=obj.exam) if obj else domains
            field.label_from_instance = lambda obj: f"{obj.exam.code} · {obj}"  # type: ignore[method-assign]
        return form

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if context["original"]:
            context["lesson_link"] = self.format_lesson_link(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def view_on_site(self, objective: Objective) -> str:
        return reverse("guide", args=[objective.exam.slug, objective.code])

    @admin.display(description="Lesson")
    def format_lesson_link(self, objective: Objective) -> str:
        return format_html('<a href="{}">{}</a>', *get_lesson_link(objective))
