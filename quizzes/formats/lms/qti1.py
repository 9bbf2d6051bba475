"""Read QTI 1.2, as written by Canvas, Common Cartridge and text2qti."""

import re
from xml.etree.ElementTree import Element

from quizzes.core.question_types.choice import Option
from quizzes.formats.collector import Collector
from quizzes.formats.errors import UnsupportedTypeError
from quizzes.formats.images import FindFile
from quizzes.formats.lms.credit import ALTERNATIVES_MESSAGE, select_correct_options
from quizzes.formats.lms.qti1_bodies import read_matching, read_numeric, read_ordering, read_text
from quizzes.formats.lms.qti1_elements import (
    convert_element,
    find_required_option_ids,
    find_scored_conditions,
    read_condition_score,
)
from quizzes.formats.lms.xml_tree import declare_sources, get_element_text, get_line_number

_TYPE_FIELDS = ("question_type", "cc_profile", "qmd_questiontype")
_SUPPORTED_TYPE = re.compile(
    r"choice|true|multiple_answers|multiple_response|multi-select"
    r"|short.answer|fib|fill.in.the.blank|numeric|order|matching"
)
_NUMERIC_FIELD_TYPES = {"decimal", "integer", "scientific"}
_RESPONSE_TAGS = {"response_lid", "response_str", "response_num", "response_xy", "response_grp"}
_SYNTAX_TAGS = {"resprocessing", "matimage"}
_MAX_PASSAGE_QUESTIONS = 10  # A longer section's material is more likely its instructions.


def distribute_section_materials(root: Element) -> None:
    """Move the passage of each section in `root` to the start of each of its items."""
    for section in reversed(list(root.iter("section"))):  # An outer passage ends up first.
        if (material := section.find("presentation_material")) is None:
            continue
        presentations = section.findall(".//item/presentation")
        if 0 < len(presentations) <= _MAX_PASSAGE_QUESTIONS:
            section.remove(material)
            for presentation in presentations:
                presentation.insert(0, material)


def read_qti1(root: Element, collector: Collector, find_file: FindFile) -> None:
    for item in root.iter("item"):
        with collector.read_question_at(get_line_number(item)):
            _read_item(item, collector, find_file)


def _read_item(item: Element, collector: Collector, find_file: FindFile) -> None:
    metadata = {
        get_element_text(field.find("fieldlabel")): get_element_text(field.find("fieldentry"))
        for field in item.iter("qtimetadatafield")
    }
    question_type = next((metadata[name].lower() for name in _TYPE_FIELDS if name in metadata), "")
    if question_type and not _SUPPORTED_TYPE.search(question_type):
        raise UnsupportedTypeError(question_type.removesuffix("_question").replace("_", " "))
    responses = [element for element in item.iter() if element.tag in _RESPONSE_TAGS]
    is_matching = "matching" in question_type
    if not responses or (len(responses) > 1 and not is_matching):
        raise UnsupportedTypeError("several parts" if responses else "description")

    warn = collector.report_problem
    if is_matching:
        body = read_matching(item, responses)
    elif responses[0].get("rcardinality", "").lower() == "ordered":
        body = read_ordering(item, responses[0])
    elif (field := responses[0].find(".//render_fib")) is not None:
        is_numeric = responses[0].tag == "response_num" or "numeric" in question_type
        is_numeric |= field.get("fibtype", "").lower() in _NUMERIC_FIELD_TYPES
        body = read_numeric(item, warn) if is_numeric else read_text(item, warn)
        if not (body.answer_texts or question_type):
            raise UnsupportedTypeError("open answer")
    elif responses[0].find(".//render_choice") is None:
        raise UnsupportedTypeError("open answer")
    else:
        _read_choice(item, responses[0], question_type, collector, find_file)
        return
    declare_sources(item, _SYNTAX_TAGS, collector)
    collector.add_question(
        convert_element(item.find("presentation"), _RESPONSE_TAGS if is_matching else ()),
        body,
        _read_feedback(item).get(None, ""),
        find_file=find_file,
    )


def _read_choice(
    item: Element, response: Element, question_type: str, collector: Collector, find_file: FindFile
) -> None:
    labels, scores = list(response.iter("response_label")), _read_scores(item)
    texts = [convert_element(label) for label in labels]
    is_single = response.get("rcardinality", "single").lower() == "single"
    is_single &= "multiple_answers" not in question_type
    key, no_key_reason = select_correct_options(
        texts,
        [scores.get(label.get("ident", ""), 0) for label in labels],
        collector.report_problem,
        single=is_single,
    )
    if _has_alternative_keys(item):
        key, no_key_reason = [False] * len(labels), ALTERNATIVES_MESSAGE
    feedback = _read_feedback(item)
    options = [
        Option(
            text,
            correct,
            feedback.get(label.get("ident", ""), ""),
            pinned=label.get("rshuffle", "").lower() == "no",
        )
        for label, text, correct in zip(labels, texts, key, strict=True)
    ]
    stem = convert_element(item.find("presentation"))
    shuffle = next(response.iter("render_choice")).get("shuffle")
    declare_sources(item, _SYNTAX_TAGS, collector)
    collector.add_question(
        stem,
        options,
        feedback.get(None, ""),
        shuffle=None if shuffle is None else shuffle.lower() == "yes",
        allows_any_count=not is_single,
        find_file=find_file,
        no_key_reason=no_key_reason,
    )


def _has_alternative_keys(item: Element) -> bool:
    """Return whether a condition of `item` gives a score for either of several options."""
    return any(
        len(set(find_required_option_ids(alternatives))) > 1
        for condition, _ in find_scored_conditions(item)
        for alternatives in condition.findall("conditionvar/or")
    )


def _read_scores(item: Element) -> dict[str, float]:
    """Return scores by option id. Feedback-only conditions are ignored: they name wrong options."""
    scores: dict[str, float] = {}
    for condition in item.iter("respcondition"):
        score = read_condition_score(condition)
        for option_id in find_required_option_ids(condition):
            scores[option_id] = max(score, scores.get(option_id, 0))
    return scores


def _read_feedback(item: Element) -> dict[str | None, str]:
    """Return feedback by option id, with the explanation under None."""
    texts = {
        element.get("ident"): convert_element(element) for element in item.iter("itemfeedback")
    }
    feedback: dict[str | None, str] = {}
    if explanation := texts.pop("general_fb", "") or texts.pop("correct_fb", ""):
        feedback[None] = explanation
    for condition in item.iter("respcondition"):
        option_ids = list(find_required_option_ids(condition))
        for link in condition.iter("displayfeedback"):
            if text := texts.get(link.get("linkrefid")):
                if len(option_ids) == 1:
                    feedback.setdefault(option_ids[0], text)
                elif option_ids:
                    feedback.setdefault(None, text)
    return feedback
