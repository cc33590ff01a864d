from xml.etree import ElementTree

import pytest

from mockdrift._reports import junit
from tests.reports.builders import HOSTILE, saying


def parsed(text):
    return ElementTree.fromstring(junit.render(saying(text)).encode())


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_no_text_changes_the_elements(text):
    def outline(root):
        return [(element.tag, list(element.attrib)) for element in root.iter()]

    assert outline(parsed(text)) == outline(parsed("harmless"))


def test_markup_reads_back_as_it_was():
    case = parsed(HOSTILE["html"]).find("testsuite[@name='drift.tools']/testcase")

    assert case.get("name") == HOSTILE["html"]
    assert f"Before: {HOSTILE['html']}" in case.findtext("failure").splitlines()
