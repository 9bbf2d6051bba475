"""Read QTI of any version, as a single document or a zip package."""

import posixpath
import re
from functools import partial
from xml.etree.ElementTree import Element

from quizzes.formats.archive import Archive
from quizzes.formats.collector import Collector
from quizzes.formats.errors import UnreadableFileError
from quizzes.formats.images import FindFile, find_no_file
from quizzes.formats.lms.qti1 import distribute_section_materials, read_qti1
from quizzes.formats.lms.qti2 import read_qti2
from quizzes.formats.lms.xml_tree import parse_xml, report_other_elements

_FILE_BASE = re.compile(r"^\$IMS[-_]CC[-_]FILEBASE\$/")


def read_qti(root: Element, collector: Collector, find_file: FindFile = find_no_file) -> None:
    if root.tag == "questestinterop":
        distribute_section_materials(root)
        report_other_elements(root, collector)
        read_qti1(root, collector, find_file)
    else:
        report_other_elements(root, collector)
        read_qti2(root, collector, find_file)


def read_package(archive: Archive, collector: Collector) -> None:
    for name in archive.names:
        if not name.lower().endswith((".xml", ".qti", ".dat")) or _has_full_export(name, archive):
            continue
        collector.part = name
        data = archive.read(name)
        try:
            root = parse_xml(data, collector.encoding)[0]
        except UnreadableFileError as error:
            if not name.lower().endswith(".dat"):  # Only Blackboard's are XML.
                collector.report_problem(str(error), line=0)
            else:
                collector.report_unused(name, 0, "The whole file")
        else:
            read_qti(root, collector, partial(_find_file, archive, posixpath.dirname(name)))
    collector.part = ""
    for name in archive.unread_names:
        collector.report_unused(name, 0, "Other files")


def _has_full_export(name: str, archive: Archive) -> bool:
    """Return whether `name` is Canvas's reduced Common Cartridge copy of a quiz in `archive`."""
    directory, file_name = posixpath.split(name)
    parent, quiz_id = posixpath.split(directory)
    full_export_name = posixpath.join(parent, "non_cc_assessments", f"{quiz_id}.xml.qti")
    return file_name == "assessment_qti.xml" and full_export_name in archive


def _find_file(archive: Archive, directory: str, path: str) -> bytes | None:
    return archive.find(_FILE_BASE.sub("", path), directory, "", "web_resources")
