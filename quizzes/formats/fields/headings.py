"""Detect the role of each sheet heading or JSON field name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase

from quizzes.formats import words
from quizzes.formats.result import Role

RoleOverrides = frozenset[tuple[str, Role]]

# Patterns match the output of `normalize_heading`. In a tuple, earlier patterns take precedence.
_STEM = (
    "question(text|stem|body|content|statement|html)|(item)?stem",
    words.QUESTION,
    "prompt|ques|qn|q|statement|questiontitle|query",
    "text|title|content|body",
)
_DISTRACTOR = r"(?:(?:incorrect|wrong|false)(?:answer|option|choice)?|distractor)s?[a-e\d]?"
_OPTION_LIST = (
    f"(answer|possible|all)?{words.OPTIONS}|opts|(possible|all)answers|answerlist|variants",
    "answers|respuestas|respostas|r[ée]ponses|antworten|responses|option|choice",
)
_KEY = (
    "(correct|right)(answer|ans|option|opt|choice|response)?s?"
    "(letter|index|indexes|indices|idx|id|number|no|key|text|label)?s?"
    "|(answer|ans)(key|letter|index|idx|id|number|text)?s?"
    f"|{words.ANSWER}|{words.CORRECT_ANSWER}",
    "keys?|solution|label|target|cop|a",
)
_OTHER_ROLES = {
    Role.EXPLANATION: (
        f"(overall|general|answer|detailed)?{words.EXPLANATION}(totheanswer|text)?",
        "explain|exp|solution",
    ),
    Role.CATEGORY: ("objective", "domain|knowledgearea", words.CATEGORY, "subject|section|chapter"),
    Role.CONTEXT: (words.CONTEXT,),
    Role.IDENTIFIER: ("(question|item|q|uu?)?id|identifier",),
    Role.KIND: (words.TYPE,),
    Role.TOLERANCE: ("tolerance|margin(oferror)?|errormargin",),
    Role.CODE: ("code(snippet)?|snippet",),
    Role.IMAGE: ("(question)?(image|img|figure)(link|url)?",),
    Role.TAGS: ("tags",),
    Role.SOURCES: ("(source|reference)s?(link|url)?",),
}
# Without a type column, these headings have other meanings.
_TYPED_ROLES = {
    Role.OPTION_LIST: "items|steps|pairs|matches",
    Role.ANSWER: "correct(order|sequence|pairs|matches|value)|accept(ed|able)answers?",
    Role.UNIT: "units?",
}
_SINGLE_COLUMN_ROLES = {Role.STEM, Role.OPTION_LIST, Role.CATEGORY, Role.IDENTIFIER, Role.KIND}
_LABEL = rf"(?P<label>[a-j{''.join(words.LATIN_LABELS)}]|\d\d?)"
_OPTION = re.compile(
    rf"(?P<word>(?:answer)?{words.OPTION}|{words.ANSWER}|opt|op|ans|response|){_LABEL}(?:text)?"
)
_KEY_PART = re.compile(
    r"(?:is)?correct(?:answer|option|choice)?(?:[a-j]|\d)"
    r"|(?:option|choice|answer)?(?:[a-j]|\d)(?:is)?correct|answer\d"
)
_RATIONALE = re.compile(f"{words.EXPLANATION}(?:for)?{words.OPTION}?{_LABEL}")
_RATIONALE_LIST = f"peroption|(per)?{words.OPTION}(notes|{words.EXPLANATION})"
_REMARK = re.compile(r"^html of the |\([^()]*\)|(?: [-–] |[,\n]).*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Layout:
    """The field indexes for each part of a question."""

    roles: list[Role]  # Of each field.
    indexes: dict[Role, list[int]]
    options: dict[str, int]  # By label.
    rationales: dict[str, int]
    keys: list[list[int]]  # Each group of fields holds a complete answer key.
    html: set[int]
    default_base: int | None

    def get_indexes(self, role: Role) -> list[int]:
        return self.indexes.get(role, [])

    def get_index(self, role: Role) -> int | None:
        return self.indexes[role][0] if role in self.indexes else None

    @property
    def has_stem(self) -> bool:
        return Role.STEM in self.indexes

    @property
    def has_options(self) -> bool:
        return not self.indexes.keys().isdisjoint({Role.OPTION, Role.OPTION_LIST, Role.DISTRACTOR})

    @property
    def is_complete(self) -> bool:
        return self.has_stem and (self.has_options or bool(self.keys))


def normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]+", "", _REMARK.sub("", heading[:200].strip().casefold()))


def build_unique_names(headings: Iterable[str]) -> tuple[str, ...]:
    """Name each empty heading after its column letter, and number each repeated one."""
    names, counts = [], Counter[str]()
    for index, heading in enumerate(headings):
        name = heading.strip() or f"Column {format_column_letter(index)}"
        counts[name] += 1
        names.append(f"{name} ({counts[name]})" if counts[name] > 1 else name)
    return tuple(names)


def format_column_letter(index: int) -> str:
    quotient, remainder = divmod(index, len(ascii_uppercase))
    return (format_column_letter(quotient - 1) if quotient else "") + ascii_uppercase[remainder]


@lru_cache(maxsize=256)
def detect_layout(headings: tuple[str, ...], overrides: RoleOverrides = frozenset()) -> Layout:
    names = [normalize_heading(heading) for heading in headings]
    detected_roles, role_by_heading = _detect_roles(names), dict(overrides)
    # If the editor assigns such a role, the column that was detected loses it.
    taken_roles = {role_by_heading.get(heading) for heading in headings} & _SINGLE_COLUMN_ROLES
    detected_roles = {at: role for at, role in detected_roles.items() if role not in taken_roles}
    roles = [
        role_by_heading.get(heading, detected_roles.get(index, Role.UNUSED))
        for index, heading in enumerate(headings)
    ]
    indexes = defaultdict(list)
    for index, role in enumerate(roles):
        indexes[role].append(index)
    options = _label_columns(indexes.get(Role.OPTION, []), names, _OPTION, ascii_lowercase)
    keys = indexes.get(Role.ANSWER, [])
    is_split_key = any(_KEY_PART.fullmatch(names[index]) for index in keys)
    # Kahoot, Quizizz and Udemy document 1-based answer keys.
    is_kahoot = "answer1" in names and any(name.startswith("time") for name in names)
    is_one_based = "1" in options and (
        is_kahoot or "timeinseconds" in names or "answeroption1" in names
    )
    return Layout(
        roles=roles,
        indexes=dict(indexes),
        options=options,
        rationales=_label_columns(indexes.get(Role.RATIONALE, []), names, _RATIONALE, options),
        keys=[keys] if is_split_key else [[index] for index in keys],
        html={index for index, heading in enumerate(headings) if "html" in heading.casefold()},
        default_base=1 if is_one_based else None,
    )


def _detect_roles(names: Sequence[str]) -> dict[int, Role]:
    """Return the role of each recognized index of `names`."""
    roles: dict[int, Role] = {}

    def get_unassigned() -> dict[int, str]:
        return {index: name for index, name in enumerate(names) if index not in roles}

    def assign_role(role: Role, patterns: Sequence[str], limit: int | None = None) -> None:
        for pattern in patterns:
            matches = [at for at, name in get_unassigned().items() if re.fullmatch(pattern, name)]
            if matches:
                roles.update(dict.fromkeys(matches[:limit], role))
                return

    assign_role(Role.STEM, _STEM, 1)
    assign_role(Role.DISTRACTOR, [_DISTRACTOR])
    options, key_parts = _find_option_columns(get_unassigned())
    roles.update(dict.fromkeys(options, Role.OPTION))
    if not options:  # Beside other option columns, "answers" is the answer key.
        has_distractors = Role.DISTRACTOR in roles.values()
        assign_role(Role.OPTION_LIST, _OPTION_LIST[: 1 if has_distractors else None], 1)
    if key_parts := key_parts or _find_key_columns(get_unassigned()):
        roles.update(dict.fromkeys(key_parts, Role.ANSWER))
    else:
        assign_role(Role.ANSWER, _KEY)
    assign_role(Role.RATIONALE, [_RATIONALE.pattern, _RATIONALE_LIST])
    for role, patterns in _OTHER_ROLES.items():
        assign_role(role, patterns, None if role is Role.EXPLANATION else 1)
    if Role.KIND in roles.values():
        for role, pattern in _TYPED_ROLES.items():
            if role is Role.ANSWER or role not in roles.values():
                assign_role(role, [pattern], 1)
    return roles


def _label_columns(
    indexes: list[int], names: Sequence[str], pattern: re.Pattern[str], defaults: Iterable[str]
) -> dict[str, int]:
    """Return `indexes` by the labels in their names or, unless each has its own, by `defaults`."""
    labels = {match["label"]: at for at in indexes if (match := pattern.fullmatch(names[at]))}
    if len(labels) < len(indexes):
        return dict(zip(defaults, indexes, strict=False))
    return dict(
        sorted(labels.items(), key=lambda item: words.normalize_option_letter(item[0]).zfill(2))
    )


def _find_option_columns(names: dict[int, str]) -> tuple[list[int], list[int]]:
    """Return the option columns, and any numbered `Answer` columns that hold the key."""
    columns_by_prefix: dict[str, dict[str, int]] = {}
    for index, name in names.items():
        if option := _OPTION.fullmatch(name):
            label = words.normalize_option_letter(option["label"])
            columns_by_prefix.setdefault(option["word"], {}).setdefault(label, index)
    # Isolated "a" and "c" columns are not options: option labels are consecutive.
    indexes_by_prefix = {
        prefix: list(labels.values())
        for prefix, labels in columns_by_prefix.items()
        if prefix or labels.keys() & {"b", "1", "2"}
    }
    answer_columns = indexes_by_prefix.pop("answer", [])
    other_columns = max(indexes_by_prefix.values(), key=len, default=[])
    if len(other_columns) >= 2:
        return other_columns, answer_columns
    return (answer_columns if len(answer_columns) >= 2 else []), []


def _find_key_columns(names: dict[int, str]) -> list[int]:
    """Return columns such as `Correct 1` and `Correct 2`, which together hold the answer key."""
    indexes = [index for index, name in names.items() if _KEY_PART.fullmatch(name)]
    # "Correct answer 2" continues a "Correct answer" that has no number.
    base_names = {names[index].removesuffix("2") for index in indexes}
    indexes = [index for index, name in names.items() if index in indexes or name in base_names]
    return indexes if len(indexes) > 1 else []
