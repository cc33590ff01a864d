import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mockdrift._reports import markdown
from tests.reports.builders import HOSTILE, huge, saying

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# What GitHub makes a mention, reference, link, emoji or formula of, once Markdown is parsed.
ACTIVE = re.compile(r"[@#$/]|www\.|GH-\d|:\w+:|\b[0-9a-f]{7,40}\b")
PIECES = [*"`\\*_~[]()<>!|#@$:&-=+ \n\t\xa0", "``", "```", "a", "1.", "www.a.test", "<b>", "&lt;"]


def tokens(text):
    blocks = PARSER.parse(markdown.render(saying(text)))
    return [token for block in blocks for token in block.children or [block]]


def markup(text):
    """The elements other than text and code, and what GitHub would act on in the text."""
    found = tokens(text)
    elements = [token.type for token in found if token.type not in ("text", "code_inline")]
    return elements, [word for t in found if t.type == "text" for word in ACTIVE.findall(t.content)]


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_hostile_text_becomes_no_markup_link_or_mention(text):
    assert markup(text) == (markup("harmless")[0], [])


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join))
def test_no_punctuation_gets_out_of_its_code(text):
    assert markup(text) == (markup("harmless")[0], [])


@pytest.mark.parametrize("text", [HOSTILE["html"], HOSTILE["markdown"], "`a`` b`"])
def test_a_name_reads_as_it_was(text):
    assert text in [token.content for token in tokens(text) if token.type == "code_inline"]


@pytest.mark.parametrize("text", ["x", "😀 a ` " * 80], ids=["short", "long"])
def test_any_number_of_findings_fits_a_comment_and_is_counted(text):
    body = markdown.render(huge(text))

    findings = body.partition("### Findings")[2].partition("### Tools")[0]
    left_out = int(re.search(r"… and (\d+) more", findings)[1])
    assert len(body.encode()) <= 65_536
    assert 0 < findings.count("\n#### ") == 600 - left_out
    assert body.endswith("`drift refresh --live`\n")
