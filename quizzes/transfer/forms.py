from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.utils.text import Truncator, slugify

from quizzes.core.category_mapping import format_label
from quizzes.formats.keys import KEY_BASES
from quizzes.formats.limits import MAX_FILE_BYTES, MEGABYTE
from quizzes.formats.result import ROLE_LABELS, Column
from quizzes.models import Exam
from quizzes.transfer.queries.blueprint import get_blueprint
lazy from quizzes.formats import decoding
lazy from quizzes.formats.package import is_package
lazy from quizzes.transfer.services.exports import EXPORT_FORMATS
lazy from quizzes.transfer.services.imports import parsing
lazy from quizzes.transfer.services.imports.options import DECISION_VALUES, ImportOptions
lazy from quizzes.transfer.services.imports.preview import ImportPreview, build_unsaved_exam
lazy from quizzes.transfer.services.imports.rows import ImportRowStatus

MAX_TITLE_LENGTH = 120
POSITION_CHOICES = [
    ("", "Not settled: import them as drafts"),
    ("0", "A position, counting from 0"),
    ("1", "A position, counting from 1"),
]
# Row numbers depend on these options, so changing one discards the decisions on rows.
ROW_NUMBERING_OPTIONS = ("format", "encoding", "column_roles")


class DecisionInput(NamedTuple):
    """The radio buttons for one decision on one row."""

    kind: str
    legend: str
    choices: list[tuple[str, str]]
    value: str


DECISION_LABELS = {
    "near_matches": (
        "Is this a new version of that question?",
        ("Yes, replace it", "No, add it as a new question"),
    ),
    "conflicts": (
        "This site has a different version. Which one do you want?",
        ("Keep this site's version", "Apply the file's changes"),
    ),
    "old_keys": (
        "The key changes. Was the old one wrong?",
        (
            "Yes. Everyone who answered is told, and those answers stop counting",
            "No, it was right for the question as it stood",
        ),
    ),
}


def get_decision_inputs(decisions: dict[str, str]) -> list[DecisionInput]:
    return [
        DecisionInput(
            kind, legend, list(zip(DECISION_VALUES[kind], labels, strict=True)), decisions[kind]
        )
        for kind, (legend, labels) in DECISION_LABELS.items()
        if kind in decisions
    ]


def get_format_choices() -> list[tuple[str, str]]:
    return [("", "Recognize it from the content"), *parsing.IMPORT_FORMATS.items()]


def get_encoding_choices() -> list[tuple[str, str]]:
    return [("", "Recognize it from the content"), *decoding.ENCODINGS.items()]


def _build_paste_name(text: str) -> str:
    return f"Pasted: {Truncator(text.strip().splitlines()[0][:200]).chars(60)}"


class UploadForm(forms.Form):
    text = forms.CharField(
        label="Paste questions",
        required=False,
        strip=False,
        widget=forms.Textarea(
            {
                "rows": 6,
                "data-recovery-required": True,
                "placeholder": "1. Which tool shows GPU use?\nA. nvcc\nB. nvidia-smi\nAnswer: B",
            }
        ),
        help_text="Up to 10 MB. Anything longer goes in a file.",
    )
    file = forms.FileField(
        label="Or choose a file",
        required=False,
        max_length=255,
        help_text="Text, Markdown, Word, CSV, Excel, GIFT, Moodle XML, QTI, JSON, YAML, a package "
        f"or a two-column list of terms, up to {MAX_FILE_BYTES // MEGABYTE} MB.",
    )
    format = forms.ChoiceField(required=False, choices=get_format_choices)
    exam = forms.ModelChoiceField(
        Exam.objects.all(), label="Into", required=False, empty_label="A new exam"
    )
    title = forms.CharField(
        label="Title of the new exam",
        required=False,
        max_length=MAX_TITLE_LENGTH,
        help_text="If this is empty, it takes the file's name.",
    )

    def clean(self) -> dict[str, Any]:
        cleaned_data = self.cleaned_data
        if self.errors:
            return cleaned_data
        text, file = cleaned_data["text"], cleaned_data["file"]
        if bool(text.strip()) == bool(file):
            raise forms.ValidationError("Either paste questions or choose a file.")
        cleaned_data["data"] = file.read(MAX_FILE_BYTES + 1) if file else text.encode()
        cleaned_data["name"] = file.name if file else _build_paste_name(text)
        if not cleaned_data["exam"]:
            cleaned_data["exam"] = self._build_new_exam()
        return cleaned_data

    def _build_new_exam(self) -> Exam:
        title, file = self.cleaned_data["title"], self.cleaned_data["file"]
        if not title and is_package(self.cleaned_data["data"]):
            return build_unsaved_exam("", "")  # The preview fills in the package's own.
        title = title or (PurePath(file.name).stem[:MAX_TITLE_LENGTH] if file else "")
        if not (slug := slugify(title)[:50].strip("-_")):
            self.add_error("title", "Choose an exam, or give a title with a Latin letter or digit.")
        return build_unsaved_exam(slug, title)

    def check_slug_is_unused(self, slug: str) -> None:
        # An exam that an undo left hidden is reused.
        if Exam.objects.filter(slug=slug, hidden_by_import=False).exists():
            self.add_error("title", "There is an exam of this name. Choose it above.")


