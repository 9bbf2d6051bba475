"""Mapping the category names in an imported file to objectives."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import count

from quizzes.core.blueprint import DomainDefinition, ObjectiveDefinition

DEFAULT_OBJECTIVE_CODE = "imported"  # For questions without a matching category.
MAX_NEW_DOMAINS = 50
MAX_TITLE = 120

_NUMBERED_TITLE = re.compile(
    r"(?:(?:domain|objective|section|topic)\s*)?(\d+(?:\.\d+)*)\W*(.*)", re.I
)


@dataclass(frozen=True)
class ObjectiveRef:
    """An objective and its domain, either of which may not exist yet."""

    code: str
    title: str
    domain: str
    domain_title: str

    def __str__(self) -> str:
        return format_label(self.code, self.title)


def format_label(code: str, title: str) -> str:
    return f"{get_display_code(code)} {title}".lstrip()


def get_display_code(code: str) -> str:
    """Return `code`, or "" if an import generated it for uncategorized questions."""
    return "" if code.rpartition(".")[2] == DEFAULT_OBJECTIVE_CODE else code


def build_objective_ref(domain: DomainDefinition, objective: ObjectiveDefinition) -> ObjectiveRef:
    return ObjectiveRef(objective.code, objective.title, domain.code, domain.title)


def get_default_objective(domains: Sequence[DomainDefinition]) -> ObjectiveRef:
    """Return the objective for uncategorized questions, by default in the highest-weight domain.

    A separate domain would change the share of every other domain.
    """
    for domain in domains:
        for objective in domain.objectives:
            if objective.code == DEFAULT_OBJECTIVE_CODE:
                return build_objective_ref(domain, objective)
    default_domain = max(
        domains,
        key=lambda domain: domain.weight,
        default=DomainDefinition(DEFAULT_OBJECTIVE_CODE, "General", 1, ()),
    )
    return ObjectiveRef(
        DEFAULT_OBJECTIVE_CODE, "Imported questions", default_domain.code, default_domain.title
    )


def map_categories_to_new_objectives(
    categories: Sequence[str], used_codes: Container[str]
) -> dict[str, ObjectiveRef]:
    """For a new exam, map each of the most common `categories` to a new domain, in file order."""
    counts = Counter(filter(_normalize_name, categories))
    most_common = dict(counts.most_common(MAX_NEW_DOMAINS))
    numbers = (n for n in map(str, count(1)) if n not in used_codes and f"{n}.1" not in used_codes)
    by_title: dict[str, ObjectiveRef] = {}
    objective_by_category = {}
    for category in (category for category in counts if category in most_common):
        if (name := _normalize_name(category)) not in by_title:
            title, number = " ".join(category.replace("\0", "").split())[:MAX_TITLE], next(numbers)
            by_title[name] = ObjectiveRef(f"{number}.1", title, number, title)
        objective_by_category[category] = by_title[name]
    return objective_by_category


def find_objective(category: str, domains: Sequence[DomainDefinition]) -> ObjectiveRef | None:
    """Match `category` by code or title. In a path such as Moodle's, the last match wins."""
    for name in filter(_normalize_name, (category, *reversed(category.split("/")))):
        for domain in domains:
            for objective in domain.objectives:
                if _matches_part(name, objective):
                    return build_objective_ref(domain, objective)
        for domain in domains:
            if _matches_part(name, domain):
                if len(domain.objectives) == 1:
                    return build_objective_ref(domain, domain.objectives[0])
                code = f"{domain.code[:11]}.{DEFAULT_OBJECTIVE_CODE}"
                return ObjectiveRef(code, "Other questions", domain.code, domain.title)
    return None


def _matches_part(name: str, part: DomainDefinition | ObjectiveDefinition) -> bool:
    title = _normalize_name(part.title)
    if name.strip().casefold() == part.code.casefold() or _normalize_name(name) == title:
        return True
    # Another course's "Domain 2: Plumbing" is not this exam's second domain.
    numbered_match = _NUMBERED_TITLE.fullmatch(name.strip())
    return bool(
        numbered_match
        and (
            _normalize_name(numbered_match[2]) == title
            or numbered_match.groups() == (part.code, "")
        )
    )


def _normalize_name(text: str) -> str:
    return " ".join(re.findall(r"[\w+#]+", text.casefold().replace("&", " and ")))
