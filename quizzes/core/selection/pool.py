"""An exam's selectable questions, and one learner's exposure to them.

Both use sets of question ids, whose operations stay fast with thousands of questions.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Self

from quizzes.core.content import Level
from quizzes.core.selection.indexes import replace_entries

QuestionIds = Set[int]


class Candidate(NamedTuple):
    question_id: int
    version_id: int
    family: str
    objective_id: int
    domain_id: int
    level: str = Level.EXAM
    difficulty: float = 0  # Relative to the prior difficulty of its level.
    is_retired: bool = False

    @property
    def counts_in_forecast(self) -> bool:
        return not self.is_retired and self.level != Level.STRETCH


@dataclass(frozen=True)
class Exposure:
    seen_ids: QuestionIds = frozenset()  # An answer key in their family has been shown.
    unseen_sibling_ids: QuestionIds = frozenset()  # Seen only through a sibling.
    withheld_ids: QuestionIds = frozenset()  # Their keys would reveal a pending mock's answers.


class QuestionPool:
    """Read-only, because threads share it."""

    def __init__(
        self,
        live: Iterable[Candidate],
        weights: Mapping[int, int],
        withdrawn: Iterable[Candidate] = (),
    ) -> None:
        """`withdrawn` questions are never selected, but seeing one still exposes its siblings."""
        self._build_indexes(live, withdrawn)
        self._summarize_indexes(weights)

    def replace_questions(
        self,
        question_ids: QuestionIds,
        live: Sequence[Candidate],
        weights: Mapping[int, int],
        withdrawn: Sequence[Candidate],
    ) -> Self:
        """Return a pool that has `live` and `withdrawn` instead of `question_ids`.

        Only their families are indexed again. The pools share every index that is unchanged.
        """
        old_live, old_withdrawn = self._get_members(question_ids)
        families = {row.family for row in (*old_live, *old_withdrawn, *live, *withdrawn)}
        member_ids = {pk for family in families for pk in self._ids_by_family.get(family, ())}
        kept_live, kept_withdrawn = self._get_members(member_ids - question_ids)
        removed, added, pool = (object.__new__(type(self)) for _ in range(3))
        removed._build_indexes(sorted(kept_live + old_live), kept_withdrawn + old_withdrawn)
        added._build_indexes(sorted([*kept_live, *live]), [*kept_withdrawn, *withdrawn])
        for name, entries in vars(removed).items():
            setattr(pool, name, replace_entries(getattr(self, name), entries, getattr(added, name)))
        pool._summarize_indexes(weights)
        return pool

    def _build_indexes(self, live: Iterable[Candidate], withdrawn: Iterable[Candidate]) -> None:
        """Set the indexes in which each entry depends on one family only."""
        self.candidates = {candidate.question_id: candidate for candidate in live}
        self._withdrawn = {candidate.question_id: candidate for candidate in withdrawn}
        candidates = self.candidates.values()
        self.by_domain = _group_question_ids(candidates, attrgetter("domain_id"))
        self.by_objective = _group_question_ids(candidates, attrgetter("objective_id"))
        self._ids_by_level = _group_question_ids(candidates, attrgetter("level"))
        self.objective_by_question = {
            candidate.question_id: candidate.objective_id for candidate in candidates
        }

        # The standard mix has no stretch questions. Mocks, coverage and forecasts use only it.
        standard = [candidate for candidate in candidates if candidate.level != Level.STRETCH]
        self.standard_by_domain = _group_question_ids(standard, attrgetter("domain_id"))
        self.standard_by_objective = _group_question_ids(standard, attrgetter("objective_id"))
        self.difficulty_histogram = Counter(
            (candidate.domain_id, candidate.level, round(candidate.difficulty, 2))
            for candidate in standard
        )

        # One candidate per family, so that counting representatives counts families.
        self.family_representatives = {candidate.family: candidate for candidate in standard}
        self.representatives_by_domain = _group_question_ids(
            self.family_representatives.values(), attrgetter("domain_id")
        )
        objective_representatives = {
            (candidate.family, candidate.objective_id): candidate for candidate in standard
        }
        self.representatives_by_objective = _group_question_ids(
            objective_representatives.values(), attrgetter("objective_id")
        )
        # In a mock, a family that spans domains counts only toward its representative's domain.
        self.cross_domain_ids = {
            candidate.question_id
            for candidate in standard
            if candidate.domain_id != self.family_representatives[candidate.family].domain_id
        }

        members = [*candidates, *self._withdrawn.values()]
        self._ids_by_family = {
            family: tuple(sorted(ids))
            for family, ids in _group_question_ids(members, attrgetter("family")).items()
        }
        self._family_by_question = {
            pk: ids for ids in self._ids_by_family.values() if len(ids) > 1 for pk in ids
        }
        self._ids_with_siblings = set(self._family_by_question)

    def _summarize_indexes(self, weights: Mapping[int, int]) -> None:
        self.by_level = {level.value: self._ids_by_level.get(level, frozenset()) for level in Level}
        self.domain_by_objective = {
            objective_id: self.candidates[next(iter(ids))].domain_id
            for objective_id, ids in self.by_objective.items()
        }
        standard_count = len(self.candidates) - len(self.by_level[Level.STRETCH])
        self.foundation_share = len(self.by_level[Level.FOUNDATION]) / max(standard_count, 1)
        # A domain with no questions can have no share of an exam.
        self.weights = {
            domain_id: weight
            for domain_id, weight in weights.items()
            if domain_id in self.representatives_by_domain
        }

    def _get_members(self, question_ids: QuestionIds) -> tuple[list[Candidate], list[Candidate]]:
        """Return the live and the withdrawn questions among `question_ids`."""
        return (
            [self.candidates[pk] for pk in question_ids if pk in self.candidates],
            [self._withdrawn[pk] for pk in question_ids if pk in self._withdrawn],
        )

    def get_siblings(self, question_ids: QuestionIds) -> set[int]:
        """Return the ids of the other questions in the families of `question_ids`."""
        family_by_question = self._family_by_question
        if 2 * len(question_ids) > len(self.candidates):  # The other questions are fewer.
            other_ids = self._ids_with_siblings - question_ids
            return {pk for pk in other_ids if not question_ids.isdisjoint(family_by_question[pk])}
        families = map(family_by_question.__getitem__, question_ids & self._ids_with_siblings)
        return set[int]().union(*families).difference(question_ids)

    def expand_to_families(self, question_ids: QuestionIds) -> set[int]:
        return self.get_siblings(question_ids).union(question_ids)


def _group_question_ids[Key: Hashable](
    candidates: Iterable[Candidate], key: Callable[[Candidate], Key]
) -> dict[Key, QuestionIds]:
    groups = defaultdict(set)
    for candidate in candidates:
        groups[key(candidate)].add(candidate.question_id)
    return dict(groups)