class ImportOptionsForm(forms.Form):
    """The options that the editor selects on the preview page."""

    format = forms.ChoiceField(required=False, choices=get_format_choices)
    encoding = forms.ChoiceField(required=False, choices=get_encoding_choices)
    key_base = forms.TypedChoiceField(
        label="Each key in this file is",
        required=False,
        coerce=KEY_BASES.__getitem__,
        empty_value=None,
        choices=[*POSITION_CHOICES, ("answer", "The answer itself")],
    )
    shuffle = forms.BooleanField(
        label="Shuffle the options",
        required=False,
        help_text="A question that names its other options keeps their order.",
    )
    objective = forms.ChoiceField(label="Questions that fit no objective go to", required=False)
    new_domains = forms.BooleanField(label="Make a new domain for each new topic", required=False)
    conflicts = forms.ChoiceField(
        label="In all conflicts",
        required=False,
        choices=[
            ("", "Decide one by one"),
            ("site", "Keep this site's version"),
            ("file", "Apply the file's changes"),
        ],
    )
    old_keys = forms.ChoiceField(
        label="For all changed keys",
        required=False,
        choices=[
            ("", "Decide one by one"),
            ("wrong", "The old key was wrong"),
            ("right", "The old key was right"),
        ],
    )
    near_matches = forms.ChoiceField(
        label="For all near matches",
        required=False,
        choices=[
            ("", "Decide one by one"),
            ("replace", "Replace the existing question"),
            ("add", "Add a new question"),
        ],
    )

    def __init__(self, data: QueryDict | None, exam: Exam, options: ImportOptions) -> None:
        super().__init__(data, initial=asdict(options), label_suffix="")
        self.options = options
        groups = [
            (
                domain.title,
                [(item.code, format_label(item.code, item.title)) for item in domain.objectives],
            )
            for domain in get_blueprint(exam)
        ]
        self.fields["objective"].choices = [("", "“Imported questions”"), *groups]  # type: ignore[attr-defined]

    def select_relevant_fields(self, preview: ImportPreview | None) -> list[forms.BoundField]:
        """Return the fields that affect `preview` or are set, apart from format and encoding."""
        names = {name for name in self.fields if self.initial[name] not in ("", None)}
        names -= {name for name in names if self.initial[name] is False}
        if preview:
            counts = Counter(kind for row in preview.all_rows for kind in row.decisions)
            new_rows = preview.filter_rows(ImportRowStatus.NEW)
            is_relevant = {kind: count > 1 for kind, count in counts.items()} | {
                "key_base": preview.result.needs_key_base,
                "shuffle": any(not row.is_native for row in preview.rows),
                "objective": bool(preview.exam.pk)
                and any(not row.has_mapped_category for row in new_rows),
                "new_domains": bool(preview.unknown_categories),
            }
            names.update(name for name, value in is_relevant.items() if value)
            if not preview.result.keys_fit_text and self.options.key_base != "answer":
                self.fields["key_base"].widget.choices = POSITION_CHOICES
        return [self[name] for name in self.fields if name in names - {"format", "encoding"}]

    def build_options(self, columns: Sequence[Column]) -> ImportOptions:
        """Return the submitted options. `columns` are those that the page showed."""
        old = self.options
        roles = {
            column.name: role
            for index, column in enumerate(columns)
            if (role := self.data.get(f"column-{index}")) in ROLE_LABELS and role != column.role
        }
        options = replace(old, column_roles=old.column_roles | roles, **self.cleaned_data)
        if any(getattr(options, name) != getattr(old, name) for name in ROW_NUMBERING_OPTIONS):
            return replace(options, decisions={})
        # A new default for all rows replaces earlier decisions of its kind.
        reset_kinds = [k for k in DECISION_VALUES if getattr(options, k, "") != getattr(old, k, "")]
        decisions = {
            name: value
            for name, value in old.decisions.items()
            if name.partition("-")[0] not in reset_kinds
        }
        decisions |= self._get_changed_decisions()
        return replace(options, decisions={k: value for k, value in decisions.items() if value})

    def _get_changed_decisions(self) -> dict[str, str]:
        """Compare each decision with its `shown` input, which has the form `<name>=<value>`."""
        decisions = {}
        for shown in self.data.getlist("shown"):  # type: ignore[attr-defined]
            name, _, shown_value = shown.partition("=")
            kind, _, number = name.partition("-")
            value = self.data.get(name, "")
            is_valid = kind in DECISION_VALUES and value in ("", *DECISION_VALUES[kind])
            if is_valid and number.isdecimal() and value != shown_value:
                decisions[name] = value
        return decisions


class ExportForm(forms.Form):
    exam = forms.ModelChoiceField(Exam.objects.all(), empty_label=None)
    format = forms.ChoiceField(
        choices=lambda: EXPORT_FORMATS,
        help_text="A sheet is for editing and importing again. A package also holds the "
        "blueprint, lessons and glossary, for another site.",
    )
